"""Write a small benchmark of dependency resolution: `python3 make_benchmark.py FOLDER`.

Each run makes new tasks, so no held-out task is in a repository or in any model's training data.
A task's difficulty sets its size. It is not calibrated against real agents.
"""

import json
import random
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path

PROMPT = """Choose one version of every package in index.json, so that every requirement holds.

`{"a": {"2": {"b": [1, 3]}}}` says that version 2 of a requires a version of b from 1 to 3.
Write your choice to answer/lock.json, as in `{"a": 2, "b": 3}`.
"""
BENCHMARK = {
    "schemaVersion": "acx-exchange.benchmark/1",
    "id": "acx-bench-lockfiles",
    "version": "1.0.0",
    "name": "Lock files",
    "description": "Choose versions of up to 33 packages that satisfy each other's requirements.",
    "taskType": "dependency-upgrade",
    "modelCutoff": "2026-01-01T00:00:00Z",
    "timeLimitSeconds": 20,
}


def puzzle(difficulty):
    """An index, and a lock that satisfies it."""
    names = [f"lib-{number:05x}" for number in random.sample(range(16**5), 3 + difficulty // 2)]
    versions = range(1, 4 + difficulty // 15)
    lock = {name: random.choice(versions) for name in names}

    def requirements(name, version):
        others = random.sample([each for each in names if each != name], 1 + difficulty // 25)
        # The locked versions agree with each other. The rest ask for anything.
        return {
            each: around(lock[each] if version == lock[name] else random.choice(versions)) for each in others
        }

    def around(version):
        return [random.randint(versions[0], version), random.randint(version, versions[-1])]

    return {name: {version: requirements(name, version) for version in versions} for name in names}, lock


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1) + "\n")


def write_task(folder, difficulty):
    index, lock = puzzle(difficulty)
    made = datetime.now(UTC).isoformat(timespec="seconds")
    grader = ["python3", "-IS", "grader/grade.py"]
    write(folder / "task.json", {"difficulty": difficulty, "createdAt": made, "grader": grader})
    write(folder / "input/TASK.md", PROMPT)
    write(folder / "input/index.json", index)
    write(folder / "solution/lock.json", lock)
    (folder / "grader").mkdir()
    shutil.copy(Path(__file__).with_name("grade.py"), folder / "grader")


if __name__ == "__main__":
    root = Path(sys.argv[1])
    root.mkdir()
    write(root / "benchmark.json", BENCHMARK)
    for difficulty in (5, 30, 55):
        write_task(root / f"public/task-{difficulty:02}", difficulty)
    for number in range(120):
        write_task(root / f"held-out/task-{number:03}", number // 2 + 1)
