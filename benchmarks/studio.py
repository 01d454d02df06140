"""Measure Studio on a built site, in a real browser, on loopback.

    .venv/bin/python benchmarks/studio.py SITE FILE...

For each artifact: the time from navigation to its verdict in a fresh browser profile and, for a
workflow or graph, from a rename in a form to the frame that shows the new findings and diagram.
"""

import gzip
import shutil
import sys
import threading
from pathlib import Path
from statistics import median, quantiles

from playwright.sync_api import Browser, Page, sync_playwright

from acx.site.preview import Preview

COLD_RUNS = 7
EDITS = 40
VERDICT_TIME = """new MutationObserver(() => {
    if (document.querySelector("[data-verdict]")) window.verdictAt ??= performance.now();
}).observe(document, { childList: true, subtree: true })"""
# Renames the first box, so that every edit redraws the diagram.
EDIT_TIME = """async (number) => {
    const input = document.querySelector("#inspector input.name");
    const [canvas, workbench] = ["#canvas", "#workbench"].map((each) => document.querySelector(each));
    const [before, start] = [canvas.firstChild, performance.now()];
    input.value = `renamed-${number}`;
    for (const name of ["input", "change"]) input.dispatchEvent(new Event(name));
    await new Promise((done, fail) => {
        setTimeout(() => fail(new Error("the edit was not made")), 30000);
        const observer = new MutationObserver(() => workbench.ariaBusy === "false" && done());
        observer.observe(workbench, { attributes: true });
    });
    if (canvas.firstChild === before && canvas.querySelector("svg")) throw new Error("nothing was redrawn");
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
}"""


def verified(browser: Browser, address: str, file: Path) -> Page:
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.set_default_timeout(120_000)
    page.add_init_script(VERDICT_TIME)
    page.goto(address)
    page.set_input_files("#file", file)
    page.locator("[data-accepted=true]").wait_for()
    return page


def measure(browser: Browser, address: str, file: Path) -> None:
    cold = []
    for _ in range(COLD_RUNS):
        with verified(browser, address, file) as page:
            cold.append(page.evaluate("verdictAt") / 1000)
    print(f"{file.name}, {file.stat().st_size / 1000:,.0f} KB")
    print(f"  cold first verdict: median {median(cold):.2f} s, from {min(cold):.2f} to {max(cold):.2f}")
    if file.suffix == ".json":
        with verified(browser, address, file) as page:
            page.get_by_role("button", name="Remix").click()
            page.select_option("#outline", index=1)
            page.locator("#inspector input.name").wait_for()
            edits = [page.evaluate(EDIT_TIME, number) for number in range(EDITS)]
        slow = quantiles(edits, n=20)[-1]
        print(f"  edit to findings and diagram: median {median(edits):.0f} ms, 95% {slow:.0f} ms")


def main(site: Path, files: list[Path]) -> None:
    shipped = [path.read_bytes() for path in (site / "studio").rglob("*") if path.is_file()]
    size = sum(len(gzip.compress(data, 6)) for data in shipped)
    print(f"studio/: {sum(map(len, shipped)) / 1e6:.2f} MB, {size / 1e6:.2f} MB gzipped")
    with Preview(site, 0) as server, sync_playwright() as playwright:
        server.is_live = False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for file in files:
            measure(browser, f"{server.url}studio/", file)
        server.shutdown()


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
