"""Time each command, as a whole process, on inputs of growing size.

    .venv/bin/python benchmarks/commands.py SIZE[:REGISTRY]...

A size is the nodes of a workflow, the seats of a graph, and the files of a cartridge, at 25 KB each.
It is also the versions of an identity, and the held-out tasks of a benchmark, which has at least 120.
With a registry, the commands on a registry or its site work on a copy of that one.
"""

import json
import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from commands_extras import identity_journey, level_journey, oci_journey

ACX = Path(sys.executable).with_name("acx")
GIT = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org", "-c", "gc.auto=0"]
PUBLISHER = "org.example.benchmark"
ABOUT = {
    "name": "Large",
    "description": "An artifact that is made for timing.",
    "license": "MIT",
    "authors": [{"name": "Example authors"}],
    "tags": ["benchmark"],
}
WORDS = [
    "the",
    "task-based",
    "api",
    "reads",
    "each",
    "token",
    "and",
    "passes",
    "it",
    "on",
    "before",
    "a",
    "café",
    "opens",
]
FILE_BYTES = 25_000


def workflow(size: int, version: str) -> dict:
    """A line of tasks, in which every fourth node may go back one step."""
    task = {"type": "task", "agent": "worker", "completion": {"type": "artifact", "produces": version}}
    nodes, edges = [], []
    for number in range(size - 1):
        is_gate = number % 4 == 3
        nodes.append(
            {"id": f"n{number}", **({"type": "gateway", "gateway": "exclusive"} if is_gate else task)}
        )
        edges.append({"from": f"n{number}", "to": f"n{number + 1}"})
        if is_gate:
            again = {"var": "again", "op": "eq", "value": True}
            edges.append({"from": f"n{number}", "to": f"n{number - 1}", "when": again})
    return ABOUT | {
        "schemaVersion": "acx.cal/1",
        "id": "flow",
        "version": version,
        "participants": [{"alias": "worker", "bind": "slot", "slot": {"role": "worker"}}],
        "variables": [{"name": "again", "type": "boolean"}],
        "limits": {"maxSteps": 2 * size},
        "start": "n0",
        "nodes": [*nodes, {"id": f"n{size - 1}", "type": "event", "event": "end"}],
        "edges": edges,
    }


def graph(size: int) -> dict:
    """A binary tree of seats, each directing the two below it."""
    route = {"intent": "direct", "obligation": "must", "purpose": "Pass the brief on.", "carries": ["brief"]}
    route["triggers"] = [{"type": "manual"}]
    return ABOUT | {
        "schemaVersion": "acx.agent-graph/1",
        "id": "team",
        "version": "1.0.0",
        "limits": {"maxPropagationHops": 20, "maxFanout": 2},
        "actors": [{"id": f"s{each}", "kind": "agent", "description": "A seat."} for each in range(size)],
        "knowledge": [{"id": "brief", "kind": "intent", "description": "The brief.", "stewards": ["s0"]}],
        "routes": [
            route | {"id": f"r{each}", "from": f"s{(each - 1) // 2}", "to": [f"s{each}"]}
            for each in range(1, size)
        ],
    }


def write_agent(folder: Path, size: int) -> None:
    """Twenty files to a skill: prose, scripts and pictures."""
    chance = random.Random(size)

    def prose(length: int) -> str:
        return "".join(" ".join(chance.choices(WORDS, k=14)) + ".\n" for _ in range(length // 72))

    for number in range(size):
        skill = folder / f"skills/skill-{number // 20}"
        skill.mkdir(parents=True, exist_ok=True)
        if number % 20 == 0:
            header = f"---\nname: {skill.name}\ndescription: One of many skills.\n---\n"
            (skill / "SKILL.md").write_text(header + prose(FILE_BYTES))
        elif number % 4 == 1:
            (skill / f"{number}.png").write_bytes(b"\x89PNG" + chance.randbytes(FILE_BYTES))
        elif number % 4 == 2:
            lines = (
                f"def step_{each}(value):\n    return value + {number}\n" for each in range(FILE_BYTES // 44)
            )
            (skill / f"{number}.py").write_text("".join(lines))
        else:
            (skill / f"{number}.md").write_text(prose(FILE_BYTES))
    manifest = ABOUT | {"artifactId": "agent", "artifactVersion": "1.0.0", "role": "worker"}
    (folder / "manifest.json").write_text(json.dumps(manifest))


def commit() -> None:
    for words in (["init"], ["add", "registry"], ["commit", "--allow-empty", "--message", "Add"]):
        subprocess.run([*GIT, *words], check=True, capture_output=True)


def journey(size: int, site: str) -> Iterator[tuple[str, str]]:
    """Each command line, with its name in the table. One without a name only prepares for others."""
    for name, document in (("a", workflow(size, "1.0.0")), ("b", workflow(size, "2.0.0"))):
        Path(f"{name}.cal.json").write_text(json.dumps(document, indent=2))
    Path("g.agent-graph.json").write_text(json.dumps(graph(size), indent=2))
    write_agent(Path("agent"), size)
    signer, skills = f"--publisher {PUBLISHER}", "--skills-dir skills"
    yield "keygen", "keygen"
    yield "init", "init new"
    for group, file in (("workflow", "a.cal.json"), ("graph", "g.agent-graph.json")):
        yield f"{group} lint", f"{group} lint {file} --publish"
        yield f"{group} sign", f"{group} sign {file} {signer} --out signed-{file}"
        for action in ("verify", "inspect", "digest"):
            yield f"{group} {action}", f"{group} {action} signed-{file}"
    yield "", f"workflow sign b.cal.json {signer} --out signed-b.cal.json"
    yield "diff, workflows", "diff signed-a.cal.json signed-b.cal.json"
    yield "workflow rehearse", "workflow rehearse a.cal.json --auto"
    Path("report.json").write_text(json.dumps({"outcome": "completed", "artifacts": {"1.0.0": "Done."}}))
    yield (
        "workflow run",
        "workflow run signed-a.cal.json --agent-command 'cat report.json' --record run.jsonl",
    )
    yield "workflow replay", "workflow replay run.jsonl"
    yield "evidence compile", "evidence compile run.jsonl --workspace new"
    Path("agent/AGENTS.md").write_text("Read before you write.")
    yield "context doctor", "context doctor --workspace agent"
    yield "context resolve", "context resolve --workspace agent --task 'read many skills'"
    yield "export", f"export agent team/a.acx {signer}"
    for file in sorted(Path("agent").glob("skills/*/*.md"))[::10]:
        file.write_text(file.read_text().replace("café", "shop", 5))
    yield "", f"export agent b.acx {signer} --version 1.0.1"
    for command in ("verify", "inspect", "spec"):
        yield command, f"{command} team/a.acx"
    yield "check", "check team/a.acx --all-tools"
    yield "ls", "ls team"
    yield "workflow ready", "workflow ready signed-a.cal.json --cartridges team"
    yield "card", "card team/a.acx --url https://example.org/a2a"
    yield "strip", "strip team/a.acx stripped.acx"
    yield "diff, cartridges", "diff team/a.acx b.acx"
    yield "share, a workflow", "share signed-a.cal.json"
    yield "share, a graph", "share signed-g.agent-graph.json"
    yield "share, a cartridge", "share team/a.acx"
    commit()
    for file in ("signed-b.cal.json", "b.acx"):
        yield "", f"share {file}"
    commit()
    yield "review", "review --base HEAD~"
    yield "status deprecate", f"status deprecate {PUBLISHER}/flow@1.0.0 --reason 'There is a newer one.'"
    yield "trust list", "trust list"
    yield "index", "index"
    yield "build", "build --no-studio --no-cache --out site"
    yield "audit", "audit site"
    yield "search", f"search timing --from {site}"
    yield "get", f"get {PUBLISHER}/flow --from {site}"
    yield "install", f"install {PUBLISHER}/agent@1.0.0 --from {site} {skills}"
    yield "outdated", f"outdated {skills}"
    yield "install, an update", f"install b.acx {skills}"
    yield "uninstall", f"uninstall {PUBLISHER}/agent {skills}"
    yield from level_journey(size)
    yield from oci_journey()
    yield from identity_journey(size)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def measure(size: int, registry: Path | None) -> dict[str, float]:
    seconds = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(registry, "registry") if registry else os.mkdir("registry")
        environment = os.environ | {"ACX_CONFIG_DIR": f"{folder}/config", "PYTHONDONTWRITEBYTECODE": ""}
        environment |= {"ACX_KEY_PASSPHRASE": "only for timing", "DOCKER_CONFIG": folder, "no_proxy": "*"}
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory="site")) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            for name, line in journey(size, f"http://127.0.0.1:{server.server_port}/"):
                began = time.perf_counter()
                done = subprocess.run(
                    [ACX, *shlex.split(line)], env=environment, capture_output=True, text=True
                )
                seconds[name] = time.perf_counter() - began
                # There is a newer version, so `outdated` says no.
                if done.returncode and name != "outdated":
                    sys.exit(f"acx {line} failed:\n{(done.stdout + done.stderr)[-2000:]}")
            server.shutdown()
    return seconds


def main(arguments: list[str]) -> None:
    inputs = [each.partition(":") for each in arguments]
    columns = [measure(int(size), Path(folder).resolve() if folder else None) for size, _, folder in inputs]
    print(f"| Command | {' | '.join(size for size, _, _ in inputs)} |\n{'|---' * (len(inputs) + 1)}|")
    for name in filter(None, columns[0]):
        print(f"| {name} | {' | '.join(f'{column[name]:.2f}' for column in columns)} |")


if __name__ == "__main__":
    main(sys.argv[1:])
