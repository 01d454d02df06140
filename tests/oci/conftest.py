import pytest

from support.cartridges import cartridge
from support.oci import serving


@pytest.fixture(autouse=True)
def _own_docker_config(tmp_path, monkeypatch):
    """No test may see the real user's logins, or go through their proxy."""
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "docker"))
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def server():
    with serving() as registry:
        yield registry


@pytest.fixture
def elsewhere():
    with serving() as registry:
        yield registry


@pytest.fixture
def baker(tmp_path):
    (path := tmp_path / "baker.acx").write_bytes(cartridge())
    return path


@pytest.fixture
def rom(acx, baker):
    return acx("verify", baker, "--json").json["verification"]["digest"]


@pytest.fixture
def push(acx, server, baker):
    def run(*more, name=":1", file=baker):
        return acx("oci", "push", file, f"{server.host}/team/baker{name}", "--plain-http", "--json", *more)

    return run


@pytest.fixture
def pull(acx, server):
    def run(*more, name=":1", out="got.acx"):
        return acx("oci", "pull", f"{server.host}/team/baker{name}", out, "--plain-http", "--json", *more)

    return run
