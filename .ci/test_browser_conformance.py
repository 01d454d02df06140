"""Each conformance case on a file gets the same answer from Studio's page as from the command line."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from playwright.sync_api import expect

from support.browsers import browser, page
from support.editing import NO_KEYS
from support.registries import write
from support.sites import serving
from support.studio import codes_in, give, press

__all__ = ["browser", "page"]

FOLDER = Path(os.environ["ACX_SHARED"], "conformance")
CASES = json.loads((FOLDER / "cases.json").read_bytes())


def acx(*arguments):
    command = [sys.executable, "-m", "acx", *arguments, "--json"]
    return json.loads(subprocess.run(command, cwd=FOLDER, stdout=subprocess.PIPE).stdout)


def command_of(case):
    """Studio's verdict on a cartridge includes what `spec` checks."""
    return ["verify", *case["args"][1:]] if case["args"][0] == "spec" else case["args"]


def codes_of(result):
    return sorted({finding["code"] for finding in result.get("findings", ())})


def check_verdict(verdict, case, expected):
    expect(verdict).to_have_attribute("data-verdict", expected["verification"]["trust"])
    assert verdict.get_attribute("data-verdict") == case.get("trust", expected["verification"]["trust"])
    assert (
        (verdict.get_attribute("data-accepted") == "true") == expected["ok"] == (case["expect"] == "accept")
    )
    assert codes_in(verdict) == codes_of(expected)


def check_draft(page, verdict, case, expected):
    """Opens the file as it is. One that the editor will not open is judged on the start page."""
    if "digest" in expected and verdict.get_attribute("data-accepted") == "true":
        assert page.locator("dt:text-is('digest') + dd").inner_text() == expected["digest"]
        return
    if not page.get_by_role("button", name="Edit it as a draft").count():
        assert (codes_in(verdict), case["expect"]) == (codes_of(expected), "reject")
        return
    press(page, "Edit it as a draft")
    press(page, "Replace it")
    page.locator("#profile").select_option("publishable" if "--publish" in case["args"] else "draft")
    page.locator("#workbench:not([aria-busy=true])").wait_for()
    if "digest" in expected:
        assert page.locator("#digest").inner_text() == expected["digest"]
        assert case.get("stdout_has", "") in expected["digest"]
    else:
        assert codes_in(page.locator("#findings")) == codes_of(expected)
        assert (page.locator("#summary .error").count() == 0) == (case["expect"] == "accept")


def test_studio_agrees_with_the_command_line(page, tmp_path):
    (tmp_path / "registry").mkdir()
    assert acx("build", "--registry", tmp_path / "registry", "--out", tmp_path / "site")["ok"]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda case: acx(*command_of(case)), CASES))
    failures = {}
    with serving(tmp_path / "site") as site:
        page.goto(f"{site}studio/")
        press(page, "Blank workflow")
        for number, (case, expected) in enumerate(zip(CASES, results, strict=True)):
            file, *trust = (FOLDER / each for each in case["args"] if "/" in each)
            write(tmp_path / "site/data/trust-registry.json", trust[0].read_bytes() if trust else NO_KEYS)
            verdict = give(page, f"{number}-{file.name}", file.read_bytes())
            verdict.wait_for()
            try:
                if "verification" in expected:
                    check_verdict(verdict, case, expected)
                else:
                    check_draft(page, verdict, case, expected)
            except AssertionError as error:
                failures[case["name"]] = str(error)
    assert CASES
    assert failures == {}
