"""The limits of a run and its record."""

import json
from functools import cache
from pathlib import Path

from acx.core.runs.record import RUN_RECORD
from support.documents import KEY
from support.limits import MIB, Limit, chain_lines
from support.models import calls, endpoint, says
from support.registries import write
from support.runs import RECORD, Driven, arguments, flow, when

REPORT = {"outcome": "completed", "artifacts": {"loaf": "A loaf."}}
WIKI = {"id": "wiki", "kind": "wiki", "description": "The house wiki."}
ONE = flow("a>end")
READER = flow("a>end", {"a": {"requires": {"rac": ["wiki"]}}}, rac=[WIKI])
REPLAY = ["workflow", "replay", RECORD]


def started(document, *options, report=None, agent=("--agent-command", "cat report.json")):
    write(Path("flow.cal.json"), document)
    write(Path("report.json"), report or REPORT)
    return arguments(*options, agent=agent)


@cache
def longest_record():
    """Signed, with nearly as many steps as a run may take, and 1 MiB short of the limit at most."""
    run = Driven(flow("a>xor>a?p xor>end", limits={"maxSteps": 100_000}), inputs={"p": True})
    data = bytearray()

    def bodies():
        while len(data) < 255 * MIB or run.tasks:
            yield from run.bodies[-1:]
            run.finish("a", summary="Fold and rest. " * 320, set={"p": len(data) < 255 * MIB})
        yield run.bodies[-1]

    for line in chain_lines(RUN_RECORD, bodies(), KEY):
        data += line
    return bytes(data)


def record_bytes(count):
    write(RECORD, longest_record().ljust(count))
    yield REPLAY
    yield ["evidence", "compile", RECORD]


def report_bytes(count):
    report = REPORT | {"artifacts": {"loaf": "Fold. " * (count // 6 - 20)}}
    yield started(flow("a>b>end"), report=json.dumps(report).ljust(count))
    yield REPLAY


def policy(rules, size):
    rule = {"at": "before", "then": "deny", "when": when("task.id", "other"), "reason": "No. " * 200}
    text = json.dumps({"schemaVersion": "acx-exchange.run-policy/1", "rules": [rule] * rules})
    document = flow(">".join([*(f"a{each}" for each in range(100)), "end"]), limits={"maxSteps": 200})
    return started(document, "--policy", write(Path("policy.json"), text.ljust(size)))


def context(files, size):
    for number in range(files):
        words = " ".join(f"word{number}x{each % 500}" for each in range(size // 6))
        write(Path(f"wiki/{number}.md"), words[:size])
    return started(READER, "--context", "wiki=wiki")


def steps(count):
    """Rounds of 100 steps, of which the agent ends the last. What is left over goes before them."""
    rounds, rest = divmod(count - 1, 100)
    before, loop = ([f"xor{each}" for each in span] for span in (range(100, 100 + rest), range(98)))
    document = flow(f"{'>'.join([*before, *loop])}>a>xor>xor0?p xor>end", limits={"maxSteps": 2 * count})
    write(Path("last.json"), REPORT | {"set": {"p": False}})
    script = f"echo >> calls; [ $(wc -l < calls) = {rounds} ] && cat last.json || cat report.json"
    yield started(document, "--input", "p=true", agent=("--agent-command", f"sh -c '{script}'"))
    yield REPLAY


def idle_steps(count):
    """Three tokens go down one line of gateways, since a workflow cannot hold as many nodes."""
    length, rest = divmod(count - 7, 3)
    before, line = ([f"xor{each}" for each in span] for span in (range(rest), range(10, 10 + length)))
    branches = " ".join(f"and>xor{each}>xor10" for each in (5, 6, 7))
    paths = f"{'>'.join(['a', *before, 'and'])} {branches} {'>'.join(line)}>end"
    yield started(flow(paths, limits={"maxSteps": 2 * count}))
    yield REPLAY


def with_model(*script):
    with endpoint(*script) as model:
        yield started(
            READER, "--context", f"wiki={write(Path('wiki.md'), 'Fold. ' * 1000)}", agent=model.options
        )


def turns(count):
    return with_model(*[calls(("read_context", '{"name": "none"}'))] * (count - 1), says(REPORT))


LIMITS = {
    "record-bytes": (256 * MIB, record_bytes),
    "report-bytes": Limit(MIB, report_bytes, "wrote more than"),
    "policy-bytes": (MIB, lambda count: policy(1, count)),
    "policy-rules": (1_000, lambda count: policy(count, 0)),
    "context-files": (1_000, lambda count: context(count, 100_000)),
    "context-file-bytes": Limit(MIB, lambda count: context(1, count), "run-context-not-text", 0),
    "steps": Limit(100_000, steps, "run-max-steps"),
    "idle-steps": Limit(20_000, idle_steps, "run-spinning"),
    "turns": Limit(40, turns, "used all 40 turns"),
}
