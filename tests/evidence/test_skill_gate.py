"""`acx skill apply-edit`."""

import hashlib
import json
import os
from pathlib import Path

import pytest

from support.documents import TOKEN
from support.evidence import RECEIPTS, receipts
from support.registries import tree, write
from support.skills import skill_md

SKILL = Path("skills/knead/SKILL.md")
OLD, NEW = skill_md(), skill_md(body="Fold, then turn.\nRest.\n")
VALIDATION = "evals/skill-validation/rest.json"
SHARED = {"skill_id": "knead", "validation_task": "Bäck", "baseline_score": 0.5, "validation_score": 1.0}
SHARED |= {"timestamp": "2026-06-01T00:00:00Z"}
EDIT = SHARED | {
    "schema_version": "skill-edit.v1",
    "skill_path": str(SKILL),
    "edit_id": "rest",
    "edit_type": "add",
    "target": "then turn.\n",
    "replacement": "Rest.\n",
    "reason": "It tore.",
    "evidence": [],
    "proposed_by": "baker",
    "validation_receipt": VALIDATION,
}
# It prefers any other text to the one in the workspace.
EAGER = f"cmp -s - {SKILL} && echo 0 || echo 1"


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def validate(**changes):
    receipt = SHARED | {"schema_version": "skill-validation.v1", "evaluator": "taster"}
    receipt |= {"old_hash": sha256(OLD), "proposed_new_hash": sha256(NEW)} | changes
    receipt.setdefault("receipt_hash", sha256(json.dumps(receipt, sort_keys=True, separators=(",", ":"))))
    write(Path(VALIDATION), json.dumps(receipt, ensure_ascii=False))


@pytest.fixture
def apply(acx):
    write(SKILL, OLD)

    def run(script=None, *options, **changes):
        evaluate = ["--evaluate", f"sh {write(Path('evaluate.sh'), script)}"] if script else []
        edit = write(Path("edit.json"), EDIT | changes)
        return acx("skill", "apply-edit", "--edit", edit, "--json", *evaluate, *options)

    return run


def assert_rejected(result, code):
    assert (result.code, result.codes, SKILL.read_text()) == (1, [code], OLD)
    assert (receipts()[-1]["decision"], receipts()[-1]["objections"]) == ("rejected", [code])


def test_a_validated_edit_is_applied_once(apply):
    validate()
    assert (apply().code, SKILL.read_text()) == (0, NEW)
    assert (apply().codes, SKILL.read_text()) == (["edit-not-validated"], NEW)
    assert [(each["decision"], each.get("evidence")) for each in receipts()] == [
        ("accepted", "asserted"),
        ("rejected", None),
    ]
    assert receipts()[0]["newHash"] == f"sha256:{sha256(NEW)}"


@pytest.mark.parametrize(
    "changes",
    [
        {"old_hash": sha256("other")},
        {"proposed_new_hash": sha256("other")},
        {"receipt_hash": sha256("other")},
        {"skill_id": "other"},
        {"validation_task": "other"},
        {"validation_score": 0.9},
    ],
)
def test_the_validation_must_match(apply, changes):
    validate(**changes)
    assert_rejected(apply(), "edit-not-validated")


@pytest.mark.parametrize("name", [None, "rest.json", "evals/skill-validation/../../rest.json"])
def test_a_validation_elsewhere_does_not_count(apply, name):
    validate()
    os.rename(VALIDATION, "rest.json")
    assert_rejected(apply(validation_receipt=name), "edit-not-validated")


def test_an_equal_score_is_no_gain(apply):
    validate(validation_score=0.5)
    assert_rejected(apply(validation_score=0.5), "edit-no-gain")


def test_the_gate_measures_both_scores_on_copies(apply):
    write(SKILL.with_name("extra.md"), "0.75")
    script = f"""grep -q Rest {SKILL} && exit 1; test "$ACX_TASK" = Bäck || exit 1; echo Tasting
        grep -q Rest "$ACX_SKILL_FILE" && cat "$(dirname "$ACX_SKILL_FILE")/extra.md" || echo 0.25"""
    assert (apply(script, validation_score=0).code, SKILL.read_text()) == (0, NEW)
    assert [receipts()[0][name] for name in ("baseline", "candidate", "evidence")] == [0.25, 0.75, "measured"]


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("grep -q Rest && echo 0.1 || echo 0.2", "edit-no-gain"),
        ("echo 1; exit 1", "evaluator-failed"),
        ("echo nan", "evaluator-failed"),
        ("echo 85", "evaluator-failed"),
        ("echo good", "evaluator-failed"),
    ],
)
def test_a_measurement_overrules_the_edits_own_word(apply, script, code):
    validate()
    assert_rejected(apply(script), code)


def test_an_evaluator_has_a_time_limit(apply):
    assert_rejected(apply("sleep 60", "--timeout", "0.1"), "evaluator-failed")


def test_a_change_made_during_the_evaluation_is_kept(apply):
    result = apply(f"grep -q Rest && echo Mine >> {SKILL} && echo 1 || echo 0")
    assert (result.codes, SKILL.read_text()) == (["edit-overtaken"], OLD + "Mine\n")


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"target": "absent"}, "edit-target"),
        ({"target": "knead"}, "edit-target"),
        ({"target": "--\nF", "edit_type": "replace", "replacement": "--\nF"}, "edit-target"),
        ({"skill_id": "other"}, "edit-path"),
        ({"target": "Does knead.\n", "replacement": "allowed-tools: Bash\n"}, "edit-powers"),
        ({"replacement": "Today is !`date`."}, "edit-powers"),
        ({"target": "description", "edit_type": "delete"}, "skill-front-matter"),
        ({"replacement": "\U000e0041"}, "hidden-text"),
    ],
)
def test_an_edit_stays_within_its_bounds(apply, changes, code):
    assert_rejected(apply(EAGER, **changes), code)


def test_no_credential_reaches_a_skill_or_a_receipt_but_one_can_be_removed(apply):
    assert apply(EAGER, reason=TOKEN).codes == ["secret"]
    write(SKILL, f"{OLD}{TOKEN[:9]}, {TOKEN}")
    assert apply(EAGER, target=f".\n{TOKEN[:9]}", replacement=TOKEN[9:]).codes == ["secret"]
    assert apply(EAGER, target=TOKEN, edit_type="delete", replacement=None).code == 0
    assert TOKEN not in RECEIPTS.read_text("utf-8") + SKILL.read_text()


def test_a_file_keeps_its_mark_line_endings_and_mode(apply):
    def saved(text):
        return ("\ufeff" + text.replace("\n", "\r\n")).encode()

    write(SKILL, saved(OLD)).chmod(0o660)
    assert apply(EAGER, edit_type="replace", target="\nFold, then turn.\n", replacement="\nA\nB\n").code == 0
    assert (SKILL.read_bytes(), SKILL.stat().st_mode & 0o777) == (saved(skill_md(body="A\nB\n")), 0o660)


@pytest.mark.parametrize(
    "path",
    [
        "outside/SKILL.md",
        "skills/../SKILL.md",
        "skills/../outside/SKILL.md",
        "skills/..\\outside/SKILL.md",
        "{root}/outside/SKILL.md",
        "skills/knead/notes.md",
        "skills/a\0b/SKILL.md",
        "skills/linked-folder/SKILL.md",
        "skills/linked-file/SKILL.md",
        "skills/loop/SKILL.md",
    ],
)
def test_no_edit_reaches_outside_the_skills(apply, tmp_path, path):
    for name in ("outside/SKILL.md", "SKILL.md", "skills/knead/notes.md"):
        write(Path(name), OLD)
    Path("skills/linked-folder").symlink_to("../outside")
    Path("skills/loop").symlink_to("loop")
    Path("skills/linked-file").mkdir()
    Path("skills/linked-file/SKILL.md").symlink_to("../../outside/SKILL.md")
    result = apply("grep -q Rest && echo 1 || echo 0", skill_path=path.format(root=tmp_path))
    assert result.json["decision"] == "rejected"
    assert {data for name, data in tree(tmp_path).items() if name.endswith(".md")} == {OLD.encode()}


def test_a_hard_link_to_the_skill_is_left_as_it_was(apply):
    os.link(SKILL, "outside.md")
    assert (apply(EAGER).code, Path("outside.md").read_text()) == (0, OLD)


def test_an_edit_without_scores_takes_those_of_its_validation(acx):
    write(SKILL, OLD)
    validate()
    edit = write(Path("edit.json"), {name: EDIT[name] for name in EDIT if not name.endswith("_score")})
    result = acx("skill", "apply-edit", "--edit", edit, "--json")
    assert (result.code, result.json.get("candidate"), SKILL.read_text()) == (0, 1, NEW)


@pytest.mark.parametrize("edit_type", ["add", "replace"])
def test_hidden_text_that_is_there_is_no_cover_for_more(apply, edit_type):
    write(SKILL, OLD + "\U000e0041")
    result = apply(EAGER, edit_type=edit_type, target="\U000e0041", replacement="\U000e0042")
    assert result.codes == ["hidden-text"]
    assert apply(EAGER).code == 0


def test_an_evaluator_that_removes_receipts_is_noticed(apply):
    apply()
    assert (apply(f"rm -rf .acx; {EAGER}").codes, SKILL.read_text()) == (["chain-cut-off"], OLD)
