"""`acx trust revoke`."""

import argparse

from acx.cli.upkeep import add_upkeep_options, keep
from acx.core.findings import JsonObject
from acx.registry.key_ledger import COMPROMISE
from acx.registry.upkeep import Files, Upkeep

_REASONS = (COMPROMISE, "superseded", "retired")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("keyid", metavar="KEYID", help="as `acx trust list` prints it")
    parser.add_argument(
        "--reason",
        required=True,
        choices=_REASONS,
        help=f"{COMPROMISE} also withdraws what it signed; or superseded, or retired",
    )
    add_upkeep_options(parser)


def run(options: argparse.Namespace) -> bool:
    def revoke(upkeep: Upkeep) -> tuple[Files, JsonObject]:
        files, withdrawn = upkeep.revoke(options.keyid.strip(), options.reason)
        return files, {"revoked": options.keyid, "withdrawn": list(map(str, withdrawn))}

    return keep(options, revoke)
