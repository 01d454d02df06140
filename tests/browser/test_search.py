import random
import string

import pytest
from playwright.sync_api import expect

from acx.cli.main import main
from support.cartridges import cartridge
from support.documents import OTHER_KEY, trust_file, workflow
from support.registries import CARTRIDGE_PATH, ledger, publish, write
from support.sites import serving

LISTED = {
    "Security review": "Looks for weaknesses in a change.",
    "Release notes": "Writes notes, after a security check, an OAuth2 policy and a review.",
    "Old security review": "Looked for weaknesses in a change.",
    "Migrator": "自动审查数据库迁移。并且报告每一个发现的问题",
    "Café crème": "Ein Frühstück für die Straße. Constructor.",
}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("search"), random.Random(1)
    registry = folder / "registry"
    references = [
        publish(registry, workflow({"id": f"a-{number}", "name": name, "description": description}))
        for number, (name, description) in enumerate(LISTED.items())
    ]
    # Enough other words to spread the terms over many shards.
    for number in range(45):
        words = " ".join("".join(chance.choices(string.ascii_lowercase, k=9)) for _ in range(150))
        publish(
            registry,
            workflow({"id": f"filler-{number}", "description": words, "tags": ["filler"]}),
            key=OTHER_KEY,
        )
    write(registry / CARTRIDGE_PATH, cartridge())
    write(registry / "status.json", ledger({"artifact": references[2]}))
    write(registry / "trust-registry.json", trust_file())
    assert main(["build", "--registry", str(registry), "--out", str(folder / "site")]) == 0
    with serving(folder / "site") as address:
        yield address


SECURITY = ["Security review", "Old security review", "Release notes"]
QUERIES = {
    "q=security review": SECURITY,
    "q=REVIEW, the security": SECURITY,
    "q=secu rev": SECURITY,
    "q=security reviews": SECURITY,
    **{f"q={typo}": SECURITY for typo in ("secuirty", "securty", "seccurity", "zecurity", "esecurity")},
    **{f"q={word}": ["Migrator"] for word in ("数据库", "迁移", "题", "迁移 数据")},
    **{f"q={word}": ["Café crème"] for word in ("cafe CRÈME", "fruhstuck", "constructor")},
    **{f"q={words}": ["Baker"] for words in ("dough", "cartridge")},
    "q=org.example.bakery/filler-44@1.0.0": ["Bake bread"],
    **{f"q={word}": ["Release notes"] for word in ("oauht2", "policies")},
    "kind=agent": ["Baker"],
    "q=security&status=deprecated": ["Old security review"],
    "q=notes&trust=trusted&tag=bread": ["Release notes"],
    **{
        f"q={words}": [] for words in ("notes&trust=portable", "security 迁移", "sekuriti", "__proto__", "<>")
    },
    "tag=none": [],
}


def test_queries(page, url):
    found = {}
    for query in QUERIES:
        page.goto(f"{url}?{query}")
        expect(page.get_by_role("status")).not_to_be_empty()
        found[query] = page.locator("#found h3 a").all_inner_texts()
    assert found == QUERIES


def test_only_the_needed_shards_load(page, url):
    loaded = []
    page.on(
        "request", lambda request: "/search/" in request.url and loaded.append(request.url.split("/")[-2])
    )
    page.goto(url, wait_until="networkidle")
    assert loaded == []
    page.get_by_role("searchbox").fill("weaknesses change")
    expect(page.get_by_role("status")).to_have_text("2 results")
    assert (loaded.count("terms"), loaded.count("words")) == (2, 0)
    assert page.get_by_label("Status").evaluate("select => select.options[2].label") == "deprecated (1)"


def test_by_keyboard_alone(page, url):
    results = page.locator("#found h3 a")
    page.goto(f"{url}tags/")
    page.keyboard.type("/filler\n")
    expect(results).to_have_count(18)
    page.keyboard.press("/")
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp"):
        page.keyboard.press(key)
    expect(results.nth(1)).to_be_focused()
    page.get_by_role("button", name="Show more").press("Enter")
    expect(results.nth(18)).to_be_focused()
    page.reload()
    expect(results).to_have_count(36)
    expect(results.nth(18)).to_be_in_viewport()
    page.get_by_role("button", name="Clear").press("Enter")
    expect(page.locator("#catalog")).to_be_visible()
    expect(page.get_by_role("searchbox")).to_have_value("")


def test_a_failed_load_is_explained_and_tried_again(page, url):
    page.goto(url)
    page.route("**/meta.json", lambda route: route.abort(), times=1)
    page.get_by_role("searchbox").fill("migr")
    expect(page.get_by_role("status")).to_contain_text("could not load")
    assert "ERR_FAILED" in page.problems.pop()
    page.get_by_role("searchbox").fill("migrator")
    expect(page.get_by_role("status")).to_have_text("1 result")
