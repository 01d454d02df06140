"""Zip archives of Python code for the browser: the same bytes every time, and compiled where possible."""

import io
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from acx.core.credentials import redact
from acx.core.findings import RefusedError, Rule

STUDIO_UNAVAILABLE = Rule(
    "studio-unavailable",
    "The first build needs npm, and access to npm's and pip's registries. Or build with --no-studio.",
)

# Bytecode is good only for the version of Python that made it.
HAS_BYTECODE = sys.version_info[:2] == (3, 14)
_TOOL_SECONDS = 600

Files = dict[str, bytes]


def zipped(files: Mapping[str, bytes], compression: int = zipfile.ZIP_DEFLATED) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, files[name], compression, 9)
    return buffer.getvalue()


def unzipped(path: Path) -> Files:
    with zipfile.ZipFile(path) as archive:
        return {entry.filename: archive.read(entry) for entry in archive.infolist() if not entry.is_dir()}


def python_archive(files: Files) -> bytes:
    if not HAS_BYTECODE:
        return zipped(files)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "code.zip")
        path.write_bytes(zipped(files, zipfile.ZIP_STORED))
        # Without docstrings, and stamped with a hash of the source instead of the time.
        command = [sys.executable, "-P", "-OO", "-m", "pyodide_cli", "py-compile", "--silent", path.name]
        run_tool("pyodide-build", command, folder, SOURCE_DATE_EPOCH="315532800", PYTHONHASHSEED="0")
        return zipped(unzipped(path))


def run_tool(name: str, command: list[str], folder: str, **environment: str) -> None:
    try:
        result = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=_TOOL_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RefusedError(STUDIO_UNAVAILABLE(f"Studio needs {name}, which did not run: {error}.")) from None
    if result.returncode:
        lines = [line for line in result.stdout.splitlines() if "error" in line.lower()] or [
            result.stdout[-300:]
        ]
        # A mirror's address can hold a password.
        cause = redact(" ".join(" ".join(lines[:3]).split()))
        raise RefusedError(STUDIO_UNAVAILABLE(f"Studio needs {name}, which failed: {cause}"))
