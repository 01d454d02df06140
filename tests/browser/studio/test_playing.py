from playwright.sync_api import expect

from support.documents import changed
from support.runs import RECORD, flow, start
from support.studio import codes_in, draft_of, give, open_draft, press

MARKUP = "<img src=x onerror=alert(1)>"
LOOP = flow(
    "a>and>b>and2>xor>ship?p>end and>c>and2 xor>a",
    {"a": {"action": MARKUP}, "ship": {"approval": "always"}},
    limits={"maxSteps": 20, "maxParallel": 2},
)


def marked(page, mark):
    return page.locator(f'.player .node[data-mark="{mark}"]')


def expect_marks(page, mark, names):
    expect(marked(page, mark).locator(".title")).to_have_text(names.split())


def answer(page, task, choice):
    page.get_by_role("form", name=f"How does {task} end?").get_by_role("button", name=choice).click()


def test_a_draft_is_rehearsed_on_its_diagram(studio, axe):
    open_draft(studio, LOOP)
    press(studio, "Rehearse")
    expect(studio.locator(".player")).to_contain_text("Nothing is executed")
    expect(studio.locator(".offer")).to_contain_text(MARKUP)
    studio.keyboard.press("Enter")
    expect_marks(studio, "working", "b c")
    answer(studio, "c", "blocked")
    expect_marks(studio, "held", "and2")
    report = studio.get_by_label("A report in JSON")
    report.fill('{"set": ')
    report.press("Enter")
    expect(studio.locator(".player [role=alert]")).to_contain_text("not JSON")
    report.fill('{"set": {"p": true}}')
    report.press("Enter")
    expect_marks(studio, "asking", "ship")
    expect(studio.locator(".player dl")).to_have_text("ptrue")
    expect(studio.locator(".budget")).to_contain_text("7 of 20")
    expect(studio.locator('.player .link[data-mark="passed"]')).to_have_count(7)
    for width, scheme in ((390, "dark"), (1280, "light")):
        studio.set_viewport_size({"width": width, "height": 800})
        studio.emulate_media(color_scheme=scheme)
        assert axe() == []
        assert studio.locator(".player").evaluate("each => each.scrollWidth <= each.clientWidth")
    press(studio, "deny")
    expect_marks(studio, "halted", "ship")
    press(studio, "Back")
    press(studio, "approve")
    answer(studio, "ship", "completed")
    expect(studio.locator(".latest")).to_have_text("The run completed.")
    studio.get_by_text("Inputs and context").click()
    studio.get_by_label("p (boolean)").fill("false")
    studio.keyboard.press("Enter")
    expect(studio.locator(".player dl")).to_have_text("pfalse")
    expect_marks(studio, "working", "a")
    press(studio, "Close")
    assert draft_of(studio) == LOOP


def test_a_record_is_replayed_and_played_and_a_damaged_one_is_not(acx, studio, axe):
    acx("keygen", "--out", "key.pem")
    document = changed(LOOP, {"nodes/5/approval": "never"})
    head = start(acx, document, "--key", "key.pem", "--input", "p=true").json["head"]
    record = RECORD.read_bytes()
    verdict = give(studio, "edited.jsonl", record.replace(b"Made by b", b"Made by x"))
    expect(verdict).to_contain_text("Rejected")
    assert codes_in(verdict) == ["chain-edited"]
    expect(give(studio, "cut.jsonl", record[:-30])).to_contain_text("Unfinished")
    expect(give(studio, "run.jsonl", record)).to_have_attribute("data-accepted", "true")
    expect(studio.locator("#report")).to_contain_text(head)
    press(studio, "Play it on the diagram")
    expect_marks(studio, "working", "a")
    press(studio, "Next")
    expect_marks(studio, "working", "b c")
    assert axe() == []
    studio.get_by_role("slider").press("End")
    expect(marked(studio, "passed")).to_have_count(8)
    press(studio, "Back")
    press(studio, "Play")
    expect(studio.locator(".latest")).to_have_text("The run completed.")
