"""Deciding whether a conditional Task is to run."""

from ...authoring.stages import read_as
from ...domain.errors import InvalidInput
from ...domain.llm import prompts
from ...domain.llm.fitting import Part, Sectioned
from ...domain.missions.request import AttemptKey
from ...domain.missions.verdicts import Condition
from ..llm.gateway import ModelGateway
from ..runtime.assignment import Assignment
from ..runtime.endings import CallFailed
from ..runtime.mission import MissionContext
from .briefs import goal_of

_JUDGE = """A Task is to run only if a condition holds. Decide that from the facts given. Reply with one JSON object: \
{"holds": true or false, "reason": "in one sentence"}."""


async def reason_to_skip(
    mission: MissionContext, gateway: ModelGateway, work: Assignment, key: AttemptKey
) -> str | None:
    if not (condition := work.task.when):
        return None
    inputs = work.start.inputs
    results = zip(inputs, await mission.texts([*inputs.values()]), strict=True)
    facts = Sectioned(
        prompts.passage("the goal", "The Mission's goal", await goal_of(mission, work.start), priority=1),
        prompts.records(
            "the results", "Results so far", "results", [{"task": id, "result": text} for id, text in results]
        ),
        prompts.passage("the condition", "The condition", condition),
    )
    system = Sectioned(Part("the instructions", prompts.joined(_JUDGE, prompts.AS_DATA)))
    call = gateway.call(mission, "condition", f"{key.turn(0)}/condition", key)
    try:
        found = read_as(
            Condition, await call.text([("system", system), ("user", facts)], Condition.model_json_schema())
        )
    except InvalidInput as error:
        # Either guess could do harm.
        raise CallFailed(f"it is not known whether the Task's condition holds: {error}", fatal=False) from None
    return None if found.holds else f"its condition does not hold ({condition}). {found.reason}".strip()
