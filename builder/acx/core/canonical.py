"""The canonical form of JSON (RFC 8785) and the digests that name content."""

import hashlib
import json
from typing import Any

_SORTED = json.JSONEncoder(ensure_ascii=False, allow_nan=False, sort_keys=True, separators=(",", ":"))
# In a masked text, the signs of what Python writes otherwise than RFC 8785: an exponent, a whole
# float, an integer near 2^53, and a character beyond U+FFFF, which sorts differently in UTF-16.
_MASK = bytes.maketrans(b"23456789-]}\xf1\xf2\xf3\xf4", b"11111111+,,\xf0\xf0\xf0\xf0")
_NEEDS_CARE = (b"0e+", b"1e+", b".0,", b"\xf0")


def canonical(value: Any) -> bytes:
    """The standard library's encoder is faster, and exact for all but a few values."""
    data = _SORTED.encode(value).encode()
    masked = data.translate(_MASK) + b","
    if any(map(masked.__contains__, _NEEDS_CARE)) or b"1" * 16 in masked.replace(b"0", b"1"):
        import rfc8785

        return rfc8785.dumps(value)
    return data


def digest_of(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def bare_hex(digest: str) -> str:
    return digest.removeprefix("sha256:")
