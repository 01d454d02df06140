"""Where each agent host reads its skills."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from acx.cartridge.swap import settle
from acx.files import lock_for

_SKILLS = {
    "claude": "~/.claude/skills",
    "codex": "~/.codex/skills",
    "cursor": "~/.cursor/skills",
    "generic": ".acx/skills",
}


def add_skills_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host", choices=_SKILLS, default="claude", help="claude (the default), codex, cursor or generic"
    )
    parser.add_argument(
        "--skills-dir", metavar="DIR", type=_folder, help="the skills folder, instead of the host's"
    )


def _folder(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("expected a folder; write . for this one")
    return Path(text)


@contextmanager
def skills_folder(options: argparse.Namespace) -> Iterator[Path]:
    """Locked, and with any change that a killed command left half made brought to its end."""
    folder = Path(options.skills_dir or _SKILLS[options.host]).expanduser()
    with lock_for(folder):
        settle(folder)
        yield folder
