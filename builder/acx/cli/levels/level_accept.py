"""`acx level accept`."""

import argparse

from acx.cli.keystore import load_public_key
from acx.cli.levels.leveling import add_issuer, add_key, issuer_of
from acx.cli.upkeep import add_upkeep_options, keep
from acx.core.findings import JsonObject
from acx.core.shapes import check_publisher
from acx.registry.issuers import IssuerUpkeep
from acx.registry.upkeep import Files, Upkeep


def configure(parser: argparse.ArgumentParser) -> None:
    add_issuer(parser)
    add_key(parser, "the issuer's public key")
    parser.add_argument(
        "--publisher",
        metavar="NAME",
        action="append",
        default=[],
        help="a name that the issuer also publishes under, and so may not rate; may be repeated",
    )
    add_upkeep_options(parser)
    parser.set_defaults(misuse=parser.error)


def run(options: argparse.Namespace) -> bool:
    for finding in (finding for name in options.publisher for finding in check_publisher(name)):
        options.misuse(finding.message)
    key = load_public_key(options.key)

    def accept(upkeep: Upkeep) -> tuple[Files, JsonObject]:
        files, issuer = IssuerUpkeep(upkeep).accept(issuer_of(options, key), key, options.publisher)
        return files, {"accepted": issuer.id, "keys": issuer.keyids, "publishers": list(issuer.publishers)}

    return keep(options, accept)
