"""`acx context doctor` and `acx context resolve`."""

from pathlib import Path

import pytest

from support.documents import TOKEN
from support.registries import write
from support.skills import author, skill_md

SKILL = "skills/knead/SKILL.md"
FILES = {
    "AGENTS.md": "See [the oven](memory/my%20oven.md#heat), <https://example.org> and `[code](none)`.\n",
    SKILL: skill_md(more="allowed-tools: Read Bash(git log)\n"),
    "skills/sweep/SKILL.md": skill_md("sweep", body="Use a broom.\n"),
    "memory/my oven.md": "It runs hot.\n",
    "policies/safety.yaml": "forbidden_permissions: [network]\n",
    "evals/bread.jsonl": '{"task": "Knead"}\n\n',
}


def run(acx, *command, files=None):
    author({name: text for name, text in (FILES | (files or {})).items() if text is not None}, ".")
    return acx("context", *command, "--json")


def test_a_sound_workspace_passes(acx):
    result = run(acx, "doctor")
    assert (result.code, result.codes) == (0, [])
    assert result.json["files"] == {"instructions": 1, "skill": 2, "memory": 1, "policy": 1, "eval": 1}


@pytest.mark.parametrize(
    ("files", "code", "exit_code"),
    [
        ({"AGENTS.md": None}, "workspace-instructions", 1),
        ({"AGENTS.md": "x" * 131_073}, "limit-exceeded", 1),
        ({"AGENTS.md": "![a](missing.png)"}, "workspace-link", 1),
        ({"memory/a.md": f"Use {TOKEN}"}, "secret", 1),
        ({"memory/a.md": "a\U000e0041"}, "hidden-text", 1),
        ({"memory/a.md": "a".encode("utf-16")}, "not-utf8", 1),
        ({"memory/a.txt": "a"}, "workspace-file-unread", 0),
        ({"skills/other/README.md": "a"}, "workspace-skills", 0),
        ({SKILL: "Fold."}, "skill-front-matter", 1),
        ({SKILL: skill_md("sweep")}, "workspace-skill-twice", 1),
        ({SKILL: skill_md(more="id: knead\nversion: 1\n")}, "workspace-front-matter", 0),
        ({"policies/more.yml": "forbidden_permissions: Bash"}, "workspace-permission", 1),
        ({"policies/more.yml": "a: [b"}, "workspace-policy", 1),
        ({"policies/more.yml": "just words"}, "workspace-policy", 1),
        ({"evals/bread.jsonl": "{}\n{,}\n"}, "json-syntax", 1),
    ],
)
def test_each_fault_is_found(acx, files, code, exit_code):
    result = run(acx, "doctor", files=files)
    assert (result.codes, result.code) == ([code], exit_code)


def test_a_task_gets_what_binds_it_and_what_matches(acx):
    result = run(acx, "resolve", "--task", "Kneading by the oven").json
    assert {each["path"]: each["reason"] for each in result["selected"]} == {
        "AGENTS.md": "required",
        "policies/safety.yaml": "required",
        SKILL: "matches kneading",
        "memory/my oven.md": "matches oven",
        "evals/bread.jsonl": "matches kneading",
    }
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in FILES.items()}
    assert run(acx, "resolve", "--task", "Kneading by the oven", files=saved).json == result


def test_no_task_goes_without_its_policies(acx):
    assert run(acx, "resolve", "--task", "Knead", "--budget", "99").codes == ["context-over-budget"]
    assert run(acx, "resolve", "--task", "Knead", files={SKILL: b"\xff"}).code == 0
    assert run(acx, "resolve", "--task", "Knead", files={"policies/b.md": b"\xff"}).code == 1


@pytest.mark.parametrize(("link", "target"), [("memory/a.md", "private/a.md"), ("memory/b", "private")])
def test_nothing_outside_the_workspace_is_selected(acx, tmp_path, link, target):
    write(Path("private/a.md"), "knead in secret")
    author(FILES, "agent")
    Path("agent", link).symlink_to(tmp_path / target)
    result = acx("context", "resolve", "--task", "knead", "--workspace", "agent", "--json")
    assert result.codes == ["leaves-workspace"]
    assert "in secret" not in result.out


@pytest.mark.parametrize(("name", "exit_code"), [("memory/a.md", 0), ("AGENTS.md", 1)])
@pytest.mark.parametrize(("text", "code"), [(TOKEN, "secret"), ("\U000e0041", "hidden-text")])
def test_no_task_gets_a_credential_or_hidden_text(acx, name, exit_code, text, code):
    result = run(acx, "resolve", "--task", "Knead", files={name: f"Knead with {text}"})
    assert (result.code, result.codes) == (exit_code, [code])
    assert "Knead with" not in result.out


def test_policies_that_cannot_be_listed_are_not_passed_over(acx):
    Path("policies").symlink_to("unmounted")
    assert acx("context", "resolve", "--task", "Knead", "--json").codes == ["file-error"]
