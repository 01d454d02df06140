"""List the files of an author's folder, and say which are left out and why."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from acx.core import limits
from acx.core.findings import LIMIT_EXCEEDED, RefusedError
from acx.files import read_file

CACHE = re.compile(
    r"__pycache__|node_modules|\.venv|\.tox|\.(?:mypy|pytest|ruff)_cache|\.ipynb_checkpoints"
    r"|.*\.py[co]|\.DS_Store|\._.*|__MACOSX|Thumbs\.db|desktop\.ini|\..*\.sw[op]"
)
_VERSION_CONTROL = {".git", ".hg", ".svn", ".jj"}
_SECRETS = re.compile(r"\.env(?:\.(?!example$|sample$|template$).*)?")

Ignores = list[tuple[Path, GitIgnoreSpec]]


class Folder(NamedTuple):
    root: Path
    files: dict[str, Path]
    """Where each file really is, by its path in the folder."""
    left_out: dict[str, str]
    """The reason for each. A folder's path ends in a slash."""


def list_folder(root: Path, excluded: Sequence[str]) -> Folder:
    """`excluded` holds patterns in the form of a .gitignore file's lines."""
    walk = _Walk(root.resolve(strict=True), GitIgnoreSpec.from_lines(excluded))
    walk.run()
    return Folder(root, dict(sorted(walk.files.items())), walk.left_out)


class _Walk:
    def __init__(self, root: Path, excluded: GitIgnoreSpec) -> None:
        self.root, self.excluded = root, excluded
        self.files: dict[str, Path] = {}
        self.left_out: dict[str, str] = {}
        self.links: dict[str, Path] = {}
        self.repository = next((each for each in (root, *root.parents) if (each / ".git").exists()), root)
        self.tracked: set[str] | None = None

    def run(self) -> None:
        above = [each for each in reversed(self.root.parents) if each.is_relative_to(self.repository)]
        outer = [found for folder in above for found in _ignores_in(folder)]
        # A folder that was named is wanted, even if the repository around it ignores it.
        pending = [("", [] if _is_ignored(self.root, "/", outer) else outer)]
        while pending:
            pending += self._visit(*pending.pop())
            self._check_count()
        # Links to files come first, so that a linked folder brings them along.
        for name in sorted(self.links, key=lambda name: self.links[name].is_dir()):
            self._follow(name, self.links[name])
            self._check_count()

    def _check_count(self) -> None:
        if len(self.files) + len(self.left_out) + len(self.links) > limits.AUTHOR_FOLDER_ENTRIES:
            message = f"The folder has more than {limits.AUTHOR_FOLDER_ENTRIES:,} files."
            raise RefusedError(LIMIT_EXCEEDED(message, remedy="Name the folder of the skills themselves."))

    def _visit(self, folder: str, ignores: Ignores) -> Iterator[tuple[str, Ignores]]:
        ignores = [*ignores, *_ignores_in(self.root / folder)]
        entries = list(os.scandir(self.root / folder))
        if folder and not entries:
            self.left_out[folder] = "an empty folder"
        for entry in entries:
            slash = "/" if entry.is_dir(follow_symlinks=False) else ""
            name = folder + entry.name + slash
            if reason := self._reason_to_leave(entry, name, slash, ignores):
                self.left_out[name] = reason
            elif slash:
                yield name, ignores
            elif entry.is_symlink():
                self.links[name] = Path(os.path.realpath(entry.path))
            else:
                self.files[name] = Path(entry.path)

    def _reason_to_leave(
        self, entry: os.DirEntry[str], name: str, slash: str, ignores: Ignores
    ) -> str | None:
        if entry.name in _VERSION_CONTROL:
            return "version control"
        if CACHE.fullmatch(entry.name):
            return "a cache, or a file manager's or an editor's own file"
        if _SECRETS.fullmatch(entry.name):
            return "a file for secrets"
        if self.excluded.match_file(name):
            return "excluded with --exclude"
        if ignores and _is_ignored(Path(entry.path), slash, ignores) and not self._is_tracked(name):
            return "ignored by a .gitignore"
        if not (slash or entry.is_symlink() or entry.is_file()):
            return "a device, socket or pipe"
        return None

    def _is_tracked(self, name: str) -> bool:
        """Git ignores nothing that it tracks."""
        if self.tracked is None:
            self.tracked = set()
            with suppress(OSError):
                command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z"]
                listed = subprocess.run(command, cwd=self.root, capture_output=True).stdout
                for path in map(Path, os.fsdecode(listed).split("\0")):
                    self.tracked.update([path.as_posix(), *(f"{each.as_posix()}/" for each in path.parents)])
        return name in self.tracked

    def _follow(self, name: str, target: Path) -> None:
        """A link is copied only from files that are kept, so it cannot bring back what was left out."""
        if not target.is_relative_to(self.root):
            self.left_out[name] = "a link that leaves the folder"
            return
        inner = target.relative_to(self.root).as_posix()
        if inner in self.files:
            self.files[name] = self.files[inner]
        elif (self.root / name).is_relative_to(target):
            self.left_out[name] = "a link to itself, or to a folder that holds it"
        elif copies := {
            name + each[len(inner) :]: path
            for each, path in self.files.items()
            if each.startswith(f"{inner}/")
        }:
            self.files |= copies
            for each in self.links:
                if each.startswith(f"{inner}/") and each not in self.files:
                    self.left_out[name + each[len(inner) :]] = "a link inside a linked folder"
        else:
            self.left_out[name] = "a link to something that is missing or left out"


def _ignores_in(folder: Path) -> Ignores:
    file = folder / ".gitignore"
    if not file.is_file():
        return []
    lines = read_file(file, limits.MIB).decode("utf-8-sig", "surrogateescape").splitlines()
    return [(folder, GitIgnoreSpec.from_lines(filter(_is_pattern, lines)))]


def _is_pattern(line: str) -> bool:
    """Git passes over a line that it cannot read, where the library would raise."""
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _is_ignored(path: Path, slash: str, ignores: Ignores) -> bool:
    """The nearest .gitignore that speaks of a path decides."""
    answers = (
        spec.check_file(path.relative_to(folder).as_posix() + slash).include for folder, spec in ignores[::-1]
    )
    return next((answer for answer in answers if answer is not None), False)
