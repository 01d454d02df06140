"""From what runs say to the current state, in which each claim stands in exactly one section."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from acx.core.packet import Item, Packet
from acx.core.wording import counted
from acx.evidence.runs import Run, Status

# Anybody can write a record that replays, and only a key's holder can sign.
_RANKS = ("asserted", "replayed", "signed")


class _Word(NamedTuple):
    """What one run says of one claim."""

    run: Run
    text: str
    status: Status
    is_stale: bool


def in_order(runs: Iterable[Run]) -> list[Run]:
    return sorted(runs, key=lambda run: (run.instant, run.id))


def compile_state(runs: Sequence[Run]) -> Packet:
    """`runs` are `in_order`, and no two share an id."""
    packet = Packet.empty()
    sections = {
        "true": packet.what_is_true,
        "contradicted": packet.what_contradicts_prior_state,
        "needs-approval": packet.what_needs_human_approval,
    }
    for _, words in sorted(_words_by_claim(runs).items()):
        item = _judge(words)
        sections.get(item.code, packet.what_is_unverified).append(item)

    touched: dict[str, dict[str, Run]] = defaultdict(dict)
    for run in runs:
        for file in run.files:
            touched[file][run.id] = run
    packet.what_changed.extend(_item("touched", file, touched[file].values()) for file in sorted(touched))
    for text, waits, run in _last_words((run, run.decisions) for run in runs):
        section = packet.what_needs_human_approval if waits else packet.what_changed
        section.append(_item("decision", text, [run]))
    for text, is_open, run in _last_words((run, run.loops) for run in runs):
        packet.what_is_unverified.extend([_item("open-loop", text, [run])] * is_open)
    for run in {_job(run): run for run in runs}.values():
        packet.what_is_unverified.extend([_item("run-failed", run.task, [run])] * run.has_failed)

    packet.next_clean_action.append(_next_action(packet) if runs else _NO_EVIDENCE)
    return packet


def _key(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def _job(run: Run) -> tuple[str, str]:
    return run.tool, _key(run.task)


def _words_by_claim(runs: Sequence[Run]) -> dict[str, list[_Word]]:
    """Context is chosen for a task, so only a later run of the same task shows that it has changed."""
    current = {_key(run.task): run.context for run in runs if run.context}
    words = defaultdict(list)
    for run in runs:
        is_stale = bool(run.context) and run.context != current[_key(run.task)]
        for text, status in run.claims:
            counts_as = "unverified" if status == "verified" and run.has_failed else status
            words[_key(text)].append(_Word(run, text, counts_as, is_stale))
    return words


def _judge(words: list[_Word]) -> Item:
    text = words[0].text.strip()
    fresh = [word for word in words if not word.is_stale]
    verified = [word.run for word in fresh if word.status == "verified"]
    passed_at = {_job(run): run.instant for run in verified}

    def was_rerun(run: Run) -> bool:
        return run.has_failed and passed_at.get(_job(run), run.instant) > run.instant

    # Anyone else's denial stands, whenever it came: time does not say which of two runs is right.
    if denied := [word.run for word in fresh if word.status == "contradicted" and not was_rerun(word.run)]:
        sides = [f"+ verified by {_named(run)}" for run in verified]
        sides += [f"- denied by {_named(run)}" for run in denied]
        return _item("contradicted", text, verified + denied)._replace(details=sides if verified else ())
    asking = [word.run for word in words if word.status == "approval"]
    if asking and not (verified and verified[-1].instant > asking[-1].instant):
        return _item("needs-approval", text, asking)
    if verified:
        return _item("true", text, verified)
    if stale := [word.run for word in words if word.is_stale and (word.status != "unverified" or not fresh)]:
        return _item("stale", text, stale)
    return _item("unverified", text, (word.run for word in fresh))


def _named(run: Run) -> str:
    return f"{run.id} ({run.evidence}, {run.tool}, {run.time})"


def _item(code: str, text: str, runs: Iterable[Run]) -> Item:
    """It is labelled with the best evidence among its sources, which come first."""
    ranked = sorted({run.id: run for run in runs}.values(), key=lambda run: -_RANKS.index(run.evidence))
    return Item(code, text, evidence=ranked[0].evidence, sources=[run.id for run in ranked])


def _last_words(said: Iterable[tuple[Run, Sequence[tuple[str, bool]]]]) -> list[tuple[str, bool, Run]]:
    last = {_key(text): (text.strip(), flag, run) for run, items in said for text, flag in items}
    return [last[key] for key in sorted(last)]


_NO_EVIDENCE = Item("no-evidence", "There is no evidence. Record a run, and compile it.")


def _next_action(packet: Packet) -> Item:
    unverified = packet.what_is_unverified
    for code, advice, noun, items in (
        ("approve", "Have a person decide on", "item", packet.what_needs_human_approval),
        ("resolve", "Resolve", "contradiction", packet.what_contradicts_prior_state),
        ("rerun", "Repeat", "failed run", [each for each in unverified if each.code == "run-failed"]),
        ("verify", "Verify", "claim", [each for each in unverified if each.code in {"unverified", "stale"}]),
        ("continue", "Close", "open loop", [each for each in unverified if each.code == "open-loop"]),
    ):
        if items:
            return Item(code, f"{advice} {counted(len(items), noun)}, starting with: {items[0].text}")
    return Item("proceed", "Nothing is open. Proceed.")
