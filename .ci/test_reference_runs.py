"""The reference implementation's two workflows run. ACX_SHARED names the folder that holds them."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.models import KITCHEN
from support.registries import write
from support.runs import RECORD, called, run_to_its_end

FLOWS = Path(os.environ["ACX_SHARED"], "upstream/registry/cals/io.github.lboel").absolute()


@pytest.fixture(autouse=True)
def _workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def acx(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "acx", *arguments], stdin=subprocess.DEVNULL, capture_output=True
    )
    return SimpleNamespace(code=done.returncode, json=json.loads(done.stdout))


def run(name, *options):
    result = run_to_its_end(acx, FLOWS / name / "1.0.0.cal.json", *options).json
    replayed = acx("workflow", "replay", RECORD, "--json")
    assert (replayed.code, replayed.json["path"]) == (0, result["path"])
    return result


def test_the_council_joins_its_branches_and_synthesises_once():
    result = run("research-council", "--context", "research-question", "--context", "source-policy")
    assert result["status"] == "completed"
    assert " ".join(result["path"]) == "start split research challenge join synthesize done"


@pytest.mark.parametrize(
    ("rounds", "reason", "steps"), [(1, None, 5), (7, None, 23), (8, "run-max-steps", 24)]
)
def test_a_feature_ships_within_seven_rounds(rounds, reason, steps):
    write(Path("infra/main.tf"), "# An oven.\n")
    write(Path("script.json"), {"review": [{"report": {"outcome": "blocked"}}] * (rounds - 1) + [{}]})
    result = run("ship-a-feature", "--mcp", KITCHEN)
    assert (result["reason"], result["steps"]) == (reason, steps)
    assert called() == "design" + " build review" * rounds
