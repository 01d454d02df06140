"""Fixtures for a real browser. A conftest imports them."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

AXE = Path(__file__).parents[1] / "browser/node_modules/axe-core/axe.min.js"
OWN_ORIGINS = ("http://127.0.0.1:", "blob:http://127.0.0.1:")
MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"


def lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        names = (
            "chromium",
            "chromium-browser",
            "google-chrome",
            "google-chrome-stable",
            MAC_CHROME,
            playwright.chromium.executable_path,
        )
        if not (found := next(filter(None, map(shutil.which, names)), None)):
            lacking("No Chromium or Chrome was found. Install one, or run `playwright install chromium`.")
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def page(browser, request):
    """A page that fails its test on a console error, a policy violation, a dialog or a foreign request."""
    # Set up first, the site is served until the page has closed.
    if "site" in request.fixturenames:
        request.getfixturevalue("site")
    context, problems = browser.new_context(permissions=["clipboard-read", "clipboard-write"]), []
    page = context.new_page()
    page.set_default_timeout(20_000)
    page.problems = problems
    page.on("console", lambda message: message.type in {"error", "warning"} and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(OWN_ORIGINS) or problems.append(request.url))
    yield page
    context.close()
    assert problems == [], problems


@pytest.fixture
def axe(page):
    """Returns the page's serious and critical accessibility violations."""
    if not AXE.exists():
        lacking("axe-core is not installed. Run `npm ci --prefix tests/browser`.")
    source = AXE.read_text("utf-8")

    def run():
        if not page.evaluate("'axe' in window"):
            page.evaluate(source)
        violations = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        return [
            (each["id"], each["nodes"][0]["html"])
            for each in violations
            if each["impact"] in {"serious", "critical"}
        ]

    return run
