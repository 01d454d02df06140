"""`acx share`."""

import argparse

from acx.cli.common import add_json, add_registry, now
from acx.cli.output import print_notice
from acx.cli.review import print_packet
from acx.cli.verdicts import verdict_on_bytes
from acx.core import limits
from acx.core.documents.format import WRONG_KIND
from acx.core.findings import Finding, RefusedError, quote
from acx.core.kinds import AGENT_GRAPH, CARTRIDGE, WORKFLOW
from acx.core.packet import Item
from acx.core.placeholders import PLACEHOLDER
from acx.core.verify import OTHER_NAME
from acx.files import read_file, write_new
from acx.registry.configuration import settings_path
from acx.registry.ledgers import ledgers_in
from acx.registry.proofs import Prover
from acx.registry.review.gate import concluded, policy_in, review_edits, with_prefix
from acx.registry.review.snapshots import Edit, FolderSnapshot
from acx.registry.scan import NOT_A_FILE, require_registry

_KINDS = {"agent": CARTRIDGE, "workflow": WORKFLOW, "graph": AGENT_GRAPH, "agent-graph": AGENT_GRAPH}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", metavar="[agent|workflow|graph]", nargs="?", help="the kind that it must be")
    parser.add_argument("file", metavar="FILE", help="the signed artifact")
    add_registry(parser)
    parser.add_argument(
        "--dry-run", action="store_true", help="check it and print the text, but copy nothing"
    )
    parser.add_argument("--publisher", metavar="NAME", help="refuse it unless this is its publisher")
    parser.add_argument("--slug", metavar="ID", help="refuse it unless this is its id")
    add_json(parser)
    parser.set_defaults(misuse=parser.error)


def run(options: argparse.Namespace) -> bool:
    if options.what not in {None, *_KINDS}:
        options.misuse("give one file, after agent, workflow or graph if you like")
    root = options.registry
    require_registry(root)
    data = read_file(options.file, limits.CARTRIDGE_BYTES)
    artifact = verdict_on_bytes(data, options.file, None, ledgers_in(root).trust).accept()
    if artifact.kind is not _KINDS.get(options.what, artifact.kind):
        raise RefusedError(
            WRONG_KIND(f"The file's kind is {artifact.kind.label}.", remedy=f"Leave out {options.what}.")
        )
    name, path = artifact.coordinate, artifact.kind.registry_path(artifact.coordinate)
    faults: list[Finding] = [
        OTHER_NAME(
            f"The file is signed as {name}, not with {quote(asked)}.",
            remedy="Sign it again, or drop the option.",
        )
        for asked, signed in ((options.publisher, name.publisher), (options.slug, name.id))
        if asked not in {None, signed}
    ]
    if (root / path).resolve() != root.resolve() / path:
        faults.append(NOT_A_FILE("A symbolic link stands on the way to this path.", file=str(root / path)))
    settings = settings_path(root, None)
    policy = policy_in(read_file(settings, limits.MIB) if settings.exists() else None, str(settings), faults)
    if faults:
        raise RefusedError(*faults)

    base = FolderSnapshot(root)
    edits = {} if base.read(path) == data else {path: Edit(base.read(path), data)}
    packet = with_prefix(review_edits(base, edits, policy, Prover(), now()), f"{root.as_posix()}/")
    for item in [each for each in packet.what_needs_human_approval if each.code == PLACEHOLDER.code]:
        packet.what_needs_human_approval.remove(item)
        packet.what_contradicts_prior_state.append(item)
    packet = concluded(packet)
    if not edits:
        packet.next_clean_action[:] = [Item("nothing", f"The registry already has {name}, byte for byte.")]
    is_written = bool(edits) and not packet.what_contradicts_prior_state and not options.dry_run
    if is_written:
        write_new({root / path: data})
    title = f"Add the {artifact.kind.label} {name}"
    about = {"title": title, "path": str(root / path), "digest": artifact.digest, "written": is_written}
    passes = print_packet(packet, about if options.json else None)
    if not options.json:
        done = f'wrote {root / path}. Commit it, and propose it as "{title}" with the text above.'
        print_notice(done if is_written else "nothing was changed.")
    return passes
