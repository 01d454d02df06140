import pytest

from support.repositories import GIT_ENVIRONMENT


@pytest.fixture(autouse=True)
def _own_git(monkeypatch, tmp_path):
    for name, value in (GIT_ENVIRONMENT | {"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
