"""`acx workflow digest` and `acx graph digest`."""

import argparse

from acx.cli.common import add_file, add_json, document_format
from acx.cli.output import print_json, print_line
from acx.core import limits
from acx.core.documents.format import document_digest
from acx.files import read_file


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    add_json(parser)


def run(options: argparse.Namespace) -> bool:
    digest = document_digest(document_format(options).read(read_file(options.file, limits.JSON_BYTES)))
    if options.json:
        print_json({"ok": True, "digest": digest})
    else:
        print_line(digest)
    return True
