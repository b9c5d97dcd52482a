import pytest
from hypothesis import given
from hypothesis import strategies as st

from perdure.domain.interactions.vague_terms import Term, meaning_of, question_for, resolve, vague_terms

RECENT = Term(
    term="recent",
    aliases=["lately", "最近"],
    options=[
        {"label": "this week", "aliases": ["本周"]},
        {"label": "last 30 days", "meaning": "up to yesterday", "aliases": ["a month", "一个月"]},
        {"label": "this year"},
    ],
)
SECOND = """2|2.| 2) |(2)|option 2|Option #2|#2|No. 2|\uff12|②|two|the second one|Second.|2nd|the 2nd option|2, please
    |第二个|第2个|第 2 个|第二個。|二|选2|我选第二个|选项二|2番目|\uff12番|二番目です|2つ目|I'll take the second one
    |LAST 30 DAYS|"last  30 days"|the last 30 days|A month|一个月|2. last 30 days|2. last 30 days (up to yesterday)"""
NONE = """not the second|2 weeks|1 or 2|1, 2|0|4|-2|2.5|.2|1 2|the fourth one|第四个|不是第二个|两个|2个月|十二
    |last week|this|this week or this year|1. last 30 days|second to last|a second|2?|the one||..."""


@pytest.mark.parametrize("answer", SECOND.split("|"))
def test_the_ways_to_name_the_second_option(answer):
    assert resolve(RECENT.options, answer) == 1


@pytest.mark.parametrize("answer", ["last", "The last one", "最后一个", "最後", "third"])
def test_the_ways_to_name_the_last_option(answer):
    assert resolve(RECENT.labels, answer) == 2


@pytest.mark.parametrize("answer", [*NONE.split("|"), pytest.param("9" * 5000, id="long")])
def test_an_answer_that_does_not_name_one_option_is_not_guessed_at(answer):
    assert resolve(RECENT.options, answer) is None


@pytest.mark.parametrize(
    ("labels", "answer", "index"),
    [
        (["2", "5", "10"], "2", 0),
        (["2", "5", "10"], "\uff12.", 0),
        (["2", "5", "10"], "10", 2),
        (["2", "5", "10"], "option 2", 1),
        (["2", "5", "10"], "second", 1),
        (["last", "first"], "last", 0),
        (["C", "C#", "C++"], "c#", 1),
        (["2 weeks", "1 week"], "2 weeks", 0),
    ],
)
def test_a_label_wins_over_a_position(labels, answer, index):
    assert resolve(labels, answer) == index


def test_an_alias_of_two_options_chooses_neither():
    term = Term(term="big", options=[{"label": "tall", "aliases": "large"}, {"label": "wide", "aliases": "large"}])
    assert resolve(term.options, "large") is None


@given(st.text(), st.integers(0, 3))
def test_any_answer_gives_an_option_or_none(answer, count):
    assert resolve(RECENT.options[:count], answer) in (None, *range(count))


def test_the_question_numbers_the_options_and_the_meaning_follows_the_answer():
    asked = 'What do you mean by "recent"?\n1. this week\n2. last 30 days (up to yesterday)\n3. this year'
    assert question_for(RECENT) == asked
    assert question_for(RECENT.model_copy(update={"question": "When?"})).startswith("When?\n1. ")
    assert [meaning_of(RECENT, each) for each in ("1", "2nd", " since Easter\n")] == [
        "this week",
        "last 30 days (up to yesterday)",
        "since Easter",
    ]


@pytest.mark.parametrize(
    ("text", "vague"),
    [
        ("Show RECENT orders", True),
        ("What sold (lately)?", True),
        ("看看最近的订单", True),
        ("看看recent订单", True),
        ("Recent orders of this weekend", True),
        ("What sold recently?", False),
        ("Sort by most_recent", False),
        ("Recent orders, from the Last 30\ndays", False),
        ("看看最近一个月的订单", False),
        ("", False),
    ],
)
def test_a_term_is_vague_if_it_is_used_as_a_word_with_none_of_its_options(text, vague):
    assert vague_terms([RECENT], text) == [RECENT] * vague


def test_a_word_inside_a_longer_term_is_not_a_use_of_its_own():
    top = Term(term="top", options="five, ten")
    customers = Term(term="top customers", options=["customers", "resellers"])
    assert vague_terms([top, customers], "List our top customers") == [customers]
    assert vague_terms([top, customers], "List top customers and top products") == [top, customers]


def test_a_large_vocabulary_finds_one_term_at_the_end_of_a_long_text():
    terms = [*(Term(term=f"order {n}x", options="a, b") for n in range(500)), RECENT]
    assert vague_terms(terms, "An order came in recently. " * 100_000 + "And lately?") == [RECENT]
