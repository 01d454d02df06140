"""Review a proposal against the base's tip. `acx review` and `acx share` both end up here."""

import posixpath
from collections.abc import Iterable

from acx.core.findings import Finding, RefusedError, Rule, in_file
from acx.core.instants import Instant
from acx.core.kinds import kind_at
from acx.core.levels import layout
from acx.core.packet import Item, Packet
from acx.core.placeholders import PLACEHOLDER
from acx.core.secret_scan import WAIVED
from acx.core.wording import counted
from acx.registry.configuration import SETTINGS_FILE, Policy, read_configuration
from acx.registry.ledgers import LEDGERS
from acx.registry.proofs import Prover
from acx.registry.review import records
from acx.registry.review.artifacts import ArtifactReview
from acx.registry.review.files import review_outside_file, review_registry_files
from acx.registry.review.git import GitSnapshot, changed_paths, open_objects, read_edits
from acx.registry.review.holdings import Holdings, path_of
from acx.registry.review.settings import CheckPages, NamedFiles
from acx.registry.review.signers import Signers
from acx.registry.review.snapshots import Edit, Merged, Snapshot
from acx.registry.review.trial import index_findings

IMMUTABLE = Rule(
    "published-changed",
    "Keep it as it was, and give the change a new version number. To withdraw it, use `acx status`.",
)

_NEEDS_A_PERSON = {WAIVED.code: ("refused by the scan", "waived"), PLACEHOLDER.code: (None, None)}


def review_commits(
    base: str, head: str, prefix: str, prover: Prover, now: Instant, check_pages: CheckPages
) -> Packet:
    """`prefix` is the registry's folder in the repository."""
    settings = posixpath.join(posixpath.dirname(prefix.rstrip("/")), SETTINGS_FILE)
    with open_objects() as objects:
        edits, faults = read_edits(objects, base, head, prefix)
        inside = {path.removeprefix(prefix): edit for path, edit in edits.items() if path.startswith(prefix)}
        policy = policy_in(objects.read(base, settings), settings, faults, is_replaced=settings in edits)
        packet = review_edits(GitSnapshot(objects, base, prefix), inside, policy, prover, now)
        named = NamedFiles(Merged(GitSnapshot(objects, base, ""), edits), settings)
        faults += named.find_faults(check_pages)
    packet = with_prefix(packet, prefix)
    if settings in edits:
        policy_in(edits[settings].new, settings, faults)
    for path in sorted(edits.keys() - {prefix + each for each in inside}):
        review_outside_file(path, edits[path], named, packet)
    packet.what_contradicts_prior_state.extend(map(Item.of, faults))
    return concluded(packet)


def check_immutability(old: str, new: str, prefix: str) -> Packet:
    """Directly between two commits, so a rewritten history hides nothing."""
    packet = Packet.empty()
    for path, (letter, _) in changed_paths(old, new).items():
        if path.startswith(prefix) and _is_immutable(path.removeprefix(prefix)):
            if letter == "A":
                packet.what_changed.append(Item("added", "This artifact is new.", path))
            else:
                packet.what_contradicts_prior_state.append(Item.of(_changed(path, is_gone=letter == "D")))
        elif path.startswith(prefix + layout.STATUS_LISTS):
            from acx.registry.review.levels import find_rollback

            with open_objects() as objects:
                edit = Edit(objects.read(old, path), objects.read(new, path))
            packet.what_contradicts_prior_state.extend(map(Item.of, in_file(path, find_rollback(edit))))
    packet.what_is_unverified.append(Item("scope", "Only immutability was checked."))
    return concluded(packet)


def review_edits(
    base: Snapshot, edits: dict[str, Edit], policy: Policy, prover: Prover, now: Instant
) -> Packet:
    """Paths are relative to the registry, in the edits and in the packet."""
    packet, holdings = Packet.empty(), Holdings(base, edits, now)
    findings = [
        _changed(path, is_gone=new is None)
        for path, (old, new) in edits.items()
        if old is not None and _is_immutable(path)
    ]
    # A proposal may mend a broken ledger, but nothing can be judged against one.
    findings += [each for each in holdings.base_faults if each.file not in edits or holdings.proposed]
    # The trial index lacks what a level rests on, so only its errors count for levels.
    indexed = index_findings(holdings) if edits else []
    findings += [each for each in indexed if each.severity == "error" or not layout.is_level_file(each.file)]
    findings += review_registry_files(edits, packet)
    failed = {each.file for each in findings if each.severity == "error"}
    _sort_findings(findings, edits, packet)

    signers = Signers(holdings)
    if not failed.intersection(LEDGERS):
        records.review_key_events(holdings, signers, packet)
        records.review_trust(holdings, signers, prover, packet)
        records.review_status(holdings, packet)
        if any(map(layout.is_level_file, edits)) or base.names_in(layout.FOLDER):
            from acx.registry.review.levels import review_levels

            review_levels(holdings, failed, packet)
    artifacts = ArtifactReview(holdings, signers, policy, packet)
    for name in holdings.proposed:
        if path_of(name) not in failed and (verdict := holdings.verdict(name)):
            if verdict.ok:
                artifacts.review(verdict.accept())
            else:
                _sort_findings(in_file(path_of(name), verdict.findings), edits, packet)
    return packet


def policy_in(data: bytes | None, path: str, faults: list[Finding], *, is_replaced: bool = False) -> Policy:
    """Unreadable settings are a fault. While a proposal replaces them, the strictest policy holds."""
    try:
        configuration = read_configuration(data or b"")
        if configuration.findings:
            raise RefusedError(*configuration.findings)
    except RefusedError as error:
        faults += [] if is_replaced else in_file(path, error.findings)
        return Policy(new_publishers=False, unproven_publishers=False)
    return configuration.policy


def with_prefix(packet: Packet, prefix: str) -> Packet:
    return Packet(
        *([item._replace(file=item.file and prefix + item.file) for item in items] for items in packet)
    )


def concluded(packet: Packet) -> Packet:
    packet = Packet(*(list({repr(item): item for item in items}.values()) for items in packet))
    faults, asks = len(packet.what_contradicts_prior_state), len(packet.what_needs_human_approval)
    if faults:
        action = Item(
            "fix", f"Do not merge. Fix the {counted(faults, 'contradiction')} above, and review again."
        )
    elif asks:
        action = Item(
            "approve",
            f"A maintainer weighs the {counted(asks, 'item')} above, reads the changes, and then may merge.",
        )
    elif packet.what_changed:
        action = Item("merge", "No check objects. Read the changes, and merge.")
    else:
        action = Item("nothing", "Nothing differs from the base. Only what is committed is reviewed.")
    return packet._replace(next_clean_action=[action])


def _is_immutable(path: str) -> bool:
    return kind_at(path) is not None or layout.is_published(path)


def _changed(path: str, *, is_gone: bool) -> Finding:
    return IMMUTABLE(f"A published artifact is {'deleted or renamed' if is_gone else 'edited'}.", file=path)


def _sort_findings(findings: Iterable[Finding], edits: dict[str, Edit], packet: Packet) -> None:
    """A warning about a file that the proposal did not touch is not its business."""
    for finding in findings:
        if finding.severity == "error":
            packet.what_contradicts_prior_state.append(Item.of(finding))
        elif finding.file in edits and finding.code in _NEEDS_A_PERSON:
            old, new = _NEEDS_A_PERSON[finding.code]
            packet.what_needs_human_approval.append(Item.of(finding)._replace(old=old, new=new))
        elif finding.file in edits and finding.severity == "warning":
            packet.what_is_unverified.append(Item.of(finding))
