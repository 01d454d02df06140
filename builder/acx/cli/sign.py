"""`acx workflow sign` and `acx graph sign`."""

import argparse
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from acx import ed25519
from acx.cli.common import add_file, add_json, document_format, home_folder
from acx.cli.keystore import create_key, default_key_path, load_key
from acx.cli.output import findings_json, print_fields, print_findings, print_json, print_notice
from acx.core import limits
from acx.core.findings import JsonObject, RefusedError, Rule, has_errors, in_file
from acx.core.keys import SigningKey
from acx.core.kinds import KINDS
from acx.core.positions import locate
from acx.core.shapes import check_publisher
from acx.core.strict_json import read_json
from acx.core.verify import examine
from acx.files import encode_json, read_file, write_file

WOULD_OVERWRITE = Rule("would-overwrite", "Move that file away, or choose another with --out.")


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    parser.add_argument(
        "--publisher",
        metavar="NAME",
        required=True,
        type=_publisher,
        help="your reverse-DNS name: io.github.you",
    )
    parser.add_argument(
        "--key", metavar="FILE", type=Path, help="a private key (default: yours, made on first use)"
    )
    parser.add_argument(
        "--out", metavar="FILE", type=Path, help="where to write (default: NAME.signed.*.json)"
    )
    add_json(parser)


def run(options: argparse.Namespace) -> bool:
    kind, form = KINDS[options.kind], document_format(options)
    data = read_file(options.file, limits.JSON_BYTES)
    document = form.read(data)
    findings = form.check_signable(document, options.publisher, home=home_folder())
    findings = in_file(options.file, locate(findings, data))
    if has_errors(findings):
        raise RefusedError(*findings)
    out = options.out or Path(
        options.file.removesuffix(kind.suffix).removesuffix(".signed") + ".signed" + kind.suffix
    )
    key_path = options.key or default_key_path()
    key = load_key(key_path) if options.key else _default_key(key_path)
    if os.path.lexists(out):
        _refuse_to_lose(out, options, document, key)
    signed_at = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    signed = form.sign(document, key, options.publisher, signed_at)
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
        name = f"{document['id']}@{document['version']}"
        print_fields({kind.name: name, **result, "wrote": out, "signing key": key_path})
    return True


def _publisher(name: str) -> str:
    if findings := check_publisher(name):
        raise argparse.ArgumentTypeError(findings[0].message)
    return name


def _default_key(path: Path) -> SigningKey:
    if not os.path.lexists(path):
        # If another process makes it first, both sign with that one.
        with suppress(FileExistsError, RefusedError):
            create_key(path)
            print_notice(f"made your signing key at {path}. Back it up: later versions need the same key.")
    return load_key(path)


def _refuse_to_lose(out: Path, options: argparse.Namespace, document: JsonObject, key: SigningKey) -> None:
    """The output may replace the draft itself, or the signer's own earlier signing of the same artifact."""
    earlier = ed25519.run(examine(KINDS[options.kind], read_file(out, limits.JSON_BYTES), {}))
    if signer := earlier.seal.signer:
        # The default name has no version in it. A name that was chosen may be a published version's.
        members = ("id", "version") if options.out else ("id",)
        is_same = all(earlier.content.get(member) == document[member] for member in members)
        if is_same and (signer.publisher, signer.keyid) == (options.publisher, key.public.keyid):
            return
    elif out.samefile(options.file):
        return
    raise RefusedError(
        WOULD_OVERWRITE("This file is not your own unedited signing of this artifact.", file=str(out))
    )
