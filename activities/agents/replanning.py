"""An agent finds that its Task was cut wrongly: it needs more files, another plan, or a plan in the first place."""

from collections.abc import Sequence

from ...adapters.postgres import attempts, effects
from ...domain.agents.toolset import REMEMBERING
from ...domain.base import JsonObject, to_json
from ...domain.errors import ToolError
from ...domain.llm import prompts
from ...domain.payloads.waits import Held
from ...domain.repositories import globs
from ...domain.repositories.write_sets import may_write, refusal_to_add
from ..repositories.integration import record_if_landed
from ..repositories.lease_removal import clean_up
from ..repositories.leases import Leased
from ..repositories.review import ReviewGate
from ..runtime.endings import EndStep, RunAgain
from ..tools.call import PendingCall
from .briefs import describe_effects
from .outcomes import end_attempt

_OTHERWISE = "Do without it, or call request_revision without `files` to stop and have the plan revised."
_OFFERED = "offered"
_DIFF = "handover.diff"
_NOT_INTEGRATED = (
    "My changes to files are NOT in the workspace, because they have not passed its checks. "
    f"The artifact {_DIFF} has them, for a Task that is to make them again."
)


async def request_revision(call: PendingCall, reason: str, files: Sequence[str] = ()) -> str:
    async with call.mission.db.reading(call.attempt.mission) as session:
        await call.check_current(session)
    if files and call.mission.may_add_files:
        return await _add_files(call, await call.mission.vault.hide([*files]))
    why = f"the agent asked for a new plan: {reason}" + (f" It needs to write {', '.join(files)}." if files else "")
    raise EndStep(await end_attempt(call.mission, call.attempt, "stuck", why))


async def _add_files(call: PendingCall, named: Sequence[str]) -> str:
    """Only the Mission can add a file. The call runs again once it has decided, and reads what came of that."""
    try:
        files = [globs.plain_path(file) for file in named]
    except ValueError as error:
        raise ToolError(str(error)) from None
    mission = call.mission
    state = await mission.current_state()
    task = state.tasks[call.attempt.task]
    wanted = [file for file in files if file not in task.added_files and not may_write(call.work.task, file)]
    if refusals := [why for file in wanted if (why := refusal_to_add(state, task, file))]:
        raise ToolError(f"{'; '.join(refusals)}. {_OTHERWISE}")
    if wanted:
        raise EndStep(Held(files=tuple(wanted)))
    return f"You may now write {', '.join(files)}. Go on with your Task."


async def request_plan(call: PendingCall, findings: str) -> RunAgain:
    """The Task's result lists its effects from the ledger, so that the plan does not rest on the agent's memory."""
    mission, held = call.mission, call.lease
    if held and await record_if_landed(held):
        return RunAgain()
    if held and held.row.status != "open":
        # Its work has been integrated, so guidance that came meanwhile is for the planner.
        await clean_up(held, call.files, findings)
        raise await _hand_to_planner(call, findings)
    try:
        await _check_may_request(call)
    except ToolError:
        if held:
            # The agent goes on, so an offer from an earlier try of this call must not land.
            await held.update(offer=None)
        raise
    if not held:
        raise await _hand_to_planner(call, findings)
    gate = ReviewGate(mission, call.env, call.work, call.at.turn, held)
    if held.row.offer or not await gate.recall(_OFFERED):
        return await _offer(gate, held)
    await call.files.save(_DIFF, (await gate.changes()).encode())
    raise await _hand_to_planner(call, findings, _NOT_INTEGRATED)


async def _check_may_request(call: PendingCall) -> None:
    async with call.mission.db.reading(call.attempt.mission) as session:
        await call.check_current(session)
        # Another call could be under way, or wait for a person, when the attempt ends.
        if len(await attempts.calls_of(session, call.at.turn)) > 1:
            raise ToolError("request_plan must be the only call of its turn: call it again alone")


async def _offer(gate: ReviewGate, held: Leased) -> RunAgain:
    """Have the Mission integrate what the agent has changed so far. It withdraws an offer that fails a check."""
    await gate.commit()
    offer: JsonObject = {"turn": gate.turn.number, "files": [*await held.changed()], "status": "escalated"}
    await held.update(offer=offer)
    await gate.remember(_OFFERED, offer)
    if await held.tree.contains(await held.tree.head()):
        return RunAgain()
    raise EndStep(Held(wants="integration"))


async def _hand_to_planner(call: PendingCall, findings: str, caveat: str = "") -> EndStep:
    mission = call.mission
    async with mission.db.session(mission.row) as session:
        made = [each for each in await effects.claimed_by(session, call.attempt.task) if each.tool not in REMEMBERING]
    # A hook may have kept a result from the model, so the results stay out.
    told = await describe_effects(mission, made)
    calls = [to_json({name: value for name, value in each.items() if name != "result"}) for each in told]
    text = prompts.joined(
        "I only began this job, and then asked for a plan for the rest.",
        caveat,
        findings,
        prompts.section("The calls by which I have changed something", calls),
    )
    return EndStep(await end_attempt(mission, call.attempt, "escalated", text))
