"""The canonical form of JSON (RFC 8785) and the digests that name content."""

import hashlib
from typing import Any

import rfc8785


def canonical(value: Any) -> bytes:
    return rfc8785.dumps(value)


def digest_of(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def bare_hex(digest: str) -> str:
    return digest.removeprefix("sha256:")
