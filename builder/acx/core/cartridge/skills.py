"""Skills, derived from their signed SKILL.md files and never from the unsigned index (SPEC 5)."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from acx.core import limits
from acx.core.findings import LIMIT_EXCEEDED, Finding, JsonObject, RefusedError, Rule, in_part, quote
from acx.core.shapes import check_shape
from acx.core.strict_json import decode_text

FRONT_MATTER = Rule(
    "skill-front-matter", "Start with name and description between --- lines. Quote any colon."
)
SKILL_FOLDER = Rule("skill-folder", "Keep each skill in rom/skills/<name>/, with a SKILL.md of that name.")

SKILLS = "rom/skills/"
_FRONT_MATTER = r"(?s)(---[ \t]*\r?\n(?:.*?\n)??)---[ \t]*(?:\r?\n|\Z)"
# libyaml is ten times faster, and absent in a browser. Only its event stream is used.
_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Skill(NamedTuple):
    name: str
    front_matter: JsonObject
    header: str
    """The front matter as it was written."""
    body: str

    @property
    def folder(self) -> str:
        return f"{SKILLS}{self.name}/"


def read_skills(files: dict[str, bytes]) -> tuple[list[Skill], list[Finding]]:
    skills, findings = [], []
    folders = {name.removeprefix(SKILLS).partition("/")[0] for name in files if name.startswith(SKILLS)}
    for folder in sorted(folders):
        path = f"{SKILLS}{folder}/SKILL.md"
        try:
            if path not in files:
                raise RefusedError(SKILL_FOLDER("The skill has no such file."))
            skill = read_skill(files[path])
            if skill.name != folder:
                raise RefusedError(SKILL_FOLDER(f"The skill calls itself {quote(skill.name)}.", ("name",)))
            skills.append(skill)
        except RefusedError as error:
            findings += in_part(path, error.findings)
    return skills, findings


def read_skill(data: bytes) -> Skill:
    text = decode_text(data)
    match = re.match(_FRONT_MATTER, text)
    if not match:
        raise RefusedError(FRONT_MATTER("The file has no front matter.")._replace(line=1, column=1))
    if len(match[1].encode()) > limits.FRONT_MATTER_BYTES:
        raise RefusedError(LIMIT_EXCEEDED(f"The front matter is over {limits.FRONT_MATTER_BYTES:,} bytes."))
    try:
        events = yaml.parse(match[1], _PARSER)
        front_matter = _read_value(
            next(each for each in events if isinstance(each, yaml.NodeEvent)), events, 0
        )
        if any(isinstance(each, yaml.NodeEvent) for each in events):
            raise RefusedError(FRONT_MATTER("The front matter holds a second YAML document."))
    except yaml.YAMLError as error:
        finding = FRONT_MATTER("The front matter is not valid YAML.")
        raise RefusedError(_at_mark(finding, getattr(error, "problem_mark", None))) from None
    if findings := check_shape("skill", front_matter):
        raise RefusedError(*(_at_key(finding, match[1]) for finding in findings))
    return Skill(front_matter["name"], front_matter, match[1], text[match.end() :])


def _read_value(event: Any, events: Iterator[Any], depth: int) -> Any:
    """Build plain data from YAML events: scalars stay text, and no tag is ever constructed."""
    if isinstance(event, yaml.ScalarEvent) and not re.search("[\ud800-\udfff]", event.value):
        return event.value
    if depth > 10 or not isinstance(event, yaml.CollectionStartEvent):
        message = "The front matter uses an alias, deep nesting or half of a character."
        raise RefusedError(_at_mark(FRONT_MATTER(message), event.start_mark))
    items = []
    while not isinstance(child := next(events), yaml.CollectionEndEvent):
        items.append(_read_value(child, events, depth + 1))
    if isinstance(event, yaml.SequenceStartEvent):
        return items
    names = items[::2]
    if not all(isinstance(name, str) for name in names) or len(set(names)) != len(names):
        raise RefusedError(_at_mark(FRONT_MATTER("A key is repeated, or is not text."), event.start_mark))
    return dict(zip(names, items[1::2], strict=True))


def _at_key(finding: Finding, source: str) -> Finding:
    key = re.search(rf"(?m)^{re.escape(str(finding.path[0]))}\s*:", source) if finding.path else None
    return finding._replace(line=source.count("\n", 0, key.start() if key else 0) + 1, column=1)


def _at_mark(finding: Finding, mark: Any) -> Finding:
    return finding._replace(line=mark.line + 1, column=mark.column + 1) if mark else finding
