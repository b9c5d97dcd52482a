"""What a model is asked when it proposes ideas, and when it reviews one."""

from collections.abc import Sequence

from ...authoring.stages import StageContext
from ...domain.base import JsonObject
from ...domain.llm.fitting import Part, Sectioned
from ...domain.llm.prompts import AS_DATA, bullets, joined, passage, records
from ...domain.memory.ideas import Assessment, Idea, Suggestion, Suggestions

_PROPOSER = """Propose improvements that follow from the numbered sources, above all where two or more point the \
same way. Each is one concrete change that could be tried and checked. Repeat no known idea, and give fewer rather \
than weak ones. Reply with one JSON object: \
{"ideas": [{"text": "the change", "rationale": "why it should help", "sources": [1, 2]}]}"""

_REVIEWER = """Review an idea against its sources. Validate it only if it is concrete, could be checked, and follows \
from them. Reply with one JSON object: {"verdict": "validated", "reason": "why"}, or "rejected" as the verdict."""


def _material(ctx: StageContext, sources: Sequence[JsonObject]) -> list[Part]:
    return [
        records("the sources", "Sources", "sources", sources),
        passage("the guidance", "Guidance from the user", bullets(ctx.guidance)),
    ]


async def propose(
    ctx: StageContext, sources: Sequence[JsonObject], known: Sequence[str], count: int
) -> Sequence[Suggestion]:
    prompt = Sectioned(
        *_material(ctx, sources),
        records("the known ideas", "Known ideas", "known", [{"text": text} for text in known], priority=1),
        Part("the count", f"Propose at most {count}."),
    )
    return (await ctx.ask_for(Suggestions, prompt, system=joined(_PROPOSER, AS_DATA))).ideas


async def assess(ctx: StageContext, idea: Idea, sources: Sequence[JsonObject]) -> Assessment:
    """It is shown no claims or evidence, so that a verdict is not an echo of them."""
    shown = records("the idea", "The idea", "idea", [{"text": idea.text, "rationale": idea.rationale}])
    return await ctx.ask_for(Assessment, Sectioned(shown, *_material(ctx, sources)), system=joined(_REVIEWER, AS_DATA))
