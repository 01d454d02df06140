"""`acx workflow lint` and `acx graph lint`."""

import argparse
from collections.abc import Sequence
from typing import Any

from acx.cli.common import add_file, add_json, document_format, home_folder
from acx.cli.output import findings_json, print_findings, print_json, print_line
from acx.core import limits
from acx.core.documents.select import objects, text
from acx.core.examination import Profile
from acx.core.findings import Finding, JsonObject, RefusedError, count_errors, has_errors, in_file
from acx.core.kinds import WORKFLOW
from acx.core.positions import locate
from acx.core.wording import counted
from acx.files import read_file


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    parser.add_argument(
        "--publish", action="store_true", help="also check what signing needs, and scan for secrets"
    )
    add_json(parser)


def run(options: argparse.Namespace) -> bool:
    document, findings = lint_file(options)
    if options.json:
        print_json(lint_json(findings, options.kind, document))
    else:
        print_findings(findings)
        errors = count_errors(findings)
        outcome = "ready to sign" if options.publish else "a valid draft"
        print_line(f"{options.file}: {counted(errors, 'error') if errors else outcome}")
    return not has_errors(findings)


def lint_file(options: argparse.Namespace) -> tuple[JsonObject | None, list[Finding]]:
    form = document_format(options)
    profile: Profile = "publishable" if options.publish else "draft"
    try:
        data = read_file(options.file, limits.JSON_BYTES)
        document = form.read(data)
    except RefusedError as error:
        return None, in_file(options.file, error.findings)
    return document, in_file(options.file, locate(form.lint(document, profile, home=home_folder()), data))


def lint_json(findings: Sequence[Finding], kind: str | None, document: Any) -> JsonObject:
    result = {"ok": not has_errors(findings), **findings_json(findings)}
    if kind == WORKFLOW.name:
        unstaffed = {"bound": None, "candidates": 0, "reason": "lint does not staff participants"}
        result["resolved"] = [
            {"alias": text(participant, "alias"), "bind": text(participant, "bind"), **unstaffed}
            for _, participant in objects(document, "participants/*")
        ]
    return result
