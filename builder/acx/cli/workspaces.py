"""Options that the commands for evidence, context, skills and identity share."""

import argparse
import math
import os
import re
from pathlib import Path

from acx.cli.common import positive
from acx.core.keys import SigningKey
from acx.evidence.context import BUDGET_BYTES

_KEYID = "ed25519:[0-9a-f]{64}"


def add_workspace(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workspace", metavar="DIR", type=_folder, default=Path(), help="the agent's folder (default: here)"
    )


def add_task(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", metavar="TEXT", type=text, required=True, help="what is to be done")
    parser.add_argument(
        "--budget",
        metavar="BYTES",
        type=positive,
        default=BUDGET_BYTES,
        help=f"the most context to select (default: {BUDGET_BYTES})",
    )


def add_timeout(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--timeout", metavar="SECONDS", type=_seconds, default=300, help="the command's limit (default: 300)"
    )


def add_receipt_key(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--key", metavar="FILE", type=Path, help="sign the receipt with this private key")


def receipt_key(options: argparse.Namespace) -> SigningKey | None:
    if not options.key:
        return None
    from acx.cli.keystore import load_key

    return load_key(options.key)


def add_signers(parser: argparse.ArgumentParser, meaning: str, *, required: bool = False) -> None:
    parser.add_argument(
        "--signer",
        metavar="KEY",
        action="append",
        type=_signer,
        default=[],
        required=required,
        help=f"a keyid or key file {meaning}; repeat it for more",
    )


def signers_of(options: argparse.Namespace) -> list[str]:
    from acx.cli.keystore import load_public_key

    return [
        each if re.fullmatch(_KEYID, each) else load_public_key(Path(each)).keyid for each in options.signer
    ]


def add_head(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--head", metavar="DIGEST", type=_digest, help="reject a chain that does not reach this entry"
    )


def not_checked(options: argparse.Namespace) -> list[str]:
    """What a chain that verifies still does not show, without --signer and --head."""
    gaps = {
        "who wrote it: anybody can make a key, so name one with --signer": options.signer,
        "whether its end was cut off: give a head that you noted with --head": options.head,
    }
    return [gap for gap, given in gaps.items() if not given]


def text(given: str) -> str:
    if not given.strip() or re.search("[\ud800-\udfff]", given):
        raise argparse.ArgumentTypeError("expected UTF-8 text that is not blank")
    return given.strip()


def _folder(given: str) -> Path:
    if not os.path.isdir(given):
        raise argparse.ArgumentTypeError("expected a folder that exists")
    return Path(given)


def _seconds(given: str) -> float:
    try:
        if 0 < (seconds := float(given)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("expected a number of seconds above 0")


def _signer(given: str) -> str:
    if not re.fullmatch(_KEYID, given.strip()) and not os.path.exists(given):
        raise argparse.ArgumentTypeError("expected a key's file, or ed25519: and 64 lowercase hex digits")
    return given if os.path.exists(given) else given.strip()


def _digest(given: str) -> str:
    """An empty one, as from an unset variable, must not switch the check off."""
    if not re.fullmatch("sha256:[0-9a-f]{64}", given.strip()):
        raise argparse.ArgumentTypeError("expected sha256: and 64 lowercase hex digits")
    return given.strip()
