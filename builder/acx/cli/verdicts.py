"""Get a verdict on a file, for `verify`, `inspect` and `spec`."""

import argparse
import os

from acx import ed25519
from acx.cli.common import add_file, add_json, now
from acx.core import limits
from acx.core.findings import RefusedError, in_file
from acx.core.kinds import KINDS, kind_by_suffix
from acx.core.trust import NO_TRUST, TRUST_FILE, TrustRegistry, read_trust_registry
from acx.core.verify import Expected, Verdict, as_seen_by, unreadable, verify
from acx.files import read_file


def add_verdict_options(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    parser.add_argument(
        "--registry", metavar="FILE", help="a trust registry, or a registry folder that has one"
    )
    add_json(parser)


def verdict_on_file(options: argparse.Namespace, *, digest: str | None = None) -> Verdict:
    kind = KINDS.get(options.kind)
    expected = kind or kind_by_suffix(options.file)
    try:
        trust = NO_TRUST if options.registry is None else _read_trust(options.registry)
        data = read_file(options.file, expected.max_bytes if expected else limits.CARTRIDGE_BYTES)
    except RefusedError as error:
        return unreadable(error.findings)
    verdict = ed25519.run(verify(data, trust, now(), kind=kind, name=options.file, expected=Expected(digest)))
    if verdict.standing.trust == "trusted":
        from acx.cli.keystore import default_keyid

        verdict = as_seen_by(verdict, default_keyid())
    return verdict._replace(
        standing=verdict.standing._replace(findings=in_file(options.file, verdict.standing.findings)),
        examination=verdict.examination._replace(
            structure=in_file(options.file, verdict.examination.structure)
        ),
    )


def _read_trust(path: str) -> TrustRegistry:
    """Takes a registry's folder too, since other commands' --registry is one."""
    path = os.path.join(path, TRUST_FILE) if os.path.isdir(path) else path
    try:
        return read_trust_registry(read_file(path, limits.JSON_BYTES))
    except RefusedError as error:
        raise RefusedError(*in_file(path, error.findings)) from None
