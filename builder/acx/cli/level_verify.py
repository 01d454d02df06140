"""`acx level verify`."""

import argparse
from pathlib import Path

from acx import ed25519
from acx.cli.common import add_json, now
from acx.cli.exchanges import add_source, open_exchange
from acx.cli.output import findings_json, print_fields, print_findings, print_json
from acx.cli.verdicts import verdict_on_path
from acx.core.findings import Rule
from acx.core.kinds import CARTRIDGE
from acx.core.levels.credential import MAX_BYTES
from acx.core.levels.outcome import EMBEDDED, Level, best_first
from acx.core.levels.verdict import Subject
from acx.core.trust import TrustRegistry
from acx.files import read_file
from acx.registry.ledgers import ledgers_in
from acx.registry.levels import Levels, levels_in
from acx.registry.scan import require_registry

NO_CREDENTIAL = Rule("level-missing", "Name a credential's file, or have the cartridge rated.")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the cartridge")
    parser.add_argument(
        "credential",
        metavar="[CREDENTIAL]",
        nargs="?",
        help="judge this one, instead of those that the registry holds or the cartridge carries",
    )
    parser.add_argument(
        "--registry",
        metavar="DIR",
        type=Path,
        help="whose issuers and status lists count (default: registry)",
    )
    add_source(parser, "use those of the Exchange at this address instead")
    add_json(parser)
    parser.set_defaults(misuse=parser.error)


def run(options: argparse.Namespace) -> bool:
    trust, levels = _authority(options)
    cartridge = verdict_on_path(options.file, CARTRIDGE, trust).accept()
    subject = Subject.of(cartridge.content, cartridge.signer)
    if options.credential:
        given, level = {options.credential: read_file(options.credential, MAX_BYTES)}, Level()
    else:
        level = levels.of(cartridge)
        # Without issuers the verdict passes these over, and here the user wants to know why they fail.
        given = (
            {} if levels.judge.issuers else {EMBEDDED + name: data for name, data in subject.embedded.items()}
        )
    more = [ed25519.run(levels.judge.resolve(source, data, subject)) for source, data in given.items()]
    level = level._replace(resolutions=best_first([*level.resolutions, *more]))
    findings = [
        finding._replace(file=finding.file or options.file, severity="warning" if level.proven else "error")
        for resolution in level.resolutions
        for finding in resolution.findings
    ]
    if not level.resolutions:
        findings.append(NO_CREDENTIAL("No credential names this cartridge's ROM.", file=options.file))
    about = {"cartridge": str(cartridge.coordinate), "digest": cartridge.digest}
    if options.json:
        credentials = [each.to_json() for each in level.resolutions]
        result = {"ok": bool(level.proven), **about, "level": level.to_json(), "credentials": credentials}
        print_json(result | findings_json(findings))
    else:
        verdict = {"result": "proven" if level.proven else "NOT PROVEN"}
        print_fields(verdict | about | {"level": level.lines, "until": level.proven and level.proven.until})
        print_findings(findings)
    return bool(level.proven)


def _authority(options: argparse.Namespace) -> tuple[TrustRegistry, Levels]:
    if options.source and options.registry:
        options.misuse("give --registry or --from, not both")
    if options.source:
        from acx.site.levels import levels_of

        exchange = open_exchange(options.source, plain_http=options.plain_http)
        return (trust := exchange.trust()), levels_of(exchange, trust, now())
    require_registry(root := options.registry or Path("registry"))
    return (trust := ledgers_in(root).trust), levels_in(root, trust, now())
