"""Our own registry, with a cartridge added, served under a subpath."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from acx.cli.main import main
from support.cartridges import ADD_CREDENTIAL, SKILL, cartridge
from support.documents import PUBLISHER, workflow
from support.flows import random_workflow
from support.registries import CARTRIDGE_PATH, PROJECT, publish, write
from support.sites import BASE, page_paths, serving

TEXT = (
    b"---\nname: knead\ndescription: Kneads.\n---\n# Knead\n```python\nif 1: 'a'  # b\n```\n| a |\n|-|\n| "
    + b"x" * 200
)
REVIEWED = "workflow:org.example.engineering/reviewed-change@"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browsing")
    registry = shutil.copytree(PROJECT / "registry", folder / "registry")
    write(
        registry / CARTRIDGE_PATH,
        cartridge(files={SKILL: TEXT, "rom/run.sh": b"echo\n" * 10_000}, then=ADD_CREDENTIAL),
    )
    write(registry / CARTRIDGE_PATH.replace("1.0.0", "1.1.0"), cartridge(meta={"artifact_version": "1.1.0"}))
    publish(registry, random_workflow(15, 5))
    publish(registry, workflow({"version": "1.0.0+a"}), publisher=f"{PUBLISHER}/rye")
    with serving(folder / "site") as url:
        assert (
            main(["build", "--registry", str(registry), "--out", str(folder / "site"), "--site-url", url])
            == 0
        )
        yield url, page_paths(folder / "site")


def test_search_filter_open_follow_lineage_download_and_go_back(page, site, acx):
    url, _ = site
    results = page.locator("#found h3 a")
    page.goto(url)
    page.get_by_role("searchbox").fill("security review")
    expect(results.first).to_have_text("Security-reviewed change")
    page.get_by_label("Kind").select_option("workflow")
    page.get_by_label("Tag").select_option("code-review")
    expect(page).to_have_url(f"{url}?q=security+review&kind=workflow&tag=code-review")
    expect(results).to_have_text(["Security-reviewed change"])
    results.click()
    page.locator("#parents a").click()
    expect(page.locator("h1")).to_have_text("Reviewed change 2.0.0")
    expect(page.locator("#remixes")).to_contain_text("security-reviewed-change")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    download.value.save_as(download.value.suggested_filename)
    page.get_by_role("button", name="Copy").last.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert acx(*shlex.split(page.evaluate("navigator.clipboard.readText()"))[1:]).code == 0
    page.go_back()
    page.go_back()
    expect(results).to_have_text(["Security-reviewed change"])
    expect(page.get_by_role("searchbox")).to_have_value("security review")
    page.go_back()
    expect(page.get_by_label("Tag")).to_have_value("")


@pytest.mark.parametrize("has_address", [True, False])
def test_the_printed_commands_download_and_verify(page, site, acx, has_address):
    acx("build", "--registry", PROJECT / "registry")
    with serving(Path("dist/exchange")) as unaddressed:
        page.goto((site[0] if has_address else unaddressed) + site[1][REVIEWED + "2.0.0"])
        download, verify = page.locator(".command code").all_inner_texts()
        subprocess.run(
            download, shell=True, check=True, env={"PATH": os.environ["PATH"]}, capture_output=True
        )
    assert acx(*shlex.split(verify)[1:]).code == 0


@pytest.mark.parametrize(
    "key", [REVIEWED + "1.0.0", "template:code-reviewer", f"workflow:{PUBLISHER}/rye/bake-bread@1.0.0+a"]
)
def test_reference_links_resolve(page, site, key):
    url, pages = site
    page.goto(f"{url}index.html#artifact={quote(key, safe='')}")
    expect(page).to_have_url(url + pages[key])


def test_the_404_page_works_at_any_depth(page, site):
    assert page.goto(f"{site[0]}no/such/page").status == 404
    assert page.problems.pop().endswith("404 (Not Found)")
    expect(page.locator(".masthead")).to_have_css("border-bottom-width", "1px")
    page.get_by_role("link", name="Go to the home page").click()
    assert page.url.endswith(BASE)


def test_pages_and_lists_work_without_javascript(browser, site):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(site[0])
        page.get_by_role("link", name="Incident response").click()
        expect(page.locator("svg.diagram")).to_be_visible()
        expect(page.locator(".command").first).to_contain_text(site[0])


PAGE_TYPES = [
    "",
    "?q=review",
    "all/",
    "tags/",
    f"publishers/{PUBLISHER}/",
    "workflows/org.example.engineering/reviewed-change/",
    f"cartridges/{PUBLISHER}/baker/",
    "404.html",
    REVIEWED + "1.0.0",
    f"workflow:{PUBLISHER}/flow-15@1.0.0",
    "agent-graph:org.example.engineering/delivery-team@1.0.0",
    f"agent:{PUBLISHER}/baker@1.0.0",
    "template:code-reviewer",
]


@pytest.mark.parametrize("name", PAGE_TYPES)
def test_each_page_type_is_accessible_and_fits_a_phone(page, site, axe, name):
    url, pages = site
    page.goto(url + pages.get(name, name))
    if "?" in name:
        expect(page.locator("#found .card").first).to_be_visible()
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for width, scheme in ((1280, "light"), (390, "dark")):
        page.set_viewport_size({"width": width, "height": 844})
        page.emulate_media(color_scheme=scheme)
        assert axe() == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if not name:
            expect(page.locator(".card").first).to_be_in_viewport(ratio=1)
    assert page.evaluate(TEXT_OUTSIDE_ITS_BOX) == []


TEXT_OUTSIDE_ITS_BOX = """[...document.querySelectorAll('.diagram text')]
    .filter(text => text.getBBox().width > text.parentNode.firstChild.getBBox().width)
    .map(text => text.textContent)"""
