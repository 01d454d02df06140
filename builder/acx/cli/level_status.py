"""`acx level status`."""

import argparse

from acx.cli.keystore import load_key
from acx.cli.leveling import add_days, add_issuer, add_key, issuer_of, records_of
from acx.cli.upkeep import add_upkeep_options, keep
from acx.core.findings import JsonObject
from acx.core.formats import is_uri
from acx.core.levels.status import status_list_of
from acx.registry.issuers import IssuerUpkeep
from acx.registry.upkeep import Files, Upkeep


def configure(parser: argparse.ArgumentParser) -> None:
    add_issuer(parser)
    add_key(parser)
    parser.add_argument(
        "--list",
        metavar="URL",
        type=_address,
        help="the list that another tool's credentials name (default: ours)",
    )
    add_days(parser)
    add_upkeep_options(parser)


def run(options: argparse.Namespace) -> bool:
    key = load_key(options.key)
    issuer = issuer_of(options, key.public)

    def sign(upkeep: Upkeep) -> tuple[Files, JsonObject]:
        revoked = {options.list or status_list_of(issuer): set[int]()} | records_of(issuer).revoked()
        files, until = IssuerUpkeep(upkeep).sign_lists(issuer, revoked, key, options.days)
        return files, {"issuer": issuer, "validUntil": until}

    return keep(options, sign)


def _address(text: str) -> str:
    if not is_uri(text) or "#" in text:
        raise argparse.ArgumentTypeError("expected an absolute URI with no fragment")
    return text
