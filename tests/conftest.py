import json
import os
import signal
from contextlib import suppress
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from acx.cli.main import main
from acx.core.findings import RefusedError
from acx.site.studio.bundle import gather_bundle
from support.registries import PROJECT, fill

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure():
    """Studio's runtime is fetched once, into a cache of the tests' own."""
    # A shell's background job starts with Ctrl-C ignored, and some tests press it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ["ACX_CACHE_DIR"] = str(PROJECT / ".pytest_cache/acx")
    # Fetched here, so that no test's output has the notice. Without it, the tests of builds say why.
    with suppress(RefusedError):
        gather_bundle(lambda: None)


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def codes(self):
        return sorted({each["code"] for each in self.json["findings"] if each["severity"] != "note"})


@pytest.fixture(autouse=True)
def _own_config(tmp_path, monkeypatch):
    """No test may see or make the real user's key."""
    monkeypatch.setenv("ACX_CONFIG_DIR", str(tmp_path / "config"))
    monkeypatch.delenv("ACX_KEY_PASSPHRASE", raising=False)


@pytest.fixture
def acx(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stopped:
            code = stopped.code
        return Result(code, *capsys.readouterr())

    return run


@pytest.fixture
def registry(tmp_path):
    return fill(tmp_path / "registry")
