"""Shipping Studio: the bundle, its cache, and a site without it."""

import gzip
import io
import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from support.registries import PROJECT, tree, write
from support.sites import OUT


@pytest.fixture
def cache(acx, registry, tmp_path, monkeypatch):
    """A filled cache that the test may spoil."""
    assert acx("build").code == 0
    copy = shutil.copytree(os.environ["ACX_CACHE_DIR"], tmp_path / "cache")
    monkeypatch.setenv("ACX_CACHE_DIR", str(copy))
    return copy / "studio"


def test_the_bundle_is_within_its_budget_and_holds_our_code_unchanged(acx, registry):
    acx("build")
    files = tree(OUT / "studio")
    assert sum(len(gzip.compress(data, 6)) for data in files.values()) < 7_000_000
    with zipfile.ZipFile(
        io.BytesIO(next(data for name, data in files.items() if name.endswith("acx.zip")))
    ) as code:
        if sys.version_info[:2] == (3, 14):
            assert "acx/core/verify.pyc" in code.namelist()
        else:
            assert code.read("acx/core/verify.py") == (PROJECT / "builder/acx/core/verify.py").read_bytes()


def test_later_builds_need_no_tool_and_a_damaged_entry_is_made_again(acx, cache, monkeypatch):
    monkeypatch.setenv("PATH", "")
    for entry in cache.glob("code-*"):
        data = entry.read_bytes()
        entry.write_bytes(data[:500] + b"damage" + data[506:])
    assert acx("build", "--out", "again").code == 0
    assert tree(Path("again")) == tree(OUT)


@pytest.mark.parametrize(
    ("npm", "cause"),
    [
        (None, "npm, which is not installed"),
        ("echo npm error ECONNREFUSED https://me:hunter2@mirror/; exit 1", "ECONNREFUSED"),
    ],
)
def test_a_build_that_cannot_get_the_runtime_says_why_and_changes_nothing(
    acx, cache, tmp_path, monkeypatch, npm, cause
):
    before = tree(OUT)
    shutil.rmtree(cache)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    if npm:
        write(tmp_path / "bin/npm", f"#!/bin/sh\n{npm}\n").chmod(0o755)
    result = acx("build")
    assert (result.code, tree(OUT)) == (1, before)
    assert cause in result.err
    assert "[studio-unavailable]" in result.err
    assert "--no-studio" in result.err
    assert "hunter2" not in result.err
    assert acx("build", "--no-studio").code == 0


def test_a_site_without_studio_has_no_trace_of_it(acx, registry):
    acx("build")
    acx("build", "--no-studio")
    assert not (OUT / "studio").exists()
    assert acx("audit", OUT, "--json").codes == []
    for page in OUT.rglob("*.html"):
        assert not any(word in page.read_text("utf-8").lower() for word in ("studio", "wasm", "this browser"))
