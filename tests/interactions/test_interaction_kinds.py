"""What an answer does comes from its kind's row, never from the option's word."""

from datetime import UTC, datetime
from typing import get_args

import pytest

from perdure import Expiry, Oversight
from perdure.domain.interactions.answers import Ask, parse_answer
from perdure.domain.interactions.kinds import KINDS, InteractionKind, KindSpec, OptionSpec
from perdure.domain.missions import changes as c
from perdure.domain.missions.state import MissionState

WORDS = ("more", "retry", "finish", "approve", "not-happened")


def state_after(kind, word):
    state = MissionState(plan_version=3)
    state._apply(c.Asked(ask=Ask(id="a", kind=kind, headline="?"), at=datetime(2026, 1, 1, tzinfo=UTC)))
    state._apply(c.Answered(interaction="a", kind=kind, answer="ref", choice=parse_answer(kind, word).choice))
    return state


def test_every_kind_has_a_row():
    assert set(KINDS) == set(get_args(InteractionKind))


@pytest.mark.parametrize("word", WORDS)
@pytest.mark.parametrize("kind", ["review", "budget", "credit", "plan"])
def test_a_kind_that_offers_another_kinds_word_grants_nothing(monkeypatch, kind, word):
    monkeypatch.setitem(KINDS, kind, KindSpec("New", tuple(OptionSpec(each, "proceed", each) for each in WORDS)))
    assert state_after(kind, word) == MissionState(plan_version=3)
    assert Oversight(expiry={kind: Expiry(seconds=1, default=word)}).expiry[kind].default == word


@pytest.mark.parametrize(
    ("action", "changed"),
    [
        ("grant_budget", {"grants": 1}),
        ("top_up", {"top_ups": 1}),
        ("finish_early", {"finishing": True}),
        ("approve_plan", {"approved_version": 3}),
    ],
)
def test_an_action_has_its_effect_under_any_word(monkeypatch, action, changed):
    monkeypatch.setitem(KINDS, "review", KindSpec("New", (OptionSpec("yes", action, "Yes"),)))
    assert state_after("review", "yes") == MissionState(plan_version=3, **changed)
