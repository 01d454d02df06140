import json

import pytest

from support.cartridges import SKILL, cartridge
from support.documents import (
    DIGEST,
    OTHER_KEY,
    PUBLISHER,
    TOKEN,
    as_bytes,
    graph,
    reference,
    signed,
    trust_file,
    verdict_on,
    workflow,
)
from support.editing import ask, verifying, view_of
from support.registries import PROJECT, WORKFLOW_PATH

PARENT = signed(workflow({"homepage": "https://example.org/"}))


def derived(parent, how="remix", source=""):
    return json.loads(verifying("derive", parent, how=how, source=source)["result"]["text"])


def exported(document, publisher="io.github.you"):
    return ask("export", document, kind="workflow", publisher=publisher)["result"]


@pytest.mark.parametrize(
    "parent", [PARENT, signed(graph()), signed(workflow({"id": "a" * 128, "name": "n" * 120}))]
)
def test_a_remix_pins_its_parent_drops_its_signature_and_can_be_signed(parent):
    draft = derived(parent)
    assert draft["lineage"]["parents"] == [reference(parent) | {"relation": "remix"}]
    assert "Example authors" in draft["lineage"]["note"]
    assert draft.keys().isdisjoint({"integrity", "homepage"})
    assert [each["code"] for each in view_of(draft)["findings"]] == ["placeholder"]
    assert verdict_on(signed(draft, OTHER_KEY, "org.example.other")).ok


@pytest.mark.parametrize(
    ("source", "kept"),
    [("https://example.org/a.json?token=1#x", "https://example.org/a.json"), ("http://localhost/a", None)],
)
def test_only_a_public_https_address_becomes_the_source(source, kept):
    assert derived(PARENT, source=source)["lineage"]["parents"][0].get("source") == kept


@pytest.mark.parametrize(
    ("version", "following"), [("1.2.9", "1.2.10"), ("2.0.0-rc.1", "2.0.0"), ("1.0.0+a-b", "1.0.1")]
)
def test_a_new_version_changes_only_the_version(version, following):
    assert derived(signed(workflow({"version": version})), "version") == workflow({"version": following})


@pytest.mark.parametrize(
    ("parent", "code"),
    [
        (PARENT | {"name": "Changed"}, "content-changed"),
        (workflow(), "unsigned"),
        (signed(workflow({"start": "x"})), "unknown-reference"),
        (cartridge(), "edit-refused"),
    ],
    ids=range(4),
)
def test_only_an_accepted_document_can_be_a_parent(parent, code):
    refused = verifying("derive", parent, how="remix", source="")["refused"]
    assert {each["code"] for each in refused if each["severity"] == "error"} == {code}


@pytest.mark.parametrize(
    ("file", "about", "trust", "code"),
    [
        (PARENT, {"path": f"/x/data/artifacts/{WORKFLOW_PATH}"}, "trusted", None),
        (PARENT, {"digest": DIGEST}, "tampered", "unexpected-digest"),
        (PARENT, {"keyid": OTHER_KEY.public.keyid}, "tampered", "unexpected-artifact"),
        (
            PARENT,
            {"path": f"/data/artifacts/cals/{PUBLISHER}/bake-bread/2.0.0.cal.json"},
            "tampered",
            "unexpected-artifact",
        ),
        (signed(graph()), {"path": f"/data/artifacts/{WORKFLOW_PATH}"}, "invalid", "wrong-kind"),
    ],
)
def test_a_download_must_be_what_its_page_and_address_say(file, about, trust, code):
    report = verifying("report", file, trust_file(), **about)["result"]
    assert (report["trust"], [each["code"] for each in report["findings"]]) == (trust, [code] if code else [])


def test_an_unreadable_trust_registry_is_not_an_empty_one():
    report = verifying("report", PARENT, b"<html>")["result"]
    assert (report["trust"], report["findings"][0]["file"]) == ("invalid", "trust-registry.json")


@pytest.mark.parametrize(
    ("data", "name", "kind"),
    [
        (b"{oops", "a.agent-graph.json", "agent-graph"),
        (b"{oops", "a.json", "workflow"),
        (b"{\xff", "a.cal.json", None),
        (b"-----BEGIN PRIVATE KEY-----", "a.json", None),
        (cartridge(), "a.json", None),
    ],
)
def test_text_can_be_opened_for_mending_but_a_key_cannot(data, name, kind):
    assert verifying("report", data, name=name)["result"]["editableAs"] == kind


def test_a_cartridges_signed_files_can_be_read():
    assert SKILL in [name for name, _, _ in verifying("report", cartridge())["result"]["files"]]
    assert "Fold, then turn." in ask("cartridge_file", cartridge(), name=SKILL)["result"]


def test_an_export_is_unsigned_and_otherwise_the_authors_own_text():
    assert json.loads(exported(PARENT)["text"]) == workflow({"homepage": "https://example.org/"})
    for text in (as_bytes(workflow()).replace(b"  ", b"\t"), b'{"half": '):
        assert exported(text)["text"].encode() == text


def test_no_text_of_a_draft_or_a_publisher_becomes_part_of_a_command():
    result = exported(workflow({"id": "a; rm x", "version": "$(x)"}))
    assert result["filename"] == "draft.cal.json"
    assert result["commands"] == [
        "acx workflow sign draft.cal.json --publisher io.github.you --out draft.signed.cal.json",
        "acx share draft.signed.cal.json",
    ]
    assert exported(workflow(), "x; rm y")["commands"] == []


@pytest.mark.parametrize("draft", [workflow({"nodes/0/action": TOKEN}), f'{{"a": "{TOKEN}"'.encode()])
def test_a_draft_with_a_credential_gets_no_link(draft):
    assert "credential" in exported(draft)["linkProblem"]
    assert exported(workflow())["linkProblem"] is None


@pytest.mark.parametrize("path", sorted((PROJECT / "studio/starters").iterdir()), ids=lambda path: path.name)
def test_a_starter_lacks_only_its_authors_words(path):
    assert {each["code"] for each in view_of(path.read_bytes())["findings"]} == {"placeholder"}
