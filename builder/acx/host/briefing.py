"""Choose the skills and the context that a task is given, within its budget."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from acx.core.canonical import digest_of
from acx.core.cartridge.package import Package
from acx.core.findings import JsonObject
from acx.core.runs.record import Result
from acx.evidence.context import Candidate, select_context
from acx.host.redaction import Redactor
from acx.host.sources import Source
from acx.host.workspace import is_shareable, texts_of

# In every document's title and in the query, since a task asked for all of them. Other words rank them.
_WANTED = "context"


class Brief(NamedTuple):
    skills: list[JsonObject]
    context: list[JsonObject]
    """A document that does not fit is listed without its `text`."""
    reserve: list[JsonObject]

    @property
    def digests(self) -> JsonObject:
        """For the record, which holds the artifacts already."""
        given = [*self.skills, *(each for each in self.context if each["kind"] != "artifact")]
        return {each["name"]: digest_of(each["text"].encode()) for each in given if "text" in each}


class Briefing:
    def __init__(
        self,
        workflow: JsonObject,
        team: Mapping[str, Package],
        sources: Mapping[str, Source],
        redactor: Redactor,
    ) -> None:
        self._items = {item["id"]: item for item in workflow.get("rac", ())}
        self._team, self._sources, self._redactor = team, sources, redactor
        self._skills: dict[str, list[JsonObject]] = {}

    def brief(self, task: JsonObject, artifacts: Mapping[tuple[str, str], Result], budget: int) -> Brief:
        """`budget` is in bytes. Raises `RefusedError` if the skills that the task names exceed it."""
        if task["id"] not in self._skills:
            self._skills[task["id"]] = self._choose_skills(task, budget)
        skills = self._skills[task["id"]]
        documents = [*self._required_context(task), *self._earlier_work(artifacts)]
        room = budget - _size(skills)
        if _size(documents) <= room:
            return Brief(skills, documents, [])
        chosen = {each["name"] for each in choose_documents(f"{_WANTED} {_topic(task)}", documents, room)}
        listed = [each if each["name"] in chosen else _without_text(each) for each in documents]
        return Brief(
            skills, listed, [each for each in documents if "text" in each and each["name"] not in chosen]
        )

    def _choose_skills(self, task: JsonObject, budget: int) -> list[JsonObject]:
        package, named = self._team.get(task["agent"]), task.get("requires", {}).get("skills", ())
        if package is None:
            return []
        about = {skill.name: skill.standard["description"] for skill in package.skills}
        candidates = [
            Candidate(
                "skill", skill.name, skill.body, f"{skill.name} {about[skill.name]}", skill.name in named
            )
            for skill in package.skills
        ]
        chosen = select_context(_topic(task), candidates, budget).selected
        return [{"name": each.path, "description": about[each.path], "text": each.text} for each, _ in chosen]

    def _required_context(self, task: JsonObject) -> Iterator[JsonObject]:
        for name in task.get("requires", {}).get("rac", ()):
            if name in self._sources:
                about = {member: self._items[name][member] for member in ("id", "kind", "description")}
                texts = self._sources[name]()
                yield from (
                    about | {"name": f"{name}:{path}"} | self._text(text) for path, text in texts.items()
                )
                yield from [] if texts else [about | {"name": name}]

    def _earlier_work(self, artifacts: Mapping[tuple[str, str], Result]) -> Iterator[JsonObject]:
        for (node, name), result in artifacts.items():
            artifact = result.report["artifacts"][name]
            about = {
                "id": name,
                "kind": "artifact",
                "description": f"Made by {node}.",
                "name": f"{node}/{name}",
            }
            if isinstance(artifact, str):
                yield about | {"text": artifact}
            else:
                texts = texts_of([Path(artifact["path"])]) if is_shareable(Path(), artifact["path"]) else {}
                yield about | {"path": artifact["path"]} | self._text(next(iter(texts.values()), None))

    def _text(self, text: str | None) -> JsonObject:
        return {} if text is None else {"text": self._redactor.text(text)}


def choose_documents(query: str, documents: list[JsonObject], budget: int) -> list[JsonObject]:
    by_name = {each["name"]: each for each in documents if "text" in each}
    candidates = [
        Candidate("document", name, each["text"], f"{_WANTED} {name} {each['description']}")
        for name, each in by_name.items()
    ]
    return [by_name[each.path] for each, _ in select_context(query, candidates, budget).selected]


def _topic(task: JsonObject) -> str:
    return " ".join([task["id"], task.get("action", ""), *task.get("requires", {}).get("capabilities", ())])


def _size(documents: list[JsonObject]) -> int:
    return sum(len(each.get("text", "").encode()) for each in documents)


def _without_text(document: JsonObject) -> JsonObject:
    return {name: value for name, value in document.items() if name != "text"}
