import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from support.documents import reference, signed, workflow
from support.registries import ledger, write

PATIENCE = 30_000


def test_the_preview_rebuilds_reloads_and_shows_findings(acx, registry, page):
    command = [sys.executable, "-m", "acx", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(server.stdout.readline().split()[-1])
            page.get_by_role("link", name="Bake bread").click()
            status = write(registry / "status.json", "{\n<b>")
            expect(page.get_by_role("alert")).to_contain_text("status.json:2:1: error", timeout=PATIENCE)
            expect(page.locator("h1")).to_contain_text("Bake bread")
            write(status, ledger({"artifact": reference(signed(workflow())), "status": "withdrawn"}))
            expect(page.locator(".notice")).to_contain_text("is withdrawn", timeout=PATIENCE)
            expect(page.get_by_role("alert")).to_have_count(0)
            write(Path("acx.toml"), 'title = "Ours"\ntemplates = "mine"')
            expect(page.get_by_role("alert")).to_contain_text("acx.toml:2", timeout=PATIENCE)
            write(Path("mine/card.html"), "")
            expect(page.locator(".brand")).to_have_text("Ours", timeout=PATIENCE)
            write(Path("mine/content/workflow.html"), "Overridden")
            expect(page.locator(".content")).to_have_text("Overridden", timeout=PATIENCE)
        finally:
            page.close()
            server.terminate()
    assert server.returncode == 0
    assert not Path("dist").exists()
