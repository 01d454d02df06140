"""Try each stated limit at its value and one past it, as a process with capped time and memory.

    .venv/bin/python tests/fuzz/limits.py [AREA or LIMIT...]

At the limit, every command must pass. Past it, one must refuse, and say why.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, closing
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))
import limits_artifacts
import limits_evidence
import limits_levels
import limits_oci
import limits_runs

from support.limits import MIB, Limit
from support.repositories import GIT_ENVIRONMENT

AREAS = {
    "artifacts": limits_artifacts.LIMITS,
    "levels": limits_levels.LIMITS,
    "runs": limits_runs.LIMITS,
    "evidence": limits_evidence.LIMITS,
    "oci": limits_oci.LIMITS,
}
CPU_SECONDS, SECONDS, MEMORY_BYTES = 120, 600, 4096 * MIB
# A process of its own, since a child's peak memory starts at its parent's, which holds the input.
CAPPED = f"""
import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_AS, ({MEMORY_BYTES}, {MEMORY_BYTES}))
resource.setrlimit(resource.RLIMIT_CPU, ({CPU_SECONDS}, {CPU_SECONDS}))
try:
    sys.exit(subprocess.call([sys.executable, "-m", "acx", *sys.argv[1:]], timeout={SECONDS}))
finally:
    with open(".peak", "w") as file:
        print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=file)
"""


class Outcome(NamedTuple):
    code: int
    said: str
    seconds: float
    kibibytes: int


def run(arguments):
    words = list(map(str, arguments))
    words.insert(words.index("--") if "--" in words else len(words), "--json")
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *words], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    seconds = time.perf_counter() - began
    return Outcome(done.returncode, done.stdout + done.stderr, seconds, int(Path(".peak").read_text()))


def attempt(prepare, count):
    """The outcome of each command, up to the first that fails."""
    outcomes = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ.update(GIT_ENVIRONMENT, no_proxy="*")
        os.environ.update(ACX_CONFIG_DIR=f"{folder}/config", DOCKER_CONFIG=f"{folder}/docker")
        given = prepare(count)
        with closing((each for each in [given]) if isinstance(given, list) else given) as commands:
            for arguments in commands:
                outcomes.append(run(arguments))
                if outcomes[-1].code:
                    break
    return outcomes


def cost(outcomes):
    seconds = " + ".join(f"{each.seconds:.1f}" for each in outcomes)
    return f"{seconds} s and {max(each.kibibytes for each in outcomes) // 1024:,} MiB"


def count_faults(name, limit):
    at, past = attempt(limit.prepare, limit.value), attempt(limit.prepare, limit.value + 1)
    print(f"{name}: {cost(at)} at {limit.value:,}; {cost(past)} past it", flush=True)
    faults = 0
    for (code, said, *_), expected in ((at[-1], (0, False)), (past[-1], (limit.code, True))):
        if (code, limit.refusal in said) != expected:
            faults += 1
            said = " ".join(said.split())
            print(f"  WRONG, with exit code {code}: {said[:300]} [...] {said[-300:]}", flush=True)
    return faults


def main(names):
    known = {name: Limit(*each) for area in AREAS.values() for name, each in area.items()}
    chosen = [each for name in names or AREAS for each in AREAS.get(name, [name])]
    return sum(count_faults(name, known[name]) for name in chosen)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
