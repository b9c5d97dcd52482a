"""The hooks around Missions and attempts, which begin and end in different activities."""

from ...adapters.postgres import attempts, documents, journal, reading
from ...adapters.postgres.attempts import AttemptRow
from ...domain.missions.changes import Ended
from ...domain.missions.request import AttemptKey, MissionKey
from ...domain.missions.scheduler import end
from ...domain.missions.state import MissionState
from ...domain.payloads.attempt import AttemptClosed, CallKey, Outcome, StepResult, TurnKey
from ..runtime.context import CallFailed, MissionContext, WorkerState, check_may_run
from ..runtime.hooks import HookRunner
from ..tools.call import tool_hooks

_STOPPED = "its Task was stopped"


def _of_mission(scope: MissionContext) -> HookRunner:
    return HookRunner(scope, "mission", None, "", lambda: {"request": scope.pinned.asked})


async def enter_mission(scope: MissionContext) -> None:
    if scope.mission.hooks or scope.mission.ended_at:
        return
    cause = None
    try:
        await _of_mission(scope).enter()
    except CallFailed as failure:
        cause = await documents.put(scope.db, scope.mission, await scope.vault.hide(str(failure)))
    async with scope.db.locked(scope.mission.key) as tx:
        tx.update(hooks="closed" if cause else "open")
        if cause and not tx.mission.ended_at:
            await journal.append(tx, end(await journal.load(tx, MissionState()), Ended(status="failed", cause=cause)))


async def show_answer(scope: MissionContext, answer: str) -> None:
    """The hooks get an answer before it stands, so that one of them can still fail the Mission."""
    try:
        await _of_mission(scope).leave(answer, None)
    except CallFailed:
        await _close(scope)
        raise


async def leave_mission(rt: WorkerState, key: MissionKey) -> None:
    row = await rt.db.mission(key)
    if row.hooks != "open" or row.status == "completed":
        return
    scope, ended = await rt.scope(row), (await reading.state_of(rt.db, row)).end
    assert ended
    why = [ended.error, *await scope.texts([ended.cause] if ended.cause else [])]
    await _of_mission(scope).abandon(": ".join(filter(None, why)) or "it was cancelled")
    await _close(scope)


async def _close(scope: MissionContext) -> None:
    async with scope.db.locked(scope.mission.key) as tx:
        tx.update(hooks="closed")


def _of_attempt(scope: MissionContext, key: AttemptKey, agent: str | None) -> HookRunner:
    facts = {"agent": agent, "task": key.task, "attempt": key.number}
    return HookRunner(scope, "agent", key, key.workflow_id, lambda: facts)


async def enter_attempt(scope: MissionContext, attempt: AttemptRow, agent: str | None) -> None:
    if attempt.hooks or not (hooks := _of_attempt(scope, attempt.key, agent)).listed:
        return
    async with scope.db.reading(attempt.key.mission) as session:
        await check_may_run(session, attempt.key)
    await hooks.enter()
    async with scope.db.locked(attempt.key.mission) as tx:
        await attempts.update(tx, attempt.key, hooks="open")


async def leave_attempt(rt: WorkerState, key: AttemptKey) -> StepResult:
    """The attempt's outcome, once its hooks have had their say."""
    async with rt.db.reading(key.mission) as session:
        attempt = await attempts.get(session, key)
        _, selection = await attempts.start_of(session, key)
        calls = await attempts.calls_of(session, TurnKey(attempt=key, number=2**31 - 1), earlier=True)
    scope, outcome = await rt.scope(session.mission, key), attempt.outcome
    agent = selection.agent if selection else None
    for row in reversed(calls):
        if row.hooks == "open":
            at = CallKey(turn=TurnKey(attempt=key, number=row.turn), ordinal=row.ordinal)
            await tool_hooks(scope, at, row, agent).abandon("its attempt ended before its result came")
    if attempt.hooks != "open":
        return outcome or AttemptClosed()
    hooks = _of_attempt(scope, key, agent)
    [text] = await scope.texts([outcome.text]) if outcome else [_STOPPED]
    if not outcome or outcome.status != "accepted":
        await hooks.abandon(text)
    else:
        try:
            await hooks.leave(text, None)
        except CallFailed as failure:
            reason = await documents.put(rt.db, scope.mission, await scope.vault.hide(str(failure)))
            outcome = Outcome(status="failed", text=reason)
    async with rt.db.locked(key.mission) as tx:
        await attempts.update(tx, key, hooks="closed", outcome=outcome and outcome.model_dump(mode="json"))
    return outcome or AttemptClosed()
