"""Read a site's levels. Its listing only says where to look: each file is judged as in a registry."""

from acx.core import limits
from acx.core.findings import naming_file
from acx.core.instants import Instant
from acx.core.levels.layout import LISTING
from acx.core.levels.verdict import Judge
from acx.core.shapes import read_shaped
from acx.core.trust import TrustRegistry
from acx.registry.levels import Levels
from acx.site.exchange import Exchange


def levels_of(exchange: Exchange, trust: TrustRegistry, now: Instant) -> Levels:
    def download(path: str) -> bytes:
        return exchange.source.read(f"data/{path}", limits.JSON_BYTES + 1)

    with naming_file(exchange.source.place(f"data/{LISTING}")):
        listing = read_shaped("levels", download(LISTING))
    held: dict[str, list[str]] = listing["credentials"]
    served = {*listing["shared"], *(path for paths in held.values() for path in paths)}
    judge = Judge(lambda path: download(path) if path in served else None, trust, now)
    return Levels(judge, lambda digest: held.get(digest, ()))
