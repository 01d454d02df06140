"""Each version's address in a site. It holds only 32 bits of a hash, so two versions can claim one."""

import hashlib
from collections.abc import Iterable, Iterator

from acx.core.coordinates import Coordinate
from acx.core.findings import Finding, Rule
from acx.core.kinds import KINDS

SHARED_PAGE = Rule("page-address-taken", "Publish the newer one under another version.")


def detail_path(kind: str, artifact_id: str, registry_path: str) -> str:
    """The address that the reference implementation gives a version, so that old links keep working."""
    suffix = hashlib.sha256(f"{kind}\0{registry_path}".encode()).hexdigest()[:8]
    return f"artifacts/{kind}/{stem_of(artifact_id)}-{suffix}/"


def stem_of(artifact_id: str) -> str:
    return artifact_id.rstrip("._-")[:72]


def address_of(name: Coordinate) -> str:
    return detail_path(name.kind, name.id, KINDS[name.kind].registry_path(name))


def find_shared_addresses(names: Iterable[Coordinate]) -> Iterator[Finding]:
    owners: dict[str, Coordinate] = {}
    for name in names:
        if (owner := owners.setdefault(address_of(name), name)) != name:
            path = KINDS[name.kind].registry_path(name)
            yield SHARED_PAGE(f"{owner} and {name} would have the same page.", file=path)
