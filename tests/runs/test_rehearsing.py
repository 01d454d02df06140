import os
from pathlib import Path

import pytest

from acx.core.documents.workflow import FORMAT
from support.documents import changed, paths_in
from support.registries import write
from support.runs import flow, terminal, when

LOOP = changed(
    flow(
        "a>review>xor>ship?p>timer>end xor>a",
        {"ship": {"sideEffects": "external"}},
        variables={"review": "object"},
    ),
    {"edges/2/when": when("review.outcome", "completed"), "limits/maxSteps": 12},
)


def lint(acx, document):
    return acx("workflow", "lint", write(Path("flow.cal.json"), document), "--json")


def rehearse(acx, *options, document=LOOP):
    return acx("workflow", "rehearse", write(Path("flow.cal.json"), document), *options)


def test_a_rehearsal_says_what_it_is_and_touches_nothing(acx):
    result = rehearse(acx)
    assert (result.code, os.listdir()) == (0, ["flow.cal.json"])
    assert result.out.startswith("This is a rehearsal. Nothing is executed")
    assert "6 of 12" in result.out
    assert 'review: {"outcome": "completed"' in result.out


@pytest.mark.parametrize(
    ("options", "path", "codes"),
    [
        (
            ["--outcome=review=blocked", "--outcome=review=completed"],
            "a review xor a review xor ship timer end",
            [],
        ),
        (["--outcome=review=blocked"], " ".join(["a review xor"] * 4), ["run-max-steps"]),
        (['--outcome=review={"score": 3}', "--deny=ship"], "a review xor ship", ["run-denied"]),
        (["--outcome=a=unmet"], "a", ["run-contract-unmet"]),
        (["--outcome=a=retry"], "a", ["run-task-error"]),
        (["--outcome=a=done"], "", ["rehearsal-choice"]),
        (["--outcome=reveiw=blocked"], "", ["run-unknown-name"]),
        (["--input=p=yes"], "", ["run-bad-input"]),
    ],
)
def test_outcomes_are_scripted(acx, options, path, codes):
    result = rehearse(acx, "--json", *options)
    assert (" ".join(result.json.get("path", ())), result.codes, result.code) == (path, codes, len(codes))


def test_context_can_be_taken_away(acx):
    rac = [{"id": "wiki", "kind": "wiki", "description": "To read.", "required": False}]
    document = changed(flow("xor>a?p>end xor>end", rac=rac), {"edges/0/when": {"racAvailable": "wiki"}})
    assert rehearse(acx, "--json", document=document).json["path"] == ["xor", "a", "end"]
    assert rehearse(acx, "--json", "--without=wiki", document=document).json["path"] == ["xor", "end"]


def test_a_terminal_is_asked_for_each_outcome(acx):
    with terminal("workflow", "rehearse", write(Path("flow.cal.json"), LOOP)) as person:
        person.type("", "nonsense", "3", "", "", "deny")
        said = person.output()
    assert "review reports blocked" in said
    assert "Approval was denied" in said


@pytest.mark.parametrize(
    ("paths", "waits_for"),
    [
        ("xor>a?p>and>end xor>b>and", {"a", "b"}),
        ("or>a?p>and>end or>b>and", {"a"}),
        ("and2>a>and>end and2>b>xor>and xor>end2?p", {"xor"}),
        ("a>and>b>xor>end?p xor>and", {"xor"}),
        ("and2>a>and>xor>end?p and2>b>and xor>a", {"b"}),
        ("xor>a?p>or>end xor>b>or", None),
        ("and2>a>and>end and2>b>xor>and xor>stop?p", None),
        ("and2>a>and>end and2>b>xor>and xor>b?p", None),
        ("xor>and2?p>a>and>end xor>and3>a and2>b>and and3>b", None),
    ],
)
def test_lint_warns_about_a_join_that_can_wait_forever(acx, paths, waits_for):
    result = lint(acx, flow(paths))
    assert (result.code, result.codes) == (0, ["join-can-deadlock"] if waits_for else [])
    for each in result.json["findings"]:
        assert each["message"] in {
            f'The join "and" can wait forever for its edge from "{name}".' for name in waits_for
        }


@pytest.mark.parametrize("kind", ["xor", "and", "or"])
def test_a_deadlock_is_found_beyond_two_thousand_sound_nodes(kind):
    guard = "?p" * (kind != "and")
    block = "and>{0}1{1}>a{1}>{0}2{1}>and0 {0}1{1}>b{1}{2}>{0}2{1}"
    sound = " ".join(block.format(kind, number, guard) for number in range(1000, 1500))
    findings = FORMAT.lint(flow(f"{sound} and0>xor>c?p>and3>end xor>d>and3"), "draft")
    assert [each.code for each in findings] == ["join-can-deadlock"]


def test_lint_warns_about_what_a_run_would_ignore(acx):
    assert lint(acx, flow("and>a?p>end and>end")).codes == ["condition-ignored"]
    assert lint(acx, flow("a>end", variables={"a.b": "object"})).codes == ["variable-with-dot"]


def test_the_deadlock_lint_ends_on_endless_tokens_and_on_broken_drafts():

    document = flow("xor>and>xor and>or>end and>a>or")
    assert FORMAT.lint(document, "draft") == []
    for path in paths_in({name: document[name] for name in ("start", "nodes", "edges")}):
        assert FORMAT.lint(changed(document, {path: [[]]}), "draft"), path
