"""Checking an approver's edit with the App's own code, before the Mission takes it as the answer."""

from collections.abc import Awaitable, Callable

from temporalio import activity

from ...adapters.postgres import attempts, documents, interactions
from ...adapters.postgres.attempts import CallRow
from ...domain.errors import CannotServe, Refused, ToolError
from ...domain.interactions.answers import Answer
from ...domain.missions.changes import Answered
from ...domain.payloads.attempt import CallKey, TurnKey
from ...domain.payloads.signals import SteeringMessage
from ...domain.text import headline
from ..runtime.endings import EndStep
from ..runtime.mission import MissionContext
from ..tools import approvals, policy
from ..tools.call import PendingCall

# Later messages wait behind this one, so it is not passed from worker to worker for long.
_MOST_TRIES = 12
_ANY_TURN = 2**31 - 1

OpenCall = Callable[[CallKey, CallRow], Awaitable[PendingCall]]


async def check_edit(mission: MissionContext, open_call: OpenCall, message: SteeringMessage) -> SteeringMessage:
    """If the edit is refused, the message gets a fault, and the approval is left open."""
    answered = message.answered
    assert answered, "only an answer holds an edit"
    reason = await _fault_of(mission, open_call, answered)
    reason = reason and headline(await mission.vault.hide(reason), 400)
    async with mission.db.locked(mission.key) as tx:
        row = await interactions.find(tx, answered.interaction)
        if row and row.answered != answered:
            # An earlier try has refused it.
            reason = reason or row.refused_edit or "another answer has taken its place"
        elif reason:
            await interactions.refuse_edit(tx, answered, reason)
    fault = reason and f"the edit was refused, and the approval is still open: {reason}"
    return message.model_copy(update={"unchecked": False, "fault": fault})


async def _fault_of(mission: MissionContext, open_call: OpenCall, answered: Answered) -> str | None:
    edit = Answer.model_validate(await documents.get_passed_on(mission.db, mission.row, answered.answer)).arguments
    try:
        if edit is not None and (call := await _asking_call(mission, open_call, answered.interaction)):
            tool = call.env.tool(mission, call.spec)
            edited = await approvals.edited(call, tool, edit)
            await policy.check_edited(call, tool, edited)
            await policy.show_edit_to_hooks(call, edited)
    except policy.Denied as denial:
        return f"the policy denies it. {denial.reason}".strip()
    except (ToolError, Refused) as error:
        return str(error).removeprefix("the call was not run, because ")
    except CannotServe as error:
        if activity.info().attempt < _MOST_TRIES:
            raise
        return f"no worker could check it: {error}"
    except EndStep:
        # The attempt is over, so the call will not run with any arguments.
        pass
    return None


async def _asking_call(mission: MissionContext, open_call: OpenCall, interaction: str) -> PendingCall | None:
    async with mission.db.session(mission.row) as session:
        asked = await interactions.find(session, interaction)
        if not (asked and asked.ask.task and (attempt := await attempts.live(session, asked.ask.task))):
            return None
        rows = await attempts.calls_of(session, TurnKey(attempt=attempt, number=_ANY_TURN), earlier=True)
    for row in reversed(rows):
        at = CallKey(turn=TurnKey(attempt=attempt, number=row.turn), ordinal=row.ordinal)
        if row.status == "recorded" and (call := await open_call(at, row)).approval_id == interaction:
            return call
    return None
