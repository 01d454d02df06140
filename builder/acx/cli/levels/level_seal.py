"""`acx level seal`."""

import argparse
from pathlib import Path

from acx.cli.common import add_json
from acx.cli.levels.leveling import add_key, load_guarded_key
from acx.cli.output import findings_json, print_fields, print_findings, print_json, print_notice
from acx.core.findings import RefusedError, has_errors
from acx.levels.benchmark import HELD_OUT, PUBLIC, read_benchmark
from acx.levels.soundness import find_faults
from acx.levels.trees import require_absent, write_new_tree


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", type=Path, help="the benchmark, with its held-out tasks")
    parser.add_argument("out", metavar="OUT", type=Path, help="a new folder for the sealed copy")
    add_key(parser, "the issuer's private key, which needs a passphrase")
    add_json(parser)


def run(options: argparse.Namespace) -> bool:
    require_absent(options.out)
    source, key = read_benchmark(options.source), load_guarded_key(options.key)
    public, held_out = source.slice(PUBLIC), source.slice(HELD_OUT)
    if has_errors(findings := find_faults(source, public, held_out)):
        raise RefusedError(*findings)
    write_new_tree(options.out, source.sealed_copy(public, held_out, key))
    sealed = read_benchmark(options.out)
    report = {"benchmark": sealed.name, "digest": sealed.digest, "wrote": str(options.out)}
    if options.json:
        print_json({"ok": True, **report, **sealed.about["sealed"], **findings_json(findings)})
    else:
        print_fields(
            report | {"held out": f"{len(held_out)} tasks, {sealed.about['sealed']['heldOutSliceDigest']}"}
        )
        print_findings(findings)
        print_notice(
            f"remove {options.source / HELD_OUT} wherever solvers run. `acx level unseal` gets it back."
        )
    return True
