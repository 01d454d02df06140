from playwright.sync_api import expect

from support.cartridges import cartridge
from support.documents import PUBLISHER
from support.levels import INDEX, STATUS_PATH, accept, credential, hold, status_list
from support.registries import write
from support.sites import OUT, page_paths
from support.studio import codes_in, give, press


def test_the_browser_resolves_a_level_itself_and_sees_a_revocation_that_the_page_lacks(
    acx, registry, site, page
):
    hold(accept(registry), credential())
    acx("build")
    page.goto(f"{site}studio/")
    expect(give(page, "a.acx", cartridge()).locator("[data-level=verified]")).to_contain_text(
        "16 (senior), proven"
    )
    expect(give(page, "b.acx", cartridge(meta={"artifact_version": "2.0.0"}))).not_to_contain_text("proven:")
    page.goto(site + page_paths(OUT)[f"agent:{PUBLISHER}/baker@1.0.0"])
    write(OUT / "data" / STATUS_PATH, status_list(INDEX))
    press(page, "Verify in this browser")
    level = page.locator("#verification [data-level]")
    expect(level).to_have_attribute("data-level", "revoked")
    assert codes_in(level) == ["level-revoked"]
