"""Show a semantic diff: values in words, and a file's text line by line."""

from difflib import SequenceMatcher
from typing import Any, NamedTuple

from acx.core.diff import TEXT, Change, FieldChange, changed_lines
from acx.core.wording import as_text, condition_in_words

_MAX_CHANGES = 300
_MAX_LINES = 400
_MAX_WORDS = 400

Piece = tuple[str, str]
"""A stretch of a value, marked "del", "ins" or not at all."""


class ShownChange(NamedTuple):
    action: str
    noun: str
    name: str
    fields: list[tuple[str, list[Piece]]]
    lines: list[str]


def show_changes(changes: list[Change]) -> tuple[list[ShownChange], int]:
    """The changes to show, and how many more there are."""
    shown = [_show(change) for change in changes[:_MAX_CHANGES]]
    return shown, len(changes) - len(shown)


def _show(change: Change) -> ShownChange:
    if change.noun == "file" and [field.name for field in change.fields] == [TEXT]:
        return ShownChange(*change[:3], [], _lines(change))
    return ShownChange(*change[:3], [(field.name, _pieces(change, field)) for field in change.fields], [])


def _pieces(change: Change, field: FieldChange) -> list[Piece]:
    """Where most words stay, only those that changed are marked."""
    old, new = _in_words(change, field.name, field.old), _in_words(change, field.name, field.new)
    if not old or not new:
        return [("del", old) if old else ("" if change.action == "added" else "ins", new)]
    before, after = old.split(" "), new.split(" ")
    kept = len(set(before) & set(after))
    if old == new or not max(len(before), len(after)) <= min(2 * kept, _MAX_WORDS):
        return [piece for piece in (("del", old), ("ins", new)) if piece[1]]
    pieces = []
    for action, *span in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        removed, added = " ".join(before[span[0] : span[1]]), " ".join(after[span[2] : span[3]])
        pieces += [("", added)] if action == "equal" else [("del", removed), ("ins", added)]
    return [piece for piece in pieces if piece[1]]


def _in_words(change: Change, name: str, side: list[Any] | None) -> str:
    if side is None:
        return ""
    [value] = side
    if name == "when" and change.noun == "edge":
        return condition_in_words(value)
    if value and isinstance(value, list) and all(isinstance(item, str) for item in value):
        return " · ".join(value)
    return value if value and isinstance(value, str) else as_text(value)


def _lines(change: Change) -> list[str]:
    [(_, old, new)] = change.fields
    lines = changed_lines(old[0] if old else "", new[0] if new else "")
    if len(lines) > _MAX_LINES:
        half = _MAX_LINES // 2
        return [*lines[:half], f"@@ {len(lines) - _MAX_LINES:,} lines are not shown", *lines[-half:]]
    return lines or ["@@ only line endings differ" if change.action == "changed" else "@@ an empty file"]


def change_lines(changes: list[Change]) -> list[str]:
    """The whole diff as plain text, with nothing left out."""
    lines = []
    for change in changes:
        lines.append(
            f"@@ {change.action} {f'{change.noun} {change.name}' if change.name else 'general details'}"
        )
        for name, old, new in change.fields:
            if change.noun == "file" and name == TEXT:
                lines += changed_lines(old[0] if old else "", new[0] if new else "")
            else:
                for sign, side in (("-", old), ("+", new)):
                    lines += (
                        [f"{sign} {line}" for line in f"{name}: {_in_words(change, name, side)}".split("\n")]
                        if side
                        else []
                    )
    return lines
