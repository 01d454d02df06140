"""`acx workflow sign` and `acx graph sign`."""

import argparse
import os
from pathlib import Path

from acx import ed25519
from acx.cli.common import add_file, add_json, document_format, home_folder
from acx.cli.output import findings_json, print_fields, print_findings, print_json
from acx.cli.signing import add_signer, key_path, signing_key, signing_time
from acx.core import limits
from acx.core.documents.select import text
from acx.core.findings import Finding, JsonObject, RefusedError, Rule, has_errors, in_file, quote
from acx.core.kinds import KINDS
from acx.core.positions import locate
from acx.core.strict_json import read_json
from acx.core.verify import examine
from acx.files import WOULD_OVERWRITE, encode_json, read_file, write_file

UNCREDITED = Rule(
    "parent-uncredited", "To credit it, start from the unedited file with `acx init --remix FILE`.", "warning"
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    add_signer(parser)
    parser.add_argument(
        "--out", metavar="FILE", type=Path, help="where to write (default: NAME.signed.*.json)"
    )
    add_json(parser)


def run(options: argparse.Namespace) -> bool:
    kind, form = KINDS[options.kind], document_format(options)
    data = read_file(options.file, limits.JSON_BYTES)
    document = form.read(data)
    findings = form.check_signable(document, options.publisher, home=home_folder())
    findings += _find_uncredited(document, options.publisher)
    findings = in_file(options.file, locate(findings, data))
    if has_errors(findings):
        raise RefusedError(*findings)
    out = options.out or Path(
        options.file.removesuffix(kind.suffix).removesuffix(".signed") + ".signed" + kind.suffix
    )
    key = signing_key(options, lambda keyid: _refuse_to_lose(out, options, document, keyid))
    signed = form.sign(document, key, options.publisher, signing_time())
    # Indenting and the signature add to the size, and what we write must be readable.
    read_json(written := encode_json(signed))
    write_file(out, written)
    result = {
        "digest": signed["integrity"]["digest"],
        "publisher": options.publisher,
        "keyid": key.public.keyid,
    }
    if options.json:
        print_json({"ok": True, **result, "path": str(out), **findings_json(findings)})
    else:
        print_findings(findings, to_stderr=True)
        name = f"{options.publisher}/{document['id']}@{document['version']}"
        print_fields({kind.name: name, **result, "wrote": out, "signing key": key_path(options)})
    return True


def _find_uncredited(document: JsonObject, publisher: str) -> list[Finding]:
    """Signing drops the earlier signature, and with it the only trace of whose work this was."""
    earlier = text(document.get("integrity"), "publisherId")
    if not earlier or earlier == publisher:
        return []
    return [UNCREDITED(f"The signature of {quote(earlier)} is replaced by yours.", ("integrity",))]


def _refuse_to_lose(out: Path, options: argparse.Namespace, document: JsonObject, keyid: str | None) -> None:
    """The output may replace the draft itself, or the signer's own earlier signing of the same artifact."""
    if not os.path.lexists(out):
        return
    earlier = ed25519.run(examine(KINDS[options.kind], read_file(out, limits.JSON_BYTES), {}))
    if signer := earlier.seal.signer:
        # The default name has no version in it. A name that was chosen may be a published version's.
        members = ("id", "version") if options.out else ("id",)
        is_same = all(earlier.content.get(member) == document[member] for member in members)
        if is_same and (signer.publisher, signer.keyid) == (options.publisher, keyid):
            return
    elif out.samefile(options.file):
        return
    raise RefusedError(
        WOULD_OVERWRITE("This file is not your own unedited signing of this artifact.", file=str(out))
    )
