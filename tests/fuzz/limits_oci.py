"""The limits on an OCI registry's answers, from a server on loopback."""

import json
import random
from contextlib import contextmanager
from pathlib import Path

from support.cartridges import cartridge
from support.levels import ROM
from support.limits import MIB, Limit
from support.oci import LEVEL, MANIFEST, Answer, level_for, serving
from support.registries import write


def push(server):
    return ["oci", "push", "a.acx", f"{server.host}/baker:1", "--plain-http"]


def pull(server):
    return ["oci", "pull", f"{server.host}/baker:1", "b.acx", "--plain-http", "--credentials", "levels"]


@contextmanager
def holding(image=None):
    """A registry with one cartridge, and no referrer."""
    with serving() as server:
        server.page_size = 2_000
        layer = server.store_blob(image or cartridge())
        layer["mediaType"] = "application/vnd.acx.cartridge.layer.v1+sqlite"
        server.store(manifest_of("application/vnd.acx.cartridge.v1", layer), "1")
        yield server


def manifest_of(kind, layer):
    return {"schemaVersion": 2, "mediaType": MANIFEST, "artifactType": kind, "layers": [layer]}


def manifest_bytes(count):
    with holding() as server:
        server.store(json.dumps(server.manifest("1")).ljust(count).encode(), "1")
        yield pull(server)


def token_bytes(count):
    def ask_for_token(request):
        if request.path == "/token":
            return Answer(200, b'{"token": "a"}'.ljust(count))
        challenge = {"WWW-Authenticate": f'Bearer realm="http://{server.host}/token"'}
        return None if "Authorization" in request.headers else Answer(401, headers=challenge)

    with holding() as server:
        server.before = ask_for_token
        yield pull(server)


def layer_bytes(count):
    """Pages have 1 KiB, so the cartridge is as large as fits. Past the limit, only its size is stated."""
    noise = random.Random(0).randbytes
    pictures = {f"rom/skills/knead/{each}.png": b"\x89PNG" + noise(MIB - 8_000) for each in range(256)}
    write(Path("a.acx"), cartridge(files=pictures if count == 256 * MIB else {}))
    with serving() as server:
        yield push(server)
        if count > 256 * MIB:
            manifest = server.manifest("1")
            manifest["layers"][0]["size"] = count
            server.store(manifest, "1")
        yield pull(server)


def levels(sizes, page_size=2_000):
    with holding() as server:
        server.page_size = page_size
        subject = {"mediaType": MANIFEST, "digest": server.tags["1"], "size": 1}
        for number, size in enumerate(sizes):
            data = json.dumps(level_for(ROM, {"id": f"urn:example:{number}"})).ljust(size).encode()
            layer = server.store_blob(data) | {"mediaType": "application/vc"}
            server.store(manifest_of(LEVEL, layer) | {"subject": subject})
        yield pull(server)


def pushed_referrers(count):
    """The envelope is one of them."""
    write(Path("a.acx"), cartridge())
    files = (write(Path(f"{n}.json"), level_for(ROM, {"id": f"urn:example:{n}"})) for n in range(count - 1))
    with serving() as server:
        server.page_size = 2_000
        yield [*push(server), *(f"--credential={each}" for each in files)]


def redirects(count):
    def send_on(request):
        hops = int(request.query.get("hops", 0))
        return Answer(307, headers={"Location": f"{request.path}?hops={hops + 1}"}) if hops < count else None

    with holding() as server:
        server.before = send_on
        yield pull(server)


LIMITS = {
    "manifest-bytes": (4 * MIB, manifest_bytes),
    "token-bytes": (4 * MIB, token_bytes),
    "layer-bytes": (256 * MIB, layer_bytes),
    "credential-layer-bytes": Limit(4 * MIB, lambda count: levels([count]), "oci-referrer-ignored", 0),
    "credentials-bytes": (64 * MIB, lambda count: levels([2 * MIB] * 31 + [count - 62 * MIB])),
    "referrers": (1_000, lambda count: levels([0] * count)),
    "pushed-referrers": (1_000, pushed_referrers),
    "referrer-pages": (100, lambda count: levels([0] * count, page_size=1)),
    "redirects": Limit(5, redirects, "TooManyRedirects"),
}
