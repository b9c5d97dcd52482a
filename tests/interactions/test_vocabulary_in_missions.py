import subprocess
import sys
from pathlib import Path

import pytest
from scenes import asked, ended, serving

from perdure import App, Oversight

EXAMPLE = Path(__file__).parents[2] / "examples/vocabulary"
APP = App("words", vocabulary=EXAMPLE / "vocabulary.yaml")


async def test_a_vague_term_is_settled_before_any_model_call(model, client):
    model.on("task", "Done")
    cases = [
        ("List the recent orders", "the second one", "last 30 days (the 30 days up to yesterday)"),
        ("列出最近的订单", "第一个", "this week (since Monday)"),
        ("What sold lately?", "2 weeks", "2 weeks"),
    ]
    async with serving(APP):
        for request, answer, meaning in cases:
            model.requests.clear()
            handle = await client.start(request, app=APP)
            question = await asked(handle)
            assert (question.kind, question.options) == ("question", ("this week", "last 30 days"))
            assert question.prompt.startswith("How far back should I look?\n1. this week")
            assert model.requests == []

            await handle.answer(question.id, answer)
            await ended(handle)
            assert [each.operation for each in model.requests if meaning in each.text] == ["route", "task"]


async def test_each_of_the_first_three_terms_is_asked_once_through_a_restart(model, client, tmp_path):
    path = tmp_path / "words.yaml"
    path.write_text(
        "".join(f"- {{term: {word}, options: [{word}1, {word}2]}}\n" for word in ("big", "old", "hot", "far"))
    )
    app, question, options = App("many-words", vocabulary=path), None, []
    model.on("task", "Done")
    handle = await client.start("Find big, old, hot and far stars", app=app)
    for answer in ("2", "whichever", "HOT1"):
        async with serving(app):
            question = await asked(handle, besides=question)
        options.append(question.options[0])
        await handle.answer(question.id, answer)
    async with serving(app):
        await ended(handle)

    assert options == ["big1", "old1", "hot1"]
    assert all(meaning in model.received("task")[0].text for meaning in ("big2", "whichever", "hot1"))


@pytest.mark.parametrize(("text", "questions"), [("Recent orders, from this week", True), ("Recent orders", False)])
async def test_nothing_is_asked_if_the_request_names_an_option_or_questions_are_off(model, client, text, questions):
    app = App(vocabulary=APP.vocabulary, oversight=Oversight(questions=questions))
    model.on("task", "Done")
    async with serving(app):
        mission = await (await client.start(text, app=app)).wait()
    assert (mission.status, mission.answer) == ("completed", "Done")


@pytest.mark.setup
def test_the_example_asks_at_the_terminal(model):
    model.on("task", lambda request: "Since Monday" if "this week (since Monday)" in request.text else "Unsure")
    output = subprocess.check_output([sys.executable, EXAMPLE / "clarify.py"], input="1\n", text=True)
    assert output.startswith("How far back should I look?") and output.endswith("> Since Monday\n")
