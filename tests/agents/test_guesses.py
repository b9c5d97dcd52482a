"""A `once` call does not run at first with an argument that the model seems to have made up. The model is scripted."""

import pytest
from harness import events
from scenes import Bank, echo, ended, refund, running

from perdure import App, ModelProfile, tool
from perdure.domain.agents.claims import REMINDER
from perdure.domain.agents.guesses import HELD_BACK, Grounds
from perdure.domain.base import to_json
from perdure.domain.llm.messages import Image, Message, ToolCall
from perdure.domain.llm.prompts import IF_NOT_DONE
from perdure.testing import Call

pytestmark = pytest.mark.guarantee(62)

LOOK_UP = Call("late_order")


@tool(effect="read")
def late_order() -> str:
    """The order that is late."""
    return "A-7, of 2 items at 1900 cents"


@pytest.fixture(autouse=True)
def _as_by_default(model, monkeypatch):
    monkeypatch.delenv("LLM_CHECK_GUESSES")


def guesses(request, arguments, *later, look_ups=("find",), definition=""):
    messages = [Message.of("system", "Today is 2027-01-15."), Message.of("user", request), *later]
    return Grounds(messages, look_ups).guesses(arguments, definition)


@pytest.mark.parametrize(
    ("request_", "value"),
    [
        ("Mail ANN@example.com.", "ann@example.com"),
        ("Pay DE89 3704 0044 0532 0130 00", "DE89370400440532013000"),
        ("Ring (555) 014-2000", "5550142000"),
        ("Refund a102", "A-102"),
        ("Pay $1,200.50.", 1200.5),
        ("Zahle 1.200,50 €", "1200.50"),
        ("Pay $12.50", 1250),
        ("退款\uff13\uff18元", 38),
        ("North,4,136", 136),
        ("Take off 8", -8),
        ("Book a seat", 1),
        ("Book it for tomorrow", "2027-01-16T15:00:00Z"),
        ("Tell her", "The 3 parcels have come"),
        ("Mark it", "urgent"),
        ("Send it", True),
    ],
)
def test_what_was_given_or_is_the_agents_own_work_is_no_guess(request_, value):
    assert guesses(request_, {"value": value}) == []


@pytest.mark.parametrize(
    ("request_", "arguments", "found"),
    [
        ("Mail Ann", {"to": "ann@example.com"}, ['to="ann@example.com"']),
        ("Mail Ann", {"mail": {"cc": ["ann@example.com"]}}, ['cc="ann@example.com"']),
        ("Mail Müller", {"to": "müller@example.com"}, ['to="müller@example.com"']),
        ("Refund it", {"order": "4711-01"}, ['order="4711-01"']),
        ("Refund A-102 in full", {"order": "A-102", "euros": 102}, ["euros=102"]),
        ("Refund Bo Lind", {"customer_id": "Bo Lind", "paid": "cash"}, ['customer_id="Bo Lind"']),
        ("Tell Bo", {"userIds": ["bo"]}, ['userIds="bo"']),
        ("Raise it by 3", {"euros": 15}, ["euros=15"]),
        ("Pay what is owed", {"euros": 0}, ["euros=0"]),
        ("Pay 120", {"euros": "150.00"}, ['euros="150.00"']),
        ("Book it at 3 pm", {"start_hour": 15, "room": 12}, ["room=12"]),
    ],
)
def test_a_value_from_nowhere_is_a_guess(request_, arguments, found):
    assert guesses(request_, arguments) == found


@pytest.mark.parametrize("value", [0.00001, 1e16, 10**36, "X-1", [number + 0.5 for number in range(60)]])
def test_whatever_was_refused_passes_the_second_time(value):
    tried = Message("assistant", (ToolCall(name="pay", arguments=to_json({"value": value})),))

    assert guesses("Pay", {"value": value})
    assert guesses("Pay", {"value": value}, tried) == []


def test_a_word_passes_as_an_id_if_its_author_offers_it_or_no_look_up_is_still_due():
    arguments = {"calendar_id": "primary"}

    assert guesses("Book it", arguments) == ['calendar_id="primary"']
    assert guesses("Book it", arguments, definition="Usually `primary`") == []
    assert guesses("Book it", arguments, Message.of("system", "Use the primary calendar")) == []
    assert guesses("Book it in team-east", {"calendar_id": "team-east"}) == []
    assert guesses("Book it", arguments, look_ups=()) == []
    assert guesses("Book it", arguments, Message.result("1", "One calendar")) == []


def test_a_number_may_be_worked_out_from_a_result_but_an_id_may_not():
    arguments, result = {"order": "A-9", "euros": 22}, Message.result("1", "price: 19")

    assert guesses("Raise it by 3", arguments, result) == ['order="A-9"']
    assert guesses("Raise it by 3", arguments, look_ups=()) == ['order="A-9"']
    assert guesses("Raise it by 3", arguments, Message.result("1", "Error: no such")) == ['order="A-9"', "euros=22"]


def test_a_value_may_come_from_the_tools_definition_or_from_a_picture():
    picture = Image(sha256="0", media_type="image/png", width=1, height=1, name="invoice.png")

    assert guesses("Make it urgent", {"priority": "P1"}, definition='{"enum": ["P1", "P2"]}') == []
    assert guesses("Pay this", {"account": "X-1"}, Message.of("user", "", [picture])) == []


async def test_a_call_beside_its_look_up_waits_for_the_result(model, client):
    bank = Bank()
    model.on("task", [LOOK_UP, refund("A-1", cents=4000)], refund("A-7", cents=3800), echo)
    async with running(client, App("shop", tools=[late_order, bank.tool()])) as handle:
        mission = await ended(handle)

    assert (bank.runs, len(mission.effects), mission.shortfalls) == ([("A-7", 3800)], 1, ())
    [failed] = await events(handle, "tool.failed")
    assert failed.data["result"].startswith('Error: order="A-1", cents=4000 looks made up')
    second = model.received("task")[1]
    assert second.results[1].endswith("first call late_order.")
    assert IF_NOT_DONE not in second.text


async def test_a_refused_reply_that_is_sent_again_repeats_nothing(model, client):
    bank, both = Bank(), [refund("A-7"), refund("A-8")]
    model.on("task", LOOK_UP, both, both, "Refunded")
    async with running(client, App("shop", tools=[late_order, bank.tool()])) as handle:
        assert (await ended(handle)).shortfalls == ()

    assert sorted(bank.orders) == ["A-7", "A-8"]
    assert HELD_BACK in model.received("task")[2].results[1]


async def test_another_change_does_not_hide_a_call_that_was_dropped_many_turns_ago(model, client):
    bank, looks = Bank(), [Call("read_artifact", name=f"note{number}") for number in range(6)]
    later = [call for look in looks for call in (look, [LOOK_UP, look])]
    model.on("task", LOOK_UP, refund("A-7"), refund("A-8"), *later, "Both are refunded.")
    async with running(client, App("shop", tools=[late_order, bank.tool()])) as handle:
        mission = await ended(handle)

    assert (bank.orders, [each.kind for each in mission.shortfalls]) == (["A-7"], ["no_change"])
    assert mission.answer.startswith("No change is confirmed")


async def test_an_agent_that_is_sure_makes_the_call_again(model, client):
    bank = Bank()
    model.on("task", refund("A-1"), refund("A-1"), "Refunded")
    async with running(client, App("shop", tools=[bank.tool()])) as handle:
        mission = await ended(handle)

    assert (bank.orders, mission.shortfalls, len(await events(handle, "tool.failed"))) == (["A-1"], (), 1)


async def test_an_agent_that_stops_at_the_refusal_falls_short_whatever_the_route_said(model, client):
    bank = Bank()
    model.on("task", refund("A-1"), "It has been refunded.", "No change needed: it has been refunded.")
    async with running(client, App("shop", tools=[bank.tool()])) as handle:
        mission = await ended(handle)

    assert (bank.runs, [each.kind for each in mission.shortfalls]) == ([], ["no_change"])
    assert mission.answer.startswith("Nothing has been changed")
    assert REMINDER in model.received("task")[2].text


@pytest.mark.parametrize(
    ("effect", "models"), [("idempotent", {}), ("once", {"default": ModelProfile(check_guesses=False)})]
)
async def test_only_once_calls_are_checked_and_a_profile_can_turn_that_off(model, client, effect, models):
    bank = Bank()
    model.on("task", refund("A-1"), echo)
    async with running(client, App("shop", tools=[bank.tool(effect=effect)], models=models)) as handle:
        assert (await ended(handle)).answer == "receipt-1"
