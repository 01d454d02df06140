"""`acx level status`."""

import argparse

from acx.cli.keystore import load_key
from acx.cli.levels.leveling import add_days, add_key, issuer_of, issuers_in, read_did, records_of
from acx.cli.upkeep import add_upkeep_options, keep
from acx.core.findings import JsonObject
from acx.core.formats import is_uri
from acx.core.levels.status import status_list_of
from acx.registry.upkeep import Files, Upkeep


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--issuer", metavar="DID", type=read_did, help="default: the one that the registry knows the key for"
    )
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

    def sign(upkeep: Upkeep) -> tuple[Files, JsonObject]:
        issuers = issuers_in(upkeep)
        owners = (each.id for each in issuers.judge.issuers.values() if key.public in each.keys)
        issuer = (None if options.issuer else next(owners, None)) or issuer_of(options, key.public)
        revoked = {options.list or status_list_of(issuer): set[int]()} | records_of(issuer).revoked()
        files, until = issuers.sign_lists(issuer, revoked, key, options.days)
        return files, {"issuer": issuer, "validUntil": until}

    return keep(options, sign)


def _address(text: str) -> str:
    if not is_uri(text) or "#" in text:
        raise argparse.ArgumentTypeError("expected an absolute URI with no fragment")
    return text
