import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from support.documents import signed, workflow
from support.sites import OUT
from support.studio import draft_text, field, give, open_draft, press


@pytest.mark.parametrize(
    ("lost", "cause"),
    [("pyodide.asm.wasm", "pyodide.asm.wasm could not be downloaded"), ("layout.js", "is missing")],
)
def test_without_its_runtime_studio_says_why_keeps_the_draft_and_recovers(page, site, lost, cause):
    file = next(OUT.rglob(lost))
    hidden = file.rename(file.with_suffix(".hidden"))
    page.goto(f"{site}studio/")
    press(page, "Two opinions")
    expect(page.get_by_role("alert")).to_contain_text(cause)
    expect(page.locator(".cm-content")).to_contain_text("two-opinions")
    press(page, "Export")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.path().read_text() == draft_text(page)
    press(page, "Close")

    hidden.rename(file)
    press(page, "Try again")
    expect(page.locator('[data-node="weigh"]')).to_be_visible()
    page.problems[:] = [each for each in page.problems if "404" not in each and lost not in each]


def test_the_draft_and_the_progress_show_while_the_runtime_loads(page, site):
    held = []
    page.context.route("**/python_stdlib.zip", lambda route: held.append(route))
    page.goto(f"{site}studio/")
    press(page, "Two opinions")
    expect(page.locator(".cm-content")).to_contain_text("two-opinions")
    expect(page.locator("#runtime progress[value^='0.']")).to_be_visible()
    held[0].continue_()
    expect(page.locator('[data-node="weigh"]')).to_be_visible()
    expect(page.locator("progress")).to_have_count(0)


def test_a_dead_worker_is_replaced_and_no_edit_is_lost(studio):
    open_draft(studio, workflow())
    # The debugger's own call may evaluate text, so the attempt waits for a timer.
    attempt = "new Promise(go => setTimeout(go)).then(() => eval('1')).catch(error => error.message)"
    assert "unsafe-eval" in studio.workers[0].evaluate(attempt)
    studio.problems.clear()
    studio.workers[0].evaluate("setTimeout(close)")
    field(studio, "/name").fill("Typed meanwhile")
    expect(studio.locator("#message")).to_contain_text("The verifier stopped")
    expect(studio.locator("#name")).to_have_text("Typed meanwhile")


def test_a_browser_that_cannot_check_a_signature_gives_no_verdict_and_still_edits(studio):
    give(studio, "draft.cal.json", workflow()).wait_for()
    [worker] = studio.workers
    for lack, says in (
        (
            "crypto.subtle.importKey = () => Promise.reject(new DOMException('', 'NotSupportedError'))",
            "cannot check Ed25519",
        ),
        ("Object.defineProperty(crypto, 'subtle', { value: undefined })", "only on https pages"),
    ):
        worker.evaluate(f"() => {{ {lack} }}")
        give(studio, "signed.cal.json", signed(workflow()))
        expect(studio.locator("#report")).to_contain_text(says)
        expect(studio.locator("[data-verdict]")).to_have_count(0)
    open_draft(studio, workflow())
    assert studio.workers == [worker]


def test_builder_serves_studio_without_a_registry(page, tmp_path):
    command = [sys.executable, "-m", "acx", "builder", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as server:
        try:
            root = server.stdout.readline().split()[-1].removesuffix("studio/")
            page.goto(root)
            expect(give(page, "a.json", signed(workflow()))).to_have_attribute("data-verdict", "portable")
            for address in page.locator("[href]").evaluate_all("all => all.map(each => each.href)"):
                assert page.request.get(address).ok, address
            with pytest.raises(HTTPError, match="405"):
                urlopen(root, b"")
        finally:
            server.terminate()
    assert (server.returncode, list(tmp_path.iterdir())) == (0, [])


def test_when_the_verifier_stays_down_no_old_verdict_is_shown(studio):
    open_draft(studio, workflow())
    next(OUT.rglob("*.wasm")).unlink()
    studio.workers[0].evaluate("setTimeout(close)")
    expect(studio.get_by_role("alert")).to_contain_text("could not start")
    expect(studio.locator("#summary")).to_have_text("not checked yet")
    studio.locator(".cm-line").first.click()
    studio.keyboard.type("oops")
    studio.keyboard.press("Control+z")
    assert "oops" not in draft_text(studio)
    press(studio, "Export")
    expect(studio.locator("dialog")).to_contain_text("has not been checked")
    studio.problems[:] = [each for each in studio.problems if "404" not in each and "wasm" not in each]
