"""Read JSON Lines as strictly as JSON, with each finding on its own line."""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from acx.core import limits
from acx.core.findings import Finding, RefusedError
from acx.core.positions import locate
from acx.core.strict_json import read_json

T = TypeVar("T")

_LINE = re.compile(rb"\S.*")


def read_value(data: bytes, read: Callable[[Any], T]) -> T:
    """`read` gets the parsed value. What it refuses is given a line and a column."""
    value = read_json(data)
    try:
        return read(value)
    except RefusedError as error:
        raise RefusedError(*locate(error.findings, data)) from None


def read_lines(data: bytes, read: Callable[[Any], T], faults: list[Finding]) -> Iterator[T]:
    for number, line in _lines(data):
        try:
            yield read_value(line, read)
        except RefusedError as error:
            faults += [each._replace(line=number) for each in error.findings]
            if len(faults) > limits.FINDINGS_PER_CHECK:
                return


def _lines(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Those that are not blank. A list of all could take nine times the file's memory."""
    number, end = 1, len(codecs.BOM_UTF8) * data.startswith(codecs.BOM_UTF8)
    for found in _LINE.finditer(data, end):
        number += data.count(b"\n", end, found.start())
        start, end = max(data.rfind(b"\n", end, found.start()) + 1, end), found.end()
        yield number, data[start:end]
