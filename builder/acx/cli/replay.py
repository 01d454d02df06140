"""`acx workflow replay`."""

import argparse
from pathlib import Path

from acx import ed25519
from acx.chains import load_chain
from acx.cli.common import add_json
from acx.cli.runs import print_entry, print_outcome
from acx.core.findings import JsonObject, RefusedError, has_errors, in_file
from acx.core.runs.record import RUN_RECORD, Replay, replay_chain


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="RECORD", help="the record of a run")
    parser.add_argument(
        "--signer", metavar="KEY", help="reject a record not signed by this keyid or key file"
    )
    parser.add_argument(
        "--head", metavar="DIGEST", type=_digest, help="reject a record that does not reach this entry"
    )
    add_json(parser)


def run(options: argparse.Namespace) -> bool:
    replayed = read_record(options.file, head=options.head, signer=_keyid(options.signer))
    run, chain = replayed
    findings = in_file(options.file, replayed.findings)
    for body in () if options.json else chain.bodies:
        print_entry(run, body)
    about: JsonObject = {"workflow": run.workflow["id"], "digest": run.digest}
    about |= {"publisher": replayed.start.get("origin", {}).get("publisher"), "entries": len(chain.entries)}
    about |= {"head": chain.head, "signer": chain.signer and chain.signer.keyid}
    if not options.json:
        about["replay"] = replayed.assurance
    return print_outcome(
        run, chain.bodies, about, findings, ok=not has_errors(findings), as_json=options.json
    )


def read_record(path: str, *, head: str | None = None, signer: str | None = None) -> Replay:
    chain = load_chain(Path(path), RUN_RECORD, head=head, signers=[] if signer is None else [signer])
    try:
        return ed25519.run(replay_chain(chain))
    except RefusedError as error:
        raise RefusedError(*in_file(path, error.findings)) from None


def _digest(text: str) -> str:
    """An empty variable in a script must not switch the check off."""
    if not text.startswith("sha256:"):
        raise argparse.ArgumentTypeError("expected sha256: and 64 hex digits")
    return text


def _keyid(signer: str | None) -> str | None:
    if signer is None or signer.startswith("ed25519:"):
        return signer
    from acx.cli.keystore import load_public_key

    return load_public_key(Path(signer)).keyid
