"""Run git. Paths are never patterns, objects are never replaced, and the index is left alone."""

import os
import subprocess
from pathlib import Path

from acx.core.findings import RefusedError, Rule
from acx.processes import inherited_environment

GIT_FAILED = Rule(
    "git-failed", "Run this in the registry's repository, with both commits and their history fetched."
)

_SETTINGS = {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0"}


def git_environment() -> dict[str, str]:
    return inherited_environment() | _SETTINGS


def git(*arguments: str, cwd: Path | None = None, seconds: float | None = None) -> bytes:
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    try:
        result = subprocess.run(command, cwd=cwd, env=git_environment(), capture_output=True, timeout=seconds)
    except OSError as error:
        raise RefusedError(GIT_FAILED(f"git did not run: {error.strerror}.")) from None
    if result.returncode:
        said = result.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise RefusedError(GIT_FAILED(f"git {arguments[0]} failed{': ' + said if said else ''}."))
    return result.stdout


def ask_git(folder: Path, *arguments: str) -> str | None:
    """What it prints, or None if it has no answer, as where there is no git or no repository."""
    try:
        return os.fsdecode(git(*arguments, cwd=folder, seconds=60)).removesuffix("\n")
    except (RefusedError, subprocess.TimeoutExpired):
        return None


def would_be_added(path: Path) -> bool:
    """Whether `git add` would take a file that is written there."""
    path = Path(os.path.realpath(path))
    folder = next((each for each in path.parents if each.is_dir()), path)
    return (
        ask_git(folder, "rev-parse", "--is-inside-work-tree") == "true"
        # This command takes no patterns, and refuses the setting.
        and ask_git(folder, "--no-literal-pathspecs", "check-ignore", str(path)) is None
    )
