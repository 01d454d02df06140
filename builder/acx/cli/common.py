"""Options and steps that several commands share."""

import argparse
import os
import time
from pathlib import Path

from acx.core.documents.format import DocumentFormat
from acx.core.instants import Instant
from acx.core.kinds import KINDS


def add_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the file to read")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_registry(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--registry",
        metavar="DIR",
        type=Path,
        default=Path("registry"),
        help="the registry (default: registry)",
    )


def add_digest(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--digest", help="reject any artifact but the one with this digest")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("expected a whole number of at least 1")
    return int(text)


def document_format(options: argparse.Namespace) -> DocumentFormat:
    found = KINDS[options.kind].format
    assert found is not None
    return found


def now() -> Instant:
    return Instant(int(time.time()))


def home_folder() -> str:
    return os.path.expanduser("~")
