"""`acx trust list`."""

import argparse

from acx.cli.output import print_json, print_table
from acx.cli.signing import signing_time
from acx.cli.upkeep import add_upkeep_options
from acx.registry.upkeep import Upkeep

configure = add_upkeep_options


def run(options: argparse.Namespace) -> bool:
    upkeep = Upkeep(options.registry, signing_time())
    keys = upkeep.keys()
    if options.json:
        print_json({"ok": True, "keys": keys, "events": upkeep.ledgers.keys.events})
        return True
    rows = [
        [
            key["publisher"],
            key["keyid"],
            key["versions"],
            key["proof"] or "none",
            f"no: {key['objection']}" if key["objection"] else "yes",
        ]
        for key in keys
    ]
    print_table([["PUBLISHER", "KEYID", "VERSIONS", "PROOF", "MAY SIGN"], *rows])
    return True
