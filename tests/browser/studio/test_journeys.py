"""From a published page to a published remix."""

import json
import os
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from support.documents import PUBLISHER, reference, signed, workflow
from support.registries import publish
from support.sites import OUT, page_paths
from support.studio import draft_of, field, press

AUTHOR = "org.example.mill"


def verify_and_remix(page, address):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    assert not any("studio/" in each for each in requests)
    press(page, "Verify in this browser")
    expect(page.locator("[data-verdict]")).to_have_attribute("data-verdict", "portable")
    page.get_by_role("link", name="Remix in Studio").click()
    field(page, "/authors/0/name").fill("The mill")
    expect(page.locator("#summary")).to_have_text("ready to sign")


def export_and_publish(page, acx):
    """Runs the commands that the dialog shows, and returns the digest that Studio showed."""
    press(page, "Export")
    page.get_by_label("Your publisher name").fill(AUTHOR)
    expect(page.locator("dialog pre")).to_contain_text(f"--publisher {AUTHOR}")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    download.value.save_as(download.value.suggested_filename)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", page.locator("dialog pre").inner_text()], env=environment, check=True)
    assert acx("build").code == 0
    return page.locator("#digest").inner_text()


def open_remix_from_parent(page, address, digest):
    page.goto(address)
    page.locator("#remixes").get_by_role("link", name=AUTHOR).click()
    expect(page.locator("article")).to_have_attribute("data-digest", digest)


def test_a_workflow_is_remixed_signed_and_listed_under_its_parent(acx, page, site):
    parent = site + page_paths(OUT)[f"workflow:{PUBLISHER}/bake-bread@1.0.0"]
    verify_and_remix(page, parent)

    page.locator('[data-node="taste"]').click()
    press(page, "Add a branch")
    field(page, "/edges/1/when/value").fill("needs-input")
    expect(page.locator("#canvas")).to_contain_text('"needs-input"')
    page.locator('[data-node="step"]').click()
    field(page, "/nodes/3/action").fill("Ask the miller.")

    page.locator('[data-node="taste"]').click()
    for name in ("sample", "nibble"):
        field(page, "/nodes/1/id").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator(f'[data-node="{name}"]')).to_be_visible()
    press(page, "Undo")
    expect(page.locator('[data-node="sample"]')).to_be_visible()

    page.reload()
    expect(page.locator('[data-node="sample"]')).to_be_visible()
    press(page, "Redo")
    expect(page.locator('[data-node="nibble"]')).to_be_visible()
    press(page, "Undo")
    page.get_by_role("button", name="Changes").click()
    expect(page.locator("#changes")).to_contain_text('sample.outcome is "needs-input"')

    open_remix_from_parent(page, parent, export_and_publish(page, acx))
    expect(page.locator("#step-sample")).to_contain_text('step if sample.outcome is "needs-input"')
    expect(page.locator("#step-step")).to_contain_text("Ask the miller.")


def test_an_agent_graph_is_remixed_signed_and_listed_under_its_parent(acx, registry, page, site):
    pin = publish(registry, workflow({"id": "sell-bread", "name": "Sell bread"}))
    acx("build")
    parent = site + page_paths(OUT)[f"agent-graph:{PUBLISHER}/bakery-team@1.0.0"]
    verify_and_remix(page, parent)

    press(page, "Seat")
    expect(field(page, "/actors/3/id")).to_be_focused()
    page.keyboard.type("miller\n")
    field(page, "/actors/3/description").fill("Grinds the flour.")
    page.locator('[data-node="seat:miller"]').drag_to(page.locator('[data-node="seat:oven"]'))
    field(page, "/routes/3/purpose").fill("Say when the flour is ready.")
    field(page, "/routes/3/triggers/0/type").select_option("event")
    field(page, "/routes/3/triggers/0/events").fill("flour.ground")

    page.locator('[data-node="loop:selling"]').click()
    press(page, "Pin a workflow…")
    page.get_by_label("Find a workflow").fill("SELL")
    page.locator("dialog").get_by_role("button", name="Sell bread").click()
    page.locator("dialog").get_by_role("button", name="1.0.0").click()
    expect(field(page, "/loops/1/workflowRef/digest")).to_have_value(pin["digest"])

    page.locator('[data-node="seat:oven"]').click()
    field(page, "/actors/1/id").fill("kiln")
    page.keyboard.press("Enter")
    press(page, "Delete")
    expect(page.locator('[data-node="seat:oven"], [data-node="seat:kiln"]')).to_have_count(0)
    page.keyboard.press("Control+z")
    expect(page.locator('[data-node="seat:kiln"]')).to_be_visible()
    page.reload()
    expect(page.locator("#summary")).to_have_text("ready to sign")
    assert '"oven"' not in json.dumps(draft_of(page))

    open_remix_from_parent(page, parent, export_and_publish(page, acx))
    expect(page.locator("#route-miller-to-oven")).to_contain_text("flour.ground")
    expect(page.locator("#uses")).to_contain_text("sell-bread@1.0.0")


def test_a_new_version_is_written_with_the_keyboard_alone(page, site):
    def tab_to(selector, key="Tab"):
        for _ in range(60):
            expect(page.locator("[aria-busy=true]")).to_have_count(0)
            if page.locator(selector).evaluate_all("all => all.includes(document.activeElement)"):
                return
            page.keyboard.press(key)
        raise AssertionError(f"{selector} cannot be reached")

    page.goto(site + page_paths(OUT)[f"workflow:{PUBLISHER}/bake-bread@1.0.0"])
    tab_to("a:text('New version')")
    page.keyboard.press("Enter")
    expect(page.locator("#summary")).to_have_text("ready to sign")
    tab_to("#canvas .node")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#inspector h2")).to_have_text("Edge bake → taste")
    tab_to("button:text-is('Step')", "Shift+Tab")
    page.keyboard.press("Enter")
    expect(field(page, "/nodes/3/id")).to_be_focused()
    page.keyboard.type("cool")
    tab_to("textarea")
    page.keyboard.type("Let it cool.")
    tab_to("button:text('Connect to')", "Shift+Tab")
    page.keyboard.press("Enter")
    tab_to('[data-node="done"]', "ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#inspector h2")).to_have_text("Edge gate → done")
    page.keyboard.press("Escape")
    page.keyboard.press("Delete")
    expect(page.locator("#inspector h2")).to_have_text("Workflow details")

    draft = draft_of(page)
    assert (draft["version"], draft["nodes"][3]["action"]) == ("1.0.1", "Let it cool.")
    assert {"from": "bake", "to": "cool"} in draft["edges"]
    tab_to("#export", "Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.locator("dialog pre")).to_contain_text(
        f"--publisher {reference(signed(workflow()))['publisherId']}"
    )
