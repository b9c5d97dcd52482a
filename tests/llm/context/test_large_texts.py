"""Results, briefs and evidence that are larger than a window."""

import re

import pytest
from harness import plan, task

import perdure
from perdure import Agent, App, Limits, tool
from perdure.testing import Call, Failure

LIMITS = Limits(max_turns=60, max_attempts=1, max_plan_versions=1)
ARTIFACT = re.compile(r"overflow/\w+\.txt")
MORE = re.compile(r"\n\[[\d,]+ more characters\. Call again with offset=(\d+)\.\]$")


class Pager:
    """An agent that reads the first artifact that it is pointed to, to its end."""

    def __init__(self):
        self.name, self.text = None, ""

    def __call__(self, request):
        if not self.name:
            self.name = ARTIFACT.search(request.text)[0]
            return Call("read_artifact", name=self.name)
        self.text += MORE.sub("", page := request.results[-1])
        more = MORE.search(page)
        return Call("read_artifact", name=self.name, offset=int(more[1])) if more else "read"


async def test_a_result_of_three_megabytes_becomes_a_preview_and_can_be_read_anywhere(model, client, window):
    text = "".join(f"row {number:07d} of the export\n" for number in range(120_000))

    @tool(effect="read")
    def export() -> str:
        return text

    def read(request):
        return Call("read_artifact", name=ARTIFACT.search(request.text)[0], offset=26 * 70_000)

    model.on("task", Call("export"), read, "done")
    handle = client.handle((await perdure.run("Export", app=App(tools=[export]))).id)
    preview, page = model.requests[-1].results
    assert len(text) > 3_000_000 and len(preview) < 16_200
    assert preview.startswith(text[:1000]) and text[-1000:] in preview
    assert page.startswith("row 0070000") and MORE.sub("", page) in text
    assert await handle.read_artifact(name := ARTIFACT.search(preview)[0]) == text.encode()
    [omission] = (await handle.model_call(len(model.requests))).left_out
    assert omission.part == name and "too long to send whole" in omission.reason


async def test_a_dependencys_result_can_be_paged_through_in_a_small_window(model, client, window):
    window(4096)
    # Figures and kanji take the most tokens for their length.
    rows = [
        *(f"{n},1024.50,-3.25" for n in range(150)),
        *(f"第{n}行、日本語の文章がここに続きます。" for n in range(150)),
    ]
    text, pager = "\n".join(rows), Pager()
    model.on("task", text, task="a").on("task", pager, task="b")
    app = App(aggregator=perdure.concatenate)
    instruction = "Check every row, and miss none. " * 30
    mission = await perdure.run("Go", app=app, plan=plan("a", task("b", "a", instruction=instruction)), limits=LIMITS)
    assert mission.status == "completed", mission.error
    assert pager.text == text
    first = model.received("task", "b")[0]
    assert instruction.strip() in first.text and text not in first.text
    handle = client.handle(mission.id)
    last = await handle.model_call(len(model.requests))
    assert last.request == model.requests[-1].body and last.estimated_tokens <= 3072 / 0.7
    assert "no room" in {each.part: each.reason for each in last.left_out}["the results of its dependencies"]


async def test_an_agent_without_tools_gets_all_that_fits_and_no_pointer_that_it_cannot_follow(model, window):
    fits, too_long = "Some plain words. " * 3000 + "End.", "Some plain words. " * 9000
    model.on("task", "done").on("task", fits, task="a").on("task", too_long, task="b")
    app = App(agents=[Agent("writer", tools=[])], aggregator=perdure.concatenate)
    await perdure.run("Go", app=app, plan=plan("a", "b", *(task(f"of-{id}", id, agent="writer") for id in "ab")))
    [whole], [cut] = model.received("task", "of-a"), model.received("task", "of-b")
    assert whole.tools == [] and fits in whole.text
    assert "characters left out" in cut.text and "read_artifact" not in cut.text


@pytest.mark.parametrize("culprit", ["the instructions", "the tools' definitions"])
async def test_required_parts_that_cannot_fit_are_named_before_any_call(model, window, culprit):
    window(4096)
    long = "Follow this rule. " * 1000

    def lookup() -> str:
        return "found"

    lookup.__doc__ = "Look up." if culprit == "the instructions" else long
    app = App(instructions=long * (culprit == "the instructions"), tools=[tool(effect="read")(lookup)])
    mission = await perdure.run("Go", app=app, plan=plan("a"))
    assert (mission.status, model.requests) == ("failed", [])
    assert f"Shorten {culprit}" in mission.error and "LLM_CONTEXT_WINDOW" in mission.error and "4,096" in mission.error


@pytest.mark.parametrize("told", [True, False], ids=["known window", "window found by a refusal"])
async def test_aggregation_over_several_windows_of_evidence_loses_no_fact(model, client, window, told):
    window(4096 if told else 32_768)
    fact = re.compile(r"FACT-\w+-\d+")
    sizes = {"long": 120, "short": 1, "a": 20, "b": 20, "unbroken": 60}
    results = {
        id: (" " if id == "unbroken" else "\n").join(f"FACT-{id}-{n} {'and so on ' * 25}" for n in range(count))
        for id, count in sizes.items()
    }
    is_mute = iter([True])

    def aggregator(request):
        if len(request.text) > 4096 * 3:
            return Failure(400, "the prompt is too long")
        if "One batch" in request.text and next(is_mute, False):
            return ""
        return " ".join(fact.findall(request.text))

    model.on("task", lambda request: results[request.task]).on("aggregate", aggregator)
    mission = await perdure.run("Gather the facts", plan=plan(*sizes))
    assert mission.status == "completed", mission.error
    assert mission.answer.split() == fact.findall(" ".join(results.values()))
    assert any(call.error for call in await client.handle(mission.id).model_calls()) != told


async def test_aggregation_ends_with_a_model_that_does_not_condense_and_says_what_was_cut(model, client, window):
    window(4096)
    model.on("task", "Some plain words. " * 600)
    model.on("aggregate", lambda request: "More words. " * 700 if "One batch" in request.text else "the answer")
    mission = await perdure.run("Gather", plan=plan("a", "b"))
    assert mission.answer == "the answer", mission.error
    [omission] = (await client.handle(mission.id).model_call(len(model.requests))).left_out
    assert omission.part == "the Tasks' results" and "cut from" in omission.reason
