"""Measure what a visitor downloads from a built site, gzipped, in a real browser.

    .venv/bin/python benchmarks/site_weight.py SITE [QUERY...]

Each query goes into a fresh home page twice: all at once, and so slowly that every letter gets results.
"""

import gzip
import json
import shutil
import statistics
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

from playwright.sync_api import Browser, Route, sync_playwright

ORIGIN = "http://localhost"


def gzipped(file: Path) -> int:
    return len(gzip.compress(file.read_bytes(), 6))


def visit(browser: Browser, site: Path, path: str, query: str = "", *, slowly: bool = False) -> int:
    loaded: set[Path] = set()

    def serve(route: Route) -> None:
        file = site / unquote(urlsplit(route.request.url).path).lstrip("/")
        loaded.add(file := file / "index.html" if file.is_dir() else file)
        route.fulfill(path=file)

    with browser.new_page() as page:
        page.route("**/*", serve)
        page.goto(f"{ORIGIN}/{path}")
        if query:
            page.get_by_role("searchbox").press_sequentially(query, delay=300 if slowly else 0)
            page.wait_for_timeout(1000)
            page.locator("#found .card").first.wait_for()
    return sum(map(gzipped, loaded))


def main(site: Path, queries: list[str]) -> None:
    manifest = json.loads((site / "manifest.json").read_bytes())
    total = sum(file["bytes"] for file in manifest["files"]) + (site / "manifest.json").stat().st_size
    files = len(manifest["files"]) + 1
    print(f"site: {manifest['artifactCount']:,} versions, {files:,} files, {total / 1e6:.0f} MB")
    pages = sorted(
        (gzipped(site / each["detailPath"] / "index.html"), each["detailPath"])
        for each in manifest["artifacts"]
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, (_, path) in (("median", statistics.median_low(pages)), ("largest", pages[-1])):
            print(f"{name} version page with its assets: {visit(browser, site, path) / 1e3:.0f} KB")
        for query in queries:
            sizes = (visit(browser, site, "", query, slowly=slowly) / 1e3 for slowly in (False, True))
            print("landing to results for {!r}: {:.0f} KB at once, {:.0f} KB slowly".format(query, *sizes))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["security review"])
