"""What a cartridge must also satisfy to be published: nothing private, and nothing hidden (SPEC 17.6)."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from struct import unpack_from

from acx.core import limits
from acx.core.cartridge.package import DISAGREEMENT, SCAN_WAIVERS, Package
from acx.core.cartridge.rom import SAVE_KEY_PREFIX, Rom
from acx.core.cartridge.scanning import find_secrets
from acx.core.credentials import find_known_shapes
from acx.core.findings import TOO_MANY, Finding, Rule, capped, has_errors, in_part, quote
from acx.core.secret_scan import SECRET, SecretScan
from acx.core.shapes import check_shape

SAVE_DATA = Rule("save-data", "Publish a copy that holds the ROM zone alone.")
HIDDEN_DATA = Rule("hidden-data", "Drop anything extra, and run VACUUM on the database.")

_DELETED_SAVE_DATA = HIDDEN_DATA("Deleted SAVE data can still be read in the file.")
# A private memory's fingerprint of its code base, and a SAVE file's name before its mode, 644.
# A row of `objects` has its zone there, and then a size that may be the same bytes.
_SAVE_TRACES = (r"cbf1_[0-9a-f]{8}", r"save/[ -~]{1,255}+(?<!rom)(?=(?:\x01|\0\x81)\xa4)")


def check_publishable(package: Package, data: bytes) -> list[Finding]:
    """Call this for a cartridge whose examination found no error."""
    findings = [
        *_check_name(package),
        *find_save_data(package),
        *_find_hidden_data(package, data),
    ]
    scanned = _scan(package)
    if not has_errors(scanned):
        # SAVE data that is still there has been reported, and leaves the same traces.
        scanned += _scan_raw_bytes(package.rom, data, () if findings else _SAVE_TRACES)
    return capped(findings + scanned)


def _check_name(package: Package) -> Iterator[Finding]:
    meta = package.meta
    findings = in_part("cartridge", check_shape("cartridge-published", meta))
    yield from findings
    prefix = f"{meta.get('acx.publisher_id')}/{meta['acx.artifact_id']}@"
    if not findings and not meta["acx.cartridge_id"].startswith(prefix):
        yield DISAGREEMENT(
            f"The cartridge id does not start with {prefix}.", part="cartridge:acx.cartridge_id"
        )


def find_save_data(package: Package) -> Iterator[Finding]:
    tables, rom = package.container.tables, package.rom
    counts = {
        "sqlar": sum(row["name"] not in rom.files for row in tables["sqlar"]),
        "memory": sum(row["zone"] != "rom" or bool(row["codebase_fingerprint"]) for row in tables["memory"]),
        "objects": sum(row["zone"] != "rom" for row in tables["objects"]),
        "vectors": sum(
            row["zone"] != "rom" or row["memory_id"] not in rom.memory for row in tables["vectors"]
        ),
        "cartridge": sum(
            row["key"].startswith(SAVE_KEY_PREFIX) and row["value"] != "" for row in tables["cartridge"]
        ),
    }
    for table, count in counts.items():
        if count:
            yield SAVE_DATA(f"The table holds private SAVE data, in {count} of its rows.", part=table)


def _find_hidden_data(package: Package, data: bytes) -> Iterator[Finding]:
    for name in package.container.extras:
        yield HIDDEN_DATA(f"The standard defines no table or column {quote(name)}.")
    page_size, reserved, page_count, free_trunk = unpack_from(">16xH2xB7xII", data)
    page_size = 65_536 if page_size == 1 else page_size
    if len(data) != page_size * page_count:
        yield HIDDEN_DATA(
            "The file has bytes after the end of the database.", remedy="Export the cartridge again."
        )
    elif reserved and any(
        any(data[end - reserved : end]) for end in range(page_size, len(data) + 1, page_size)
    ):
        yield HIDDEN_DATA("The reserved space of its pages holds data.", remedy="Export the cartridge again.")
    elif any(map(any, _free_space(data, page_size, free_trunk))):
        yield HIDDEN_DATA("Deleted data can still be read in the file's free pages.")


def _free_space(data: bytes, page_size: int, trunk: int) -> Iterator[bytes]:
    """Walk the free list, which SQLite's integrity check has shown to be sound."""
    while trunk:
        start = (trunk - 1) * page_size
        trunk, leaf_count = unpack_from(">II", data, start)
        yield data[start + 8 + 4 * leaf_count : start + page_size]
        for leaf in unpack_from(f">{leaf_count}I", data, start + 8):
            yield data[(leaf - 1) * page_size : leaf * page_size]


def _scan(package: Package) -> list[Finding]:
    findings = capped(find_secrets(package, SecretScan(package.waivers, SCAN_WAIVERS)))
    # Anyone can rewrite an attestation, so no waiver speaks for one.
    for row in package.container.tables["attestations"]:
        findings += SecretScan().value(row, str(row), f"attestation:{row['att_id']}")
    return findings


def _scan_raw_bytes(rom: Rom, data: bytes, save_traces: Iterable[str]) -> list[Finding]:
    """Deleted text lingers inside live pages, and unsigned columns can hold anything."""
    # Most of a small database is zeros.
    text = re.sub(b"\0\0\0\0+", b"\0", data).decode("latin-1")
    traces = {text[each.start : each.start + 16]: _leaked(each.rule) for each in find_known_shapes(text)}
    for pattern in save_traces:
        traces |= dict.fromkeys(re.findall(pattern, text), _DELETED_SAVE_DATA)
    records = (*rom.meta.values(), *rom.memory.values(), *rom.capabilities.values(), *rom.files)
    for trace, finding in islice(traces.items(), limits.FINDINGS_PER_CHECK):
        # What the ROM holds has been judged already, and may have been waived.
        if not any(trace in each for each in records) and not any(
            trace.encode() in each for each in rom.files.values()
        ):
            return [finding]
    return [TOO_MANY] if len(traces) > limits.FINDINGS_PER_CHECK else []


def _leaked(rule: str) -> Finding:
    message = f'Unsigned or deleted data holds a credential (rule "{rule}").'
    return SECRET(message, remedy="Revoke it, and export the cartridge again into a new file.")
