"""What passes review must deploy, and a reviewer's slips are named."""

from pathlib import Path

import pytest

from support.documents import workflow
from support.registries import publish, write
from support.repositories import REGISTRY, git, make_it_the_base

SETTINGS = Path("acx.toml")
LOGO, PAGE = Path("brand/logo.svg"), Path("brand/pages/404.html")


@pytest.fixture(autouse=True)
def _brand(review):
    write(Path(".git/info/exclude"), "/config\n")
    write(LOGO, "<svg/>")
    write(PAGE, "Lost")


def test_settings_may_come_with_their_files(review):
    write(SETTINGS, 'logo = "./brand/logo.svg"\ntemplates = "brand/pages/"\nsite_url = "https://example.org"')
    assert review().faults == []


@pytest.mark.parametrize(
    "line",
    [
        'logo = "brand/none.svg"',
        'logo = "../logo.svg"',
        'templates = "brand/logo.svg"',
        'site_url = "example.org"',
    ],
)
def test_settings_that_would_stop_the_build_fail(review, line):
    write(SETTINGS, f"version = 1\n{line}\n")
    [fault] = review()["what_contradicts_prior_state"]
    assert (fault["code"], fault["file"], fault["line"]) == ("settings", "acx.toml", 2)


@pytest.mark.parametrize("change", [LOGO.unlink, PAGE.unlink, lambda: write(LOGO, " " * (2**20 + 1))])
def test_what_the_settings_name_must_stay_usable(review, change):
    write(SETTINGS, 'logo = "brand/logo.svg"\ntemplates = "brand/pages"\n')
    make_it_the_base()
    change()
    assert review().faults == ["settings"]


def test_an_author_is_not_blamed_for_the_bases_logo(review):
    write(SETTINGS, 'logo = "brand/none.svg"\n')
    make_it_the_base()
    publish(REGISTRY, workflow({"version": "1.0.1"}))
    assert review().faults == []


def test_review_says_what_it_did_not_see(acx):
    assert acx("review", "--base", "main").err == ""
    publish(REGISTRY, workflow({"version": "1.0.1"}))
    assert "not committed" in acx("review", "--base", "main").err


def test_a_branch_that_only_a_remote_has_is_named(acx):
    git("update-ref", "refs/remotes/origin/theirs", "HEAD")
    assert "Name it as origin/theirs." in acx("review", "--base", "main", "--head", "theirs").err
