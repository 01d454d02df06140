"""A registry in a real git repository, and proposals to it."""

import subprocess
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from support.documents import PUBLISHER
from support.registries import write

REGISTRY = Path("registry")
GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": "/dev/null",
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.org" for role in ("AUTHOR", "COMMITTER")},
}


def git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout.strip()


def commit():
    git("add", "--all")
    git("commit", "--allow-empty", "--message", "A change")


def branch(name="proposal"):
    git("switch", "--create", name, "main")


def make_it_the_base():
    """What is in the folder becomes main, and a new proposal starts from there."""
    commit()
    git("branch", "--force", "main")


def key_file(seed):
    """The private key of `make_key(seed)`. The repository ignores it."""
    pem = Ed25519PrivateKey.from_private_bytes(bytes([seed]) * 32).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return write(Path(f"{seed}.pem"), pem)


def rotate(acx, old, new, *options, publisher=PUBLISHER):
    keys = ("--key", key_file(old), "--new-key", key_file(new))
    return acx("trust", "rotate", "--publisher", publisher, *keys, "--json", *options)


class Report(dict):
    """What `acx review --json` prints."""

    @property
    def faults(self):
        return sorted({item["code"] for item in self["what_contradicts_prior_state"]})

    @property
    def asks(self):
        return sorted({item["code"] for item in self["what_needs_human_approval"]})

    def values(self, code):
        return [
            (each["old"], each["new"]) for each in self["what_needs_human_approval"] if each["code"] == code
        ]
