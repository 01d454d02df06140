"""Run what the manual shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

from support.registries import PROJECT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (PROJECT / "docs" / page).read_text("utf-8"), re.DOTALL)


def run_block(page, folder):
    """Returns what the page's first shell block prints."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["sh", "-ec", blocks(page, "sh")[0]]
    return subprocess.check_output(command, cwd=folder, env=environment, encoding="utf-8")
