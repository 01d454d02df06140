import pytest

from acx.core.findings import RefusedError
from acx.core.runs.conditions import holds
from acx.core.runs.endings import explain
from support.runs import Driven, flow, when

WIDE = {"maxSteps": 60, "maxParallel": 4}
EXTERNAL = {"sideEffects": "external"}


def policy(*rules):
    return {"schemaVersion": "acx-exchange.run-policy/1", "rules": list(rules)}


def refusal(action, *arguments, **options):
    with pytest.raises(RefusedError) as refused:
        action(*arguments, **options)
    return [each.code for each in refused.value.findings]


@pytest.mark.parametrize(
    ("path", "op", "value", "expected"),
    [
        ("v.missing", "ne", None, True),
        ("v.missing", "eq", None, False),
        ("v.missing", "lt", 1, False),
        ("v.missing", "in", [None], False),
        ("v.null", "eq", None, True),
        ("v.one", "eq", True, False),
        ("v.one", "eq", 1.0, True),
        ("v.one", "in", [True], False),
        ("v.one", "in", [0, 1], True),
        ("v.one", "le", 1, True),
        ("v.one", "gt", 0.5, True),
        ("v.one", "gt", False, False),
        ("v.one.deeper", "ne", 1, True),
        ("v.nine", "lt", 10, False),
        ("v.nine", "ge", "10", True),
        ("v.nine", "in", "19", False),
        ("v.list", "eq", [{"a": 1}], True),
        ("v.list", "eq", [{"a": True}], False),
        ("v.list.0.a", "eq", 1, True),
        ("v.list.1.a", "eq", 1, False),
    ],
)
def test_comparisons(path, op, value, expected):
    values = {"v": {"one": 1, "nine": "9", "null": None, "list": [{"a": 1}]}}
    assert holds(when(path, value, op), values) is expected


def test_conditions_combine():
    yes, no = {"always": True}, {"racAvailable": "absent"}
    assert holds({"all": [yes, {"not": no}, {"any": [no, {"racAvailable": "wiki"}]}]}, {}, ["wiki"])
    assert not holds({"all": [yes, no]}, {})


@pytest.mark.parametrize(
    ("paths", "flags", "path", "ending"),
    [
        ("a>b?p>end a>c?q>end", "pq", "a b end", "completed"),
        ("a>b?p>end a>c?q>end", "", "a", "run-no-route"),
        ("xor>a>end xor>b?p>end", "p", "xor b end", "completed"),
        ("xor>a>end xor>b?p>end", "", "xor a end", "completed"),
        ("and>a?p>and2>c>end and>b>and2", "", "and a b and2 c end", "completed"),
        ("and>a>c>end and>b>c", "", "and a b c c end end", "completed"),
        ("and>a>stop and>b>c>end", "", "and a b stop", "run-stopped"),
        ("xor>a?p>and>end xor>b>and", "", "xor b", "run-stranded"),
        ("or>a?p>or2>end or>b?q>c>or2 or>d?r>or2", "pq", "or a b c or2 end", "completed"),
        ("or>a?p>or2>end or>b?q>or2", "q", "or b or2 end", "completed"),
        ("or>a?p>or2>end or>b?q>or2", "", "or", "run-no-route"),
        ("or>a>or2>end or>b>xor>or2?p xor>end2", "", "or a b xor end2 or2 end", "completed"),
    ],
)
def test_routing(paths, flags, path, ending):
    run = Driven(flow(paths), inputs=dict.fromkeys(flags, True)).to_the_end()
    assert (run.path, run.ending) == (path, ending)
    assert [each.code for each in explain(run.end)] == [ending] * (ending != "completed")


@pytest.mark.parametrize("outer", ["and", "or"])
def test_an_inclusive_join_in_a_loop_does_not_wait_for_the_next_round(outer):
    paths = f"s>{outer}1>or3>a?p>or4>c>{outer}2>xor>s?again or3>b?q>or4 {outer}1>d>{outer}2 xor>end"
    run = Driven(flow(paths, limits=WIDE), inputs={"p": True}).finish("s", "a")
    assert run.running == ["d", "c"]
    assert run.finish("d", "c").ending == "completed"


def test_a_loop_halts_before_the_step_past_its_bound():
    run = Driven(flow("a>xor>end?p xor>a", limits={"maxSteps": 5})).to_the_end()
    assert (run.path, run.ending, run.end["node"]) == ("a xor a xor a", "run-max-steps", "xor")


def test_the_host_has_ceilings_of_its_own():
    document = flow("and>a>end and>b>end and>c>end", limits=WIDE)
    run = Driven(document, limits={"maxSteps": 5, "maxParallel": 2})
    assert run.running == ["a", "b"]
    assert (run.to_the_end().steps, run.ending) == (5, "run-max-steps")
    assert Driven(flow("and>a>end and>b>end")).running == ["a"]


def test_a_loop_without_a_task_cannot_spin_for_long():
    run = Driven(flow("xor>xor2>end?p xor2>xor", limits={"maxSteps": 10**12}))
    assert run.ending == "run-spinning"


def test_time_counts_except_while_only_people_are_awaited():
    limits = {"maxDurationMs": 100}
    run = Driven(flow("a>b>timer>c>end", {"b": {"approval": "always"}}, limits=limits)).finish("a", after=10)
    assert run.wake_at is None
    run.send("answer", "b", after=10_000, granted=True).send("resume", after=10_000).finish("b", after=10)
    assert run.wake_at == run.now + 50
    assert run.send("clock", after=49).running == []
    assert run.send("clock", after=1).running == ["c"]
    assert run.wake_at == run.now + 30
    assert run.send("clock", after=30).ending == "run-max-duration"
    assert run.decisions[-2]["type"] == "cancel"


@pytest.mark.parametrize(
    ("completion", "report", "checks", "is_met"),
    [
        ({"type": "artifact", "produces": "bun"}, {}, [], False),
        ({"type": "artifact", "produces": "bun"}, {"artifacts": {"bun": {"path": "undigested"}}}, [], False),
        ({"type": "guardrail", "kind": "milestone"}, {"signals": ["checkpoint"]}, [], False),
        (
            {"type": "guardrail", "kind": "milestone"},
            {"signals": ["milestone"], "outcome": "blocked"},
            [],
            True,
        ),
        ({"type": "verification", "commands": ["x", "y"], "passIntent": "."}, {}, [0], False),
        ({"type": "verification", "commands": ["x", "y"], "passIntent": "."}, {}, [0, 1], False),
        ({"type": "verification", "commands": ["x", "y"], "passIntent": "."}, {}, [0, 0], True),
    ],
)
def test_a_contract_fails_closed_whatever_the_outcome(completion, report, checks, is_met):
    checks = [{"name": name, "exitCode": code} for name, code in zip("xy", checks, strict=False)]
    run = Driven(flow("a>end", {"a": {"completion": completion}}))
    run.send("report", "a", report={"outcome": "completed"} | report, checks=checks)
    assert run.ending == ("completed" if is_met else "run-contract-unmet")


def test_a_report_fills_its_own_variable_and_those_that_it_sets():
    run = Driven(flow("a>end", variables={"a": "object", "n": "integer"})).finish("a", score=9, set={"n": 2})
    assert run.variables.values == {
        "n": 2,
        "a": {"outcome": "completed", "artifacts": {"loaf": "warm"}, "score": 9},
    }


@pytest.mark.parametrize("values", [{"n": True}, {"n": 1.5}, {"n": "1"}, {"n": None}, {"other": 1}])
def test_values_are_type_checked(values):
    document = flow("a>end", variables={"n": "integer"})
    assert Driven(document).finish("a", set=values).ending == "run-bad-variable"
    assert refusal(Driven, document, inputs=values) == ["run-bad-input"]


@pytest.mark.parametrize("order", ["abc", "bca", "bac"])
def test_branches_that_write_one_variable_fail_in_any_order(order):
    run = Driven(flow("and>a>and2>end and>b>c>and2", variables={"n": "integer"}, limits=WIDE))
    for node in order:
        run.finish(node, set={} if node == "b" else {"n": 1})
    assert run.ending == "run-concurrent-write"


def test_a_join_orders_the_writes_before_and_after_it():
    run = Driven(flow("s>and>a>and2>c>end and>b>and2", variables={"n": "integer"}))
    run.finish("s", "a", set={"n": 1}).finish("b").finish("c", set={"n": 3})
    assert (run.ending, run.variables.values) == ("completed", {"n": 3})


@pytest.mark.parametrize(
    ("task", "effect", "reason"),
    [
        ({"approval": "always"}, "allow", "approval"),
        (EXTERNAL | {"approval": "never"}, None, "external"),
        (EXTERNAL, "allow", None),
        ({"approval": "never"}, "ask", "policy"),
        ({"completion": {"type": "skill-scripts", "scripts": ["x"]}}, None, "scripts"),
        ({"sideEffects": "workspace"}, None, None),
    ],
)
def test_who_is_asked_about(task, effect, reason):
    rules = [{"at": "before", "then": effect}] if effect else []
    run = Driven(flow("a>end", {"a": task}), policy=policy(*rules))
    assert (run.asking, run.running) == (([("a", reason)], []) if reason else ([], ["a"]))


def test_each_round_is_approved_and_a_denial_cancels_every_branch():
    run = Driven(flow("and>a>xor>end?p xor>a and>b>end", {"a": {"approval": "always"}}, limits=WIDE))
    run.send("answer", "a", granted=True).finish("a")
    assert (run.asking, run.running, run.status) == ([("a", "approval")], ["b"], "running")
    run.send("answer", "a", granted=False)
    assert (run.status, run.ending, run.running) == ("stopped", "run-denied", [])


def test_handoffs_go_on_and_needs_input_runs_again():
    run = Driven(flow("a>handoff>end?p", variables={"a": "object"})).finish("a", outcome="needs-input")
    assert (run.asking, run.variables.values) == ([("a", "needs-input")], {})
    run.send("answer", "a", granted=True, text="Rye.")
    assert [each.answers for each in run.tasks.values()] == [["Rye."]]
    assert run.finish("a", outcome="handoff").send("answer", "a", granted=True).asking == [
        ("handoff", "handoff")
    ]
    assert run.send("answer", "handoff", granted=True, set={"p": True}).ending == "completed"
    assert run.path == "a a handoff end"


@pytest.mark.parametrize(
    ("at", "condition", "path"),
    [
        ("run", when("workflow.sideEffects", "external"), ""),
        ("before", when("task.id", "b"), "a b"),
        ("after", when("report.outcome", "completed"), "a"),
    ],
)
def test_the_strictest_rule_of_a_policy_wins(at, condition, path):
    rules = policy(
        {"at": at, "then": "allow"}, {"at": at, "when": condition, "then": "deny", "reason": "No."}
    )
    run = Driven(flow("a>b>end", {"b": EXTERNAL}, variables={"a": "object"}), policy=rules).to_the_end()
    assert (run.path, run.ending, run.end["detail"]) == (path, "run-policy", "No.")
    assert ("a" in run.variables.values) == (at == "before")


def test_a_policy_can_ask_about_the_run_and_about_a_result():
    run = Driven(flow("a>end"), policy=policy({"at": "run", "then": "ask"}, {"at": "after", "then": "ask"}))
    assert run.send("answer", "", granted=True).finish("a").asking == [("a", "result")]
    assert run.send("answer", "a", granted=True).ending == "completed"


def test_only_passing_errors_are_retried_and_only_so_often():
    run = Driven(flow("a>end"))
    for delay in (1000, 2000):
        assert run.send("error", "a", kind="retryable", message="Busy.").wake_at == run.now + delay
        run.send("clock", after=delay)
    assert (run.steps, run.tasks[1].attempt) == (1, 3)
    assert run.send("error", "a", kind="retryable", message="Busy.").ending == "run-task-error"
    assert Driven(flow("a>end")).send("error", "a", kind="fatal", message="No.").ending == "run-task-error"


def test_an_interrupted_task_is_repeated_unasked_only_without_side_effects():
    document = flow("and>a>end and>b>end", {"b": {"sideEffects": "workspace"}}, limits=WIDE)
    run = Driven(document).send("resume")
    assert (run.running, run.asking) == (["a"], [("b", "repeat")])
    run.send("answer", "b", granted=True).send("error", "b", kind="interrupted", message="Slow.")
    assert run.asking == [("b", "repeat")]


def test_a_compensation_runs_alone_and_the_run_fails():
    def document(undoing):
        extensions = {"acx-exchange.run": {"compensation": {"a": undoing}}}
        return flow("and>a>end?p a>undo?q>b>end and>c>end", extensions=extensions, limits=WIDE)

    run = Driven(document("undo")).send("error", "a", kind="compensation", message="Half done.")
    assert run.running == ["undo"]
    assert run.finish("undo").ending == "run-compensated"
    assert (
        Driven(flow("a>end")).send("error", "a", kind="compensation", message="").ending == "run-task-error"
    )
    assert refusal(Driven, document("end")) == ["run-compensation"]


def test_an_unstaffed_participant_fails_only_when_reached():
    assert Driven(flow("xor>a?p>end xor>end"), staffing={}).ending == "completed"
    assert Driven(flow("a>end"), staffing={}).ending == "run-unstaffed"


def test_what_keeps_a_run_from_starting():
    document = flow("a>end", rac=[{"id": "recipe", "kind": "wiki", "description": "The recipe."}])
    rules = policy(
        {"at": "before", "when": {"not": when("task.sideEfects")}, "then": "deny"},
        {"at": "before", "when": when("report.outcome"), "then": "deny"},
        {"at": "run", "when": {"always": False}, "then": "deny"},
    )
    codes = refusal(Driven, document, policy=rules, only=["end"])
    assert codes == [*["policy-unknown-fact"] * 2, "invalid-value", "run-unknown-name", "run-context-missing"]


@pytest.mark.parametrize(
    "event",
    [
        {"type": "start", "at": 9},
        {"type": "clock", "at": 4},
        {"type": "answer", "at": 9, "activation": 1, "granted": True},
        {"type": "report", "at": 9, "activation": 2, "report": {"outcome": "completed"}},
    ],
)
def test_an_impossible_event_changes_nothing(event):
    run = Driven(flow("a>end")).send("clock", after=5)
    assert refusal(run.apply, event) == ["run-bad-event"]
    assert (run.now, run.finish("a").ending) == (5, "completed")
    assert refusal(run.send, "clock") == ["run-bad-event"]
