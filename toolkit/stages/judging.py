"""Asking a model how well a Mission meets a rubric."""

from ...authoring.stages import StageContext
from ...domain.base import JsonObject, to_json
from ...domain.llm.fitting import Part, Sectioned
from ...domain.llm.prompts import AS_DATA, joined, passage, quotation, records
from ...domain.trials.scoring import Grade, Rubric
from ...domain.trials.view import MissionRun

_JUDGE = """Grade how well an assistant's work meets a rubric. Judge by the rubric alone. \
The grades are 1 (not at all), 2 (poorly), 3 (in part), 4 (mostly) and 5 (fully). \
Reply with one JSON object: {"reason": "one short sentence", "grade": NUMBER}."""


def shown_to_judge(run: MissionRun) -> tuple[str, list[JsonObject], str]:
    """The request, the effects and the answer. Nothing in them says whether this is the original or the trial."""
    effects: list[JsonObject] = [
        {"tool": call.tool, "arguments": to_json(call.arguments), "failed": call.failed} for call in run.effects
    ]
    return run.request, effects, run.answer or "(The assistant failed, and gave no answer.)"


async def judge(ctx: StageContext, rubric: Rubric, run: MissionRun) -> Grade:
    request, effects, answer = shown_to_judge(run)
    prompt = Sectioned(
        quotation("the request", "What the user asked", "request", request),
        records("the effects", "What the assistant did", "effects", effects),
        quotation("the answer", "What the assistant answered", "answer", answer),
        passage("the rubric", "Rubric", rubric.text),
        Part("the closing line", "Grade the assistant's work by the rubric."),
    )
    return await ctx.ask_for(Grade, prompt, system=joined(_JUDGE, AS_DATA))
