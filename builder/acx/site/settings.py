"""`acx.toml`: how an operator names and dresses their Exchange."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from acx.core import limits
from acx.core.findings import Finding, JsonObject, RefusedError, Rule, in_file
from acx.core.shapes import check_shape
from acx.core.strict_json import decode_text
from acx.files import read_file
from acx.site.urls import normalise_site_url

BAD_SETTINGS = Rule("settings", "Correct it. Text goes in quotes, and paths are relative to this file.")

SETTINGS_FILE = "acx.toml"


class Settings(NamedTuple):
    title: str = "ACX Exchange"
    description: str = "Signed agents, workflows and Agent Graphs. Read what each one does before you use it."
    accent: str = "#0b6b63"
    logo: Path | None = None
    repository_url: str | None = None
    site_url: str | None = None
    templates: Path | None = None
    skills: Mapping[str, str] = {}
    """The cartridge that a skill's name stands for in the root skills index."""


def settings_path(registry: Path, named: Path | None) -> Path:
    return named or Path(os.path.normpath(registry / ".." / SETTINGS_FILE))


def find_settings(registry: Path, named: Path | None) -> Settings:
    """The file beside the registry is optional; one that is asked for by name is not."""
    path = settings_path(registry, named)
    return _read_settings(path) if named or os.path.lexists(path) else Settings()


def _read_settings(path: Path) -> Settings:
    try:
        text = decode_text(read_file(path, limits.MIB))
        values = _parse(text)
    except RefusedError as error:
        raise RefusedError(*in_file(str(path), error.findings)) from None
    # Settings are text, and a TOML date has no JSON form for the schema to look at.
    findings = check_shape("settings", {name: _as_json(value) for name, value in values.items()})
    misshapen = {finding.path[:1] for finding in findings}
    values = {name: value for name, value in values.items() if (name,) not in misshapen}
    findings += _resolve(values, path.parent.resolve())
    if findings:
        raise RefusedError(*(_place(finding, text)._replace(file=str(path)) for finding in findings))
    return Settings(**{name: value for name, value in values.items() if name != "version"})


def _parse(text: str) -> JsonObject:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        finding = BAD_SETTINGS(f"This is not TOML: {error}.")
        raise RefusedError(finding._replace(line=int(line[1]) if line else None)) from None


def _as_json(value: object) -> object:
    if isinstance(value, dict):
        return {name: member if isinstance(member, str) else [] for name, member in value.items()}
    return value if isinstance(value, str) or value in (0, 1, 2) else []


def _resolve(values: JsonObject, folder: Path) -> list[Finding]:
    findings = []
    for name, exists in (("logo", Path.is_file), ("templates", Path.is_dir)):
        if name in values:
            values[name] = folder / values[name]
            if not exists(values[name]):
                findings.append(BAD_SETTINGS(f"Nothing usable is at {values[name]}.", (name,)))
    if "site_url" in values:
        try:
            values["site_url"] = normalise_site_url(values["site_url"])
        except ValueError as error:
            findings.append(BAD_SETTINGS(f"{str(error).capitalize()}.", ("site_url",)))
    return findings


def _place(finding: Finding, text: str) -> Finding:
    name = re.escape(str(finding.path[-1])) if finding.path else ""
    match = re.search(rf"""(?m)^[ \t\["']*{name}\b""", text)
    return finding._replace(line=text.count("\n", 0, match.start()) + 1) if match else finding
