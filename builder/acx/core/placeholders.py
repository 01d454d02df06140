"""Text that a new draft holds until its author writes their own."""

from collections.abc import Iterator
from typing import Any

from acx.core.findings import Finding, JsonPath, Rule

PLACEHOLDER = Rule("placeholder", "Write your own text here before you publish.", "warning")

TODO = "TODO:"


def find_placeholders(value: Any, path: JsonPath = ()) -> Iterator[Finding]:
    if isinstance(value, str) and value.startswith(TODO):
        yield PLACEHOLDER("This text is a placeholder.", path)
    elif isinstance(value, dict | list):
        for step, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from find_placeholders(member, (*path, step))
