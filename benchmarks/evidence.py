"""Time `acx evidence compile` as a user runs it: python benchmarks/evidence.py [COUNT...]"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STATUSES = ("verified", "verified", "verified", "pending", "false")


def artifact(number: int, chance: random.Random) -> dict[str, object]:
    """Five claims each: four of its own, and one that a hundredth of all runs speak of."""
    texts = [f"Check {index} of change {number} passes on the main branch" for index in range(4)]
    texts.append(f"Service {number % 100} answers within its deadline")
    return {
        "schema_version": "lead-artifact.v1",
        "run_id": f"run-{number}",
        "tool": chance.choice(("editor", "reviewer", "builder")),
        "task": f"Work on part {number % 500}",
        "timestamp": f"2026-06-{chance.randint(1, 28):02}T12:00:{number % 60:02}+0{number % 10}:00",
        "claims": [{"claim": text, "verification_status": chance.choice(STATUSES)} for text in texts],
        "decisions": [f"Keep the approach of change {number}"],
        "open_loops": [f"Follow up on part {number % 500}"],
        "files_touched": [f"src/module_{chance.randrange(2000)}.py" for _ in range(3)],
        "verification_status": chance.choice(("pass", "pass", "pass", "fail")),
        "context_bundle_hash": f"{chance.randrange(2):x}" * 64,
    }


def seconds_for(source: Path, count: int) -> tuple[float, float]:
    """On the clock, and on the processor, which other work on the machine disturbs less."""
    started, before = time.perf_counter(), os.times()
    command = [sys.executable, "-m", "acx", "evidence", "compile", source.name]
    subprocess.run(command, cwd=source.parent, capture_output=True)
    elapsed, after = time.perf_counter() - started, os.times()
    state = json.loads((source.parent / ".acx/evidence/current-state.json").read_bytes())
    assert len(state["runs"]) == count
    return elapsed, sum(after[2:4]) - sum(before[2:4])


def main() -> None:
    print("| Artifacts | One file | A file each |\n|---|---|---|")
    for count in map(int, sys.argv[1:] or (1, 1_000, 10_000, 40_000)):
        chance = random.Random(count)
        lines = [json.dumps(artifact(number, chance)) for number in range(count)]
        with tempfile.TemporaryDirectory() as scratch:
            together, apart = Path(scratch, "all.jsonl"), Path(scratch, "runs")
            together.write_text("\n".join(lines))
            apart.mkdir()
            for number, line in enumerate(lines):
                (apart / f"{number}.json").write_text(line)
            medians = (sorted(seconds_for(each, count) for _ in range(3))[1] for each in (together, apart))
            print(f"| {count:,} |", *(f"{clock:.2f} s ({busy:.2f}) |" for clock, busy in medians), flush=True)


if __name__ == "__main__":
    main()
