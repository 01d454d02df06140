import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from acx.core.levels import multibase
from acx.core.levels.issuers import owner_of
from acx.core.levels.rating import Rating, lowest_level, rate, tier_of
from support.levels import base58, independent_rating


@settings(max_examples=60)
@given(st.lists(st.tuples(st.floats(0, 60), st.booleans()), min_size=1, max_size=40))
def test_ratings_are_those_of_an_independent_trueskill(games):
    ours, theirs = rate(games), independent_rating(games)
    # That library approximates the normal distribution, to about seven digits.
    assert (ours.mu, ours.sigma) == pytest.approx((theirs.mu, theirs.sigma), abs=1e-4)


@pytest.mark.parametrize("games", [[(100, True)] * 1000 + [(0, False)], [(0, False)] * 1000 + [(100, True)]])
def test_the_greatest_upsets_still_give_a_rating(games):
    rating = rate(games)
    assert -100 < rating.mu < 200
    assert 0 < rating.sigma < 25 / 3


def test_the_gate_needs_games_certainty_and_a_level():
    assert Rating(20, 1.49, 30).shortfall is None
    assert "29 of the 30" in Rating(20, 1.49, 29).shortfall
    assert "1.500" in Rating(20, 1.5, 30).shortfall
    assert "level is 0" in Rating(4, 1.4, 30).shortfall


def test_tiers_are_those_of_the_standard():
    levels = (0, 4, 5, 10, 15, 20, 25, 30, 34, 35, 80)
    tiers = "intern intern junior mid senior staff principal distinguished distinguished legend legend"
    assert list(map(tier_of, levels)) == tiers.split()
    assert lowest_level({"careerTier": "senior", "acxLevel": 3}) == 15
    assert lowest_level({"careerTier": "junior", "acxLevel": 12}) == 12


@given(st.binary(max_size=70).map(lambda data: bytes(len(data) % 3) + data))
def test_base58_keeps_leading_zeros(data):
    assert multibase.encode(data) == base58(data)
    assert multibase.decode(base58(data)) == data


@pytest.mark.parametrize(
    ("publisher", "owner"),
    [
        ("com.example", "com.example"),
        ("com.example.team/a", "com.example"),
        ("com.example/a.b", "com.example"),
        ("io.github.one.tools", "io.github.one"),
        ("uk.co.example.team", "uk.co.example"),
        ("io.github", "io.github"),
    ],
)
def test_a_name_belongs_to_whoever_registered_its_domain(publisher, owner):
    assert owner_of(publisher) == owner
