import json

import pytest

from support.documents import graph, workflow
from support.editing import edited, errors_in, refusal

NESTED = workflow({"edges/1/when": {"any": [{"not": {"racAvailable": "recipe"}}]}})


@pytest.mark.parametrize(
    ("document", "at", "old"),
    [
        (workflow(), "/nodes/0/id", "bake"),
        (workflow(), "/nodes/1/id", "taste"),
        (workflow(), "/variables/0/name", "taste"),
        (NESTED, "/rac/0/id", "recipe"),
        (graph(), "/actors/0/id", "owner"),
        (graph(), "/actors/1/id", "oven"),
        (graph(), "/knowledge/1/id", "loaves"),
        (graph(), "/routes/1/id", "baked"),
        (graph(), "/loops/0/id", "baking"),
    ],
)
def test_a_rename_reaches_each_reference_and_nothing_else(document, at, old):
    expected = json.dumps(document).replace(f'"{old}"', '"new"').replace(f'"{old}.', '"new.')
    assert json.dumps(edited(document, "enter", at, text=" new ")) == expected


def test_a_participant_is_renamed_apart_from_a_role_of_the_same_name():
    document = edited(workflow(), "enter", "/participants/0/alias", text="cook")
    assert [node.get("agent") for node in document["nodes"]] == ["cook", "cook", None]
    assert document["participants"][0]["slot"] == {"role": "baker"}


def test_renaming_one_of_two_twins_leaves_the_references_to_the_other():
    document = edited(workflow({"nodes/3": workflow()["nodes"][2]}), "enter", "/nodes/3/id", text="over")
    assert document["edges"] == workflow()["edges"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("bake", 'Another node is called "bake".'),
        ("", "A node needs a name."),
        ("a.b", "A condition cannot test a name with a dot in it."),
        ("score", 'Another variable is called "score".'),
    ],
)
def test_a_rename_that_would_confuse_references_is_refused(name, message):
    document = workflow({"variables/1": {"name": "score", "type": "number"}})
    assert refusal(document, "enter", "/nodes/1/id", text=name) == message


def test_deleting_a_seat_takes_its_routes_and_what_waited_for_them():
    document = edited(graph(), "delete", "/actors/1")
    assert [route["id"] for route in document["routes"]] == ["sold"]
    assert "actorBindings" not in document["loops"][0]
    assert "oven" not in json.dumps(document)
    assert errors_in(document) == ["input-not-routed", "knowledge-unused", "wrong-length"]


def test_deleting_a_return_route_takes_the_expectation_of_it():
    assert edited(graph(), "delete", "/routes/1")["routes"][0].keys().isdisjoint({"expects", "returns"})


def test_deleting_a_participant_keeps_its_steps_and_reports_them():
    document = edited(
        workflow({"participants/1": {"alias": "b", "bind": "slot", "slot": {"role": "b"}}}),
        "delete",
        "/participants/0",
    )
    assert (document["nodes"], errors_in(document)) == (workflow()["nodes"], ["unknown-reference"])
