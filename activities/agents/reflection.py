"""Having a draft criticised against its agent's rubric. The agent's next turn is the revision."""

from ...adapters.postgres import attempts
from ...adapters.postgres.attempts import AttemptRow
from ...authoring.stages import StageContext
from ...domain.agents.specs import Reflection
from ...domain.errors import InvalidInput
from ...domain.llm import prompts
from ...domain.llm.compaction import Line
from ...domain.llm.fitting import Sectioned
from ...domain.llm.messages import Message
from ...domain.missions.plan import Task
from ...domain.missions.verdicts import Verdict
from ...domain.payloads.attempt import Evaluation
from ...domain.text import abridge
from ..runtime.checks import still_open
from ..runtime.mission import MissionContext

_CRITIC = """Criticise a draft by the rubric, and by that alone. Reply with one JSON object: {"accepted": true} if it \
meets every point, or else {"accepted": false, "feedback": "each point that it misses, and how to meet it"}."""


async def reflect(
    mission: MissionContext,
    ctx: StageContext,
    reflection: Reflection,
    task: Task,
    attempt: AttemptRow,
    proposal: Evaluation,
) -> bool:
    """Whether the draft stands."""
    turn, key = proposal.turn.number, attempt.key
    earlier = [ref for number, ref in attempt.drafts if number < turn]
    draft, *before = await mission.texts([proposal.result, *earlier])
    feedback = ""
    if any(text.split() == draft.split() for text in before):
        outcome = "unchanged"
    elif len(earlier) >= reflection.rounds or turn > mission.pinned.limits.max_turns:
        outcome = "limit"
    else:
        try:
            verdict = await _criticise(ctx, reflection, task, draft)
            outcome, feedback = "passed" if verdict.accepted else "revise", await mission.vault.hide(verdict.feedback)
        except InvalidInput as error:
            outcome, feedback = "no_verdict", str(error)
    async with mission.db.locked(key.mission) as tx:
        drafts = still_open(await attempts.get(tx, key)).drafts
        if all(number != turn for number, _ in drafts):
            await attempts.update(tx, key, drafts=[*drafts, (turn, proposal.result)])
            feedback = abridge(feedback, 4000)
            if outcome == "revise":
                await attempts.add_line(tx, key, Line(turn, 1, Message.of("user", prompts.criticism(feedback))))
            about = {"task": key.task, "attempt": key.number, "round": len(earlier) + 1}
            tx.emit("agent.reflected", about | {"outcome": outcome, "feedback": feedback})
    return outcome != "revise"


async def _criticise(ctx: StageContext, reflection: Reflection, task: Task, draft: str) -> Verdict:
    prompt = Sectioned(
        prompts.passage(prompts.INSTRUCTION, "Task", task.instruction),
        prompts.passage("the rubric", "Rubric", prompts.bullets(reflection.rubric)),
        prompts.passage("the guidance", "Guidance from the user, which overrides it", prompts.bullets(ctx.guidance)),
        prompts.quotation("the draft", "Draft", "draft", draft),
    )
    return await ctx.ask_for(Verdict, prompt, system=prompts.joined(_CRITIC, prompts.AS_DATA))
