"""The limits of JSON, documents, cartridges and registries."""

import json
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

from support.cartridges import SKILL, cartridge
from support.documents import PUBLISHER, REMOVE, graph, make_key, route, signed, task, trust_file, workflow
from support.limits import MIB
from support.registries import CARTRIDGE_PATH, WORKFLOW_PATH, ledger, publish, write
from support.repositories import REGISTRY, commit, git
from support.skills import author, skill_md

BUILD = ["build", "--no-studio", "--no-cache"]
EXPORT = ["export", "source", "a.acx", "--publisher", PUBLISHER]
END = {"id": "done", "type": "event", "event": "end"}
ALONE = {"loops": REMOVE, "convergence": REMOVE}


def built(document):
    publish(REGISTRY, document)
    return BUILD


def built_cartridge(**changes):
    write(REGISTRY / CARTRIDGE_PATH, cartridge(**changes))
    return BUILD


def verified_cartridge(then):
    write(Path("a.acx"), cartridge(then=then))
    return ["verify", "a.acx"]


def json_bytes(count):
    write(REGISTRY / WORKFLOW_PATH, json.dumps(signed(workflow())).ljust(count))
    return BUILD


def json_values(count):
    def values_in(value):
        inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        return sum(1 + values_in(each) for each in inner)

    others = values_in(signed(workflow({"extensions": {"org.example.x": {"a": [0]}}}))) - 1
    return built(workflow({"extensions": {"org.example.x": {"a": [0] * (count - others)}}}))


def json_depth(count):
    return built(
        workflow(
            {"extensions": {"org.example.x": json.loads('{"a":' * (count - 2) + "0" + "}" * (count - 2))}}
        )
    )


def nodes(count):
    names = [*(f"n{each}" for each in range(count - 1)), "done"]
    edges = [{"from": name, "to": names[index + 1]} for index, name in enumerate(names[:-1])]
    return built(workflow({"start": "n0", "nodes": [*map(task, names[:-1]), END], "edges": edges}))


def edges(count):
    gates = [{"id": f"n{each}", "type": "gateway", "gateway": "exclusive"} for each in range(400)]
    names = [*(each["id"] for each in gates), "done"]
    pairs = sorted(
        ((one, other) for other in range(401) for one in range(other)), key=lambda each: each[1] - each[0]
    )
    arcs = [{"from": names[one], "to": names[other]} for one, other in pairs[:count]]
    return built(workflow({"start": "n0", "nodes": [*gates, END], "edges": arcs}))


def variables(count):
    more = [{"name": f"v{each}", "type": "string"} for each in range(count - 1)]
    return built(workflow({"variables": [*workflow()["variables"], *more]}))


def participants(count):
    more = [{"alias": f"p{each}", "bind": "slot", "slot": {"role": "baker"}} for each in range(count - 1)]
    return built(workflow({"participants": [*workflow()["participants"], *more]}))


def team(seats, modules, routes):
    module = {"kind": "status", "description": "A report.", "stewards": ["s0"]}
    members = {
        "actors": [{"id": f"s{each}", "kind": "agent", "description": "A seat."} for each in range(seats)],
        "knowledge": [module | {"id": f"k{each}"} for each in range(modules)],
        "routes": [
            route(f"r{each}", "s0", f"s{1 + each % (seats - 1)}", f"k{each % modules}")
            for each in range(routes)
        ],
    }
    return built(graph(ALONE | members))


def cartridge_bytes(count):
    """Pages have 1 KiB, and a SAVE file fills the rest."""
    rest = count - len(cartridge())
    while True:
        image = cartridge(then=f"INSERT INTO sqlar VALUES('save/a',420,0,{rest},zeroblob({rest}))")
        if 0 <= len(image) - count < 1024:
            return ["verify", write(Path("a.acx"), image)]
        rest -= len(image) - count if len(image) > count else -512


def unpacked_bytes(count):
    verified_cartridge("")
    with closing(sqlite3.connect("a.acx")) as db, db:
        [(rest,)] = db.execute("SELECT ? - sum(sz) FROM sqlar", [count])
        db.execute("INSERT INTO sqlar VALUES('save/a',420,0,?,?)", (rest, zlib.compress(bytes(rest), 1)))
    return ["verify", "a.acx"]


def cartridge_files(count):
    return built_cartridge(files={f"rom/skills/knead/{each}.md": b"%d" % each for each in range(count - 5)})


def rows(count):
    numbers = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {count})"
    return verified_cartridge(
        f"{numbers} INSERT INTO attestations SELECT 'a' || i,'x',NULL,'x','{{}}',NULL,'' FROM n"
    )


def tables(count):
    with closing(sqlite3.connect(write(Path("b.acx"), cartridge()))) as db:
        [(present,)] = db.execute("SELECT count(*) FROM sqlite_master")
    return verified_cartridge(";".join(f"CREATE TABLE t{each}(a)" for each in range(count - present)))


def front_matter(count):
    used = len(skill_md(more="#\n", body="").removesuffix("---\n"))
    return built_cartridge(files={SKILL: skill_md(more="#" * (count - used + 1) + "\n").encode()})


def folder_entries(count):
    author(knead="Fold.")
    for each in range(count - 1):
        Path(f"source/{each}.pyc").touch()
    return EXPORT


def memory_records(count):
    records = [{"id": f"m{each}", "title": f"Note {each}", "summary": "Rest."} for each in range(count)]
    author({"manifest.json": {"name": "Baker"}, "memory-records.json": records}, knead="Fold.")
    return EXPORT


def template(files, size):
    write(REGISTRY / "templates/starter/manifest.json", {"name": "Starter"})
    for each in range(files - 1):
        write(REGISTRY / f"templates/starter/{each}.md", "a" * size)
    return BUILD


def trusted_keys(count):
    keys = [trust_file(key=make_key(each.to_bytes(32)))["keys"][0] for each in range(count)]
    write(REGISTRY / "trust-registry.json", json.dumps(trust_file() | {"keys": keys}))
    return BUILD


def status_entries(count):
    documents = (workflow({"id": f"w{each}"}) for each in range(count))
    write(
        REGISTRY / "status.json",
        json.dumps(ledger(*({"artifact": publish(REGISTRY, each)} for each in documents))),
    )
    return ["index"]


def registry_entries(count):
    for each in range(count - count // 1000):
        if each % 999 == 0 and each // 999 < count // 1000:
            (folder := REGISTRY / str(each)).mkdir(parents=True)
        (folder / f"{each}.md").touch()
    return ["index", "--check"] if count % 1000 else ["index"]


def proposal_files(count):
    git("init", "--initial-branch", "main")
    publish(REGISTRY, workflow())
    commit()
    for each in range(count):
        write(REGISTRY / f"notes/{each}.md", "A note.")
    commit()
    return ["review", "--base", "HEAD~"]


LIMITS = {
    "json-bytes": (16 * MIB, json_bytes),
    "json-values": (500_000, json_values),
    "json-depth": (100, json_depth),
    "nodes": (10_000, nodes),
    "edges": (50_000, edges),
    "variables": (10_000, variables),
    "participants": (1_000, participants),
    "actors": (5_000, lambda count: team(count, 1, count)),
    "knowledge": (5_000, lambda count: team(2, count, count)),
    "routes": (10_000, lambda count: team(200, 100, count)),
    "cartridge-bytes": (256 * MIB, cartridge_bytes),
    "unpacked-bytes": (512 * MIB, unpacked_bytes),
    "cartridge-files": (20_000, cartridge_files),
    "rows": (100_000, rows),
    "tables": (100, tables),
    "front-matter": (65_536, front_matter),
    "folder-entries": (200_000, folder_entries),
    "memory-records": (50_000, memory_records),
    "template-files": (1_000, lambda count: template(count, 10)),
    "template-bytes": (MIB, lambda count: template(2, count)),
    "trusted-keys": (25_000, trusted_keys),
    "status-entries": (25_000, status_entries),
    "registry-entries": (1_000_000, registry_entries),
    "proposal-files": (20_000, proposal_files),
}
