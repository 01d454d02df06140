import json

import pytest
from playwright.sync_api import expect

from support.documents import graph, workflow
from support.studio import codes_in, draft_of, draft_text, field, open_draft, press


def test_the_three_views_stay_in_step_and_findings_lead_to_their_cause(studio):
    open_draft(studio, workflow({"name": "🍞 Bread", "nodes/1/agent": "bakre", "nodes/0/later": [1]}))
    press(studio, "Both")
    assert codes_in(studio.locator("#findings")) == ["unknown-member", "unknown-reference"]
    studio.locator("#findings [data-code=unknown-reference] button").click()
    expect(field(studio, "/nodes/1/agent")).to_be_focused()
    expect(studio.locator(".cm-activeLine .cm-lintRange-error")).to_have_text('"agent"')
    expect(studio.locator(".node.faulty.selected")).to_contain_text("taste")

    field(studio, "/nodes/1/agent").select_option("baker")
    expect(studio.locator(".cm-content")).not_to_contain_text("bakre")
    studio.locator(".cm-line", has_text='"event": "end"').click()
    expect(studio.locator("#inspector h2")).to_have_text("Step done")
    studio.keyboard.press("End")
    studio.keyboard.type(', "afterMs": 0')
    expect(field(studio, "/nodes/2/afterMs")).to_have_value("0")
    expect(studio.locator("#findings")).to_contain_text("outside the minimum")
    assert draft_of(studio)["nodes"][0]["later"] == [1]


def test_fast_typing_loses_nothing_and_a_refused_name_says_why(studio):
    open_draft(studio, workflow())
    studio.locator("#outline").select_option(label="bake")
    field(studio, "/nodes/0/guardrails").press_sequentially("no salt \nz/y, 🍞")
    field(studio, "/nodes/0/id").fill("taste")
    studio.keyboard.press("Enter")
    expect(studio.get_by_role("alert")).to_contain_text('Another node is called "taste"')
    assert draft_of(studio) == workflow({"nodes/0/guardrails": ["no salt", "z/y, 🍞"]})


def test_invalid_json_outlasts_a_reload_and_can_be_exported_and_undone(studio):
    open_draft(studio, workflow())
    press(studio, "JSON")
    studio.locator(".cm-line").first.click()
    studio.keyboard.type("oops")
    broken = draft_text(studio)
    studio.reload()
    expect(studio.locator("#findings")).to_contain_text("This is not JSON")
    press(studio, "Export")
    with studio.expect_download() as download:
        studio.get_by_role("button", name="Download").click()
    assert download.value.path().read_text() == broken != json.dumps(workflow(), indent=2)
    press(studio, "Close")
    press(studio, "Undo")
    expect(studio.locator("#summary")).to_have_text("ready to sign")


def test_a_draft_is_replaced_only_after_a_question_and_saved_only_when_asked(studio):
    open_draft(studio, workflow())
    for answer, name in (("Keep it", "Bake bread"), ("Save it, then replace", "Two opinions")):
        assert studio.evaluate("localStorage.length") == 0
        studio.get_by_role("link", name="Open…").click()
        press(studio, "Two opinions")
        press(studio, answer)
        expect(studio.locator("#name")).to_have_text(name)

    other_tab = studio.context.new_page()
    other_tab.goto(studio.url)
    press(other_tab, "Bake bread")
    expect(other_tab.locator("#workbench")).to_be_visible()
    assert draft_of(other_tab) == workflow()


def test_a_link_carries_the_draft_and_a_cut_one_says_so(studio):
    document = workflow({"name": "Brot für alle 🍞"})
    open_draft(studio, document)
    press(studio, "Export")
    press(studio, "Copy a link")
    expect(studio.locator("dialog")).to_contain_text("Link copied.")
    link, other_tab = studio.evaluate("navigator.clipboard.readText()"), studio.context.new_page()
    other_tab.goto(link[:-20])
    expect(other_tab.get_by_role("alert")).to_contain_text("cut short")
    other_tab.goto(link)
    expect(other_tab.locator("#workbench")).to_be_visible()
    assert (draft_of(other_tab), "#" in other_tab.url) == (document, False)


def test_a_full_tab_store_is_reported(studio):
    studio.evaluate(
        "() => { Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') } }"
    )
    press(studio, "Blank workflow")
    expect(studio.get_by_role("alert")).to_contain_text("Export it before you leave")
    press(studio, "Save")
    expect(studio.locator("#message")).to_contain_text("no room")


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (390, "dark")])
def test_every_view_is_accessible_fits_the_screen_and_shows_markup_as_text(studio, axe, width, scheme):
    markup = '"><img src=x onerror=alert(1)><script>alert(1)</script>'
    studio.set_viewport_size({"width": width, "height": 800})
    studio.emulate_media(color_scheme=scheme)
    open_draft(
        studio,
        graph({"name": markup, "actors/0/id": markup, "actors/0/name": markup, markup.replace("/", ""): 1}),
    )
    studio.locator("#outline").select_option("/routes/0")
    field(studio, "/routes/0/purpose").fill(markup)
    for button in ("Diagram", "JSON", "Changes 1", "Export"):
        press(studio, button)
        expect(studio.locator("dialog")).to_have_count(int(button == "Export"))
        assert axe() == []
        assert studio.evaluate("document.documentElement.scrollWidth") <= width
    expect(studio.locator("main img")).to_have_count(0)


def test_a_gesture_made_before_the_view_caught_up_hits_nothing_else(studio):
    open_draft(studio, workflow())
    studio.locator('[data-node="bake"]').click()
    expect(field(studio, "/nodes/0/action")).to_be_visible()
    # All within one task, so before Python can answer any of it.
    studio.evaluate("""() => {
        const action = document.querySelector('[data-at="/nodes/0/action"] textarea');
        for (const _ of [1, 2]) document.querySelector("button.delete").click();
        action.value = "Meant for the deleted step";
        action.dispatchEvent(new Event("input"));
    }""")
    expect(studio.locator("#message")).to_contain_text("Do that again")
    assert draft_of(studio)["nodes"] == workflow()["nodes"][1:]


def test_choices_passed_with_the_arrow_keys_change_nothing(studio):
    open_draft(studio, workflow())
    for part, at in (("/edges/1", "/edges/1/when"), ("/nodes/0", "/nodes/0/type")):
        studio.locator("#outline").select_option(part)
        for key in ("ArrowDown", "ArrowDown", "ArrowUp", "ArrowUp", "Tab"):
            field(studio, at).press(key)
    field(studio, "/nodes/0/approval").press("ArrowDown")
    studio.keyboard.press("Enter")
    expect(studio.locator("#change-count")).to_have_text("1")
    assert draft_of(studio) == workflow({"nodes/0/approval": "never"})


def test_text_that_is_not_entered_yet_is_saved_guarded_and_kept_in_its_field(studio):
    open_draft(studio, workflow())
    field(studio, "/extensions").fill('{"org.example": 1,}')
    studio.locator('[data-node="bake"]').click()
    expect(studio.locator("#message")).to_contain_text("not applied")
    field(studio, "/nodes/0/id").fill("roast")
    assert not studio.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")
    studio.keyboard.press("Control+s")
    expect(studio.locator("#message")).to_contain_text("Saved")
    assert "roast" in studio.evaluate("Object.values(localStorage)[0]")
    studio.locator("#outline").select_option("")
    expect(field(studio, "/extensions")).to_have_value('{"org.example": 1,}')


def test_undo_takes_back_a_phrase_and_stays_in_its_field(studio):
    open_draft(studio, workflow())
    studio.locator('[data-node="bake"]').click()
    action = field(studio, "/nodes/0/action")
    action.press("End")
    # History joins keystrokes by the clock, which a busy machine must not decide.
    studio.clock.set_fixed_time("2027-01-01")
    action.press_sequentially(" Then rest.", delay=40)
    for keys, text in (("Control+z", "Bake a loaf."), ("Control+Shift+z", "Bake a loaf. Then rest.")):
        studio.keyboard.press(keys)
        expect(action).to_have_value(text)
        expect(action).to_be_focused()
