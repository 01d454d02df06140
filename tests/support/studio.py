"""Drive Studio as a person would."""

import json

from playwright.sync_api import expect

from support.documents import as_bytes

# Starting Python takes seconds, and more on a busy machine.
expect.set_options(timeout=30_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def field(page, at):
    return page.locator(f'#inspector .field[data-at="{at}"] > :is(input, select, textarea)')


def give(page, name, content):
    """Choose a file on the start page, and return its verdict once it is there."""
    page.locator("#file").set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": as_bytes(content)}
    )
    return page.locator(f'#report:has(h2:text-is("{name}")) [data-verdict]')


def open_draft(page, content, name="draft.cal.json"):
    give(page, name, content).wait_for()
    press(page, "Edit it as a draft")
    page.locator("#summary .badge:not(:text('not checked'))").first.wait_for()


def draft_text(page):
    return page.evaluate("JSON.parse(sessionStorage.getItem(sessionStorage.key(0))).text")


def draft_of(page):
    return json.loads(draft_text(page))


def codes_in(place):
    return sorted(set(place.locator("[data-code]").evaluate_all("all => all.map(each => each.dataset.code)")))
