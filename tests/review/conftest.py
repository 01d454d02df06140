from pathlib import Path

import pytest

from support.registries import write
from support.repositories import GIT_ENVIRONMENT, Report, branch, commit, git


@pytest.fixture(autouse=True)
def _own_git(monkeypatch):
    for name, value in GIT_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    for name in ("GITHUB_ACTIONS", "ACTIONS_ID_TOKEN_REQUEST_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def review(acx, registry):
    """Main has one artifact of each kind. Calling this commits the proposal's branch, and reviews it."""
    git("init", "--initial-branch=main")
    write(Path(".git/info/exclude"), "/*\n!/registry\n!/acx.toml\n!/.git?*\n")
    commit()
    branch()

    def run(*options):
        commit()
        result = acx("review", "--base", "main", "--json", *options)
        report = Report(result.json)
        assert result.code == bool(report.faults), result
        return report

    return run
