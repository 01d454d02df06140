"""What the commands that keep a registry's ledgers have in common."""

import argparse
from collections.abc import Callable

from acx.cli.common import add_json, add_registry
from acx.cli.output import print_fields, print_json
from acx.cli.signing import signing_time
from acx.core.findings import JsonObject
from acx.files import lock_for, write_file
from acx.registry.upkeep import Files, Upkeep


def add_upkeep_options(parser: argparse.ArgumentParser) -> None:
    add_registry(parser)
    add_json(parser)


def keep(options: argparse.Namespace, change: Callable[[Upkeep], tuple[Files, JsonObject]]) -> bool:
    """`change` gives the files to write, and what to report."""
    with lock_for(options.registry):
        files, report = change(Upkeep(options.registry, signing_time()))
        for name, data in files.items():
            write_file(options.registry / name, data)
    report |= {"wrote": [str(options.registry / name) for name in files]}
    if options.json:
        print_json({"ok": True, **report})
    else:
        print_fields(report if files else report | {"wrote": "nothing; this is on record already"})
    return True
