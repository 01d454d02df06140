"""`acx verify`, `acx workflow verify` and `acx graph verify`."""

import argparse

from acx.cli.common import add_digest
from acx.cli.output import print_fields, print_findings, print_json, sentence
from acx.cli.verdicts import add_verdict_options, verdict_and_level
from acx.cli.writing.lint import lint_json
from acx.core.findings import JsonObject
from acx.core.verify import TRUST_MEANINGS, Verdict


def configure(parser: argparse.ArgumentParser) -> None:
    add_verdict_options(parser)
    add_digest(parser)


def run(options: argparse.Namespace) -> bool:
    verdict, level = verdict_and_level(options, options.digest)
    if options.json:
        print_json(_to_json(verdict) | ({"level": level.to_json()} if level else {}))
        return verdict.ok
    signer, trust = verdict.examination.seal.signer, verdict.standing.trust
    print_fields(
        {
            "result": "accepted" if verdict.ok else "REJECTED",
            "status": "invalid" if signer and not verdict.ok else verdict.standing.status,
            "trust": trust,
            "summary": TRUST_MEANINGS[trust],
            "digest": verdict.examination.digest,
            "publisher": signer and signer.publisher,
            "keyid": signer and signer.keyid,
            "signedAt": signer and signer.signed_at,
            "level": level and level.lines,
        }
    )
    print_findings(verdict.findings)
    return verdict.ok


def _to_json(verdict: Verdict) -> JsonObject:
    examination, standing = verdict.examination, verdict.standing
    signer, is_read = examination.seal.signer, examination.card is not None
    structure = examination.structure if is_read else standing.findings
    return {
        "ok": verdict.ok,
        "artifactType": verdict.kind and verdict.kind.name,
        "verification": {
            "ok": signer is not None and standing.status != "invalid",
            "signed": is_read and examination.seal.state != "absent",
            "status": standing.status,
            "trust": standing.trust,
            "digest": examination.digest,
            "publisherId": signer and signer.publisher,
            "keyid": signer and signer.keyid,
            "signedAt": signer and signer.signed_at,
            "issues": [sentence(finding) for finding in standing.findings],
        },
        "structural": lint_json(structure, verdict.kind and verdict.kind.name, examination.content),
        "findings": [finding.to_json() for finding in verdict.findings],
    }
