"""Options and steps of the commands that read an Exchange."""

import argparse
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from acx.cli.verdicts import read_trust, verdict_on_bytes
from acx.core.coordinates import Coordinate
from acx.core.findings import Finding, RefusedError, Rule, has_errors, overruled, quote
from acx.core.kinds import KINDS
from acx.core.shapes import check_shape
from acx.core.verify import Accepted

if TYPE_CHECKING:
    from acx.site.exchange import Exchange

BAD_ADDRESS = Rule("exchange-address", "Give the Exchange's https address, or the folder of a built site.")
BAD_COORDINATE = Rule("coordinate", "Write it as PUBLISHER/ID or PUBLISHER/ID@VERSION.")


class Download(NamedTuple):
    data: bytes
    artifact: Accepted
    advice: list[Finding]


def add_source(
    parser: argparse.ArgumentParser, meaning: str = "an Exchange's address", *, required: bool = False
) -> None:
    parser.add_argument("--from", dest="source", metavar="URL", required=required, help=meaning)
    parser.add_argument(
        "--plain-http", action="store_true", help="allow an http address that is not on this machine"
    )


def add_kind(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--kind",
        dest="only",
        metavar="KIND",
        choices=KINDS,
        help=f"if the name is shared: {', '.join(KINDS)}",
    )


def add_allow_withdrawn(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-withdrawn", action="store_true", help="take a version that the Exchange has withdrawn"
    )


def open_exchange(address: str, *, plain_http: bool) -> "Exchange":
    # Imported on use: installing a file needs no HTTP client.
    from acx.site.exchange import Exchange
    from acx.site.sources import Deployment, Folder
    from acx.site.urls import normalise_site_url

    if "://" not in address and Path(address).is_dir():
        return Exchange(Folder(Path(address).resolve()))
    try:
        url = normalise_site_url(address)
    except ValueError as error:
        raise RefusedError(BAD_ADDRESS(f"For {quote(address)}, {error}.")) from None
    if url.lower().startswith("http://") and not plain_http and not is_loopback(urlsplit(url).hostname or ""):
        message = "Over http, anyone on the way can swap both the artifact and its key."
        raise RefusedError(
            BAD_ADDRESS(message, remedy="Use https, or pass --plain-http on a network that you trust.")
        )
    return Exchange(Deployment(url))


def read_coordinate(text: str, kind: str = "") -> Coordinate:
    """Its version is empty if none is given."""
    name, has_version, version = text.strip().partition("@")
    publisher, _, artifact_id = name.rpartition("/")
    parts = {"publisherId": publisher, "id": artifact_id} | ({"version": version} if has_version else {})
    if not text.isprintable() or check_shape("coordinate", parts):
        raise RefusedError(BAD_COORDINATE(f"{quote(text)} does not name an artifact."))
    return Coordinate(kind, publisher, artifact_id, version)


def download(exchange: "Exchange", asked: Coordinate, options: argparse.Namespace) -> Download:
    """Verified as the artifact that was asked for. The user's own trust registry outranks the Exchange's."""
    from acx.site.exchange import WITHDRAWN

    trust = exchange.trust()
    trust = read_trust(options.registry).with_compromises_of(trust) if options.registry else trust
    release = exchange.find(asked)
    advice = overruled(release.advice(), [WITHDRAWN.code] * options.allow_withdrawn)
    if has_errors(advice):
        raise RefusedError(*advice)
    address, data = exchange.download(release)
    expected = release.expected._replace(digest=options.digest or release.expected.digest)
    return Download(
        data,
        verdict_on_bytes(data, address, KINDS[release.coordinate.kind], trust, expected).accept(),
        advice,
    )


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
