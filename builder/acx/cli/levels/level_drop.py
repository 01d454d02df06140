"""`acx level drop`."""

import argparse

from acx.cli.levels.leveling import read_did
from acx.cli.upkeep import add_upkeep_options, keep
from acx.registry.issuers import IssuerUpkeep


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("issuer", metavar="DID", type=read_did, help="the issuer")
    parser.add_argument("--keyid", help="drop only this key, and with it all that it signed")
    add_upkeep_options(parser)


def run(options: argparse.Namespace) -> bool:
    report = {"dropped": options.keyid or options.issuer}
    return keep(options, lambda upkeep: (IssuerUpkeep(upkeep).drop(options.issuer, options.keyid), report))
