"""The hooks around Missions and attempts, which begin and end in different activities."""

from ...adapters.postgres import attempts, documents, journal, reading
from ...adapters.postgres.attempts import AttemptRow
from ...domain.missions.changes import Ended
from ...domain.missions.request import AttemptKey, MissionKey
from ...domain.missions.scheduler import end
from ...domain.missions.state import MissionState
from ...domain.payloads.attempt import AttemptClosed, CallKey, Outcome, StepResult, TurnKey
from ..runtime.checks import check_may_run
from ..runtime.endings import CallFailed
from ..runtime.environment import AppEnvironment
from ..runtime.hooks import HookRunner
from ..runtime.mission import MissionContext
from ..runtime.worker_state import WorkerState
from ..tools.call import tool_hooks

_STOPPED = "its Task was stopped"


def _of_mission(mission: MissionContext, env: AppEnvironment) -> HookRunner:
    return HookRunner(mission, env, "mission", None, "", lambda: {"request": mission.pinned.asked})


async def enter_mission(mission: MissionContext, env: AppEnvironment) -> None:
    if mission.row.hooks or mission.row.ended_at:
        return
    cause = None
    try:
        await _of_mission(mission, env).enter()
    except CallFailed as failure:
        cause = await documents.put(mission.db, mission.row, await mission.vault.hide(str(failure)))
    async with mission.db.locked(mission.key) as tx:
        tx.update(hooks="closed" if cause else "open")
        if cause and not tx.mission.ended_at:
            await journal.append(tx, end(await journal.load(tx, MissionState()), Ended(status="failed", cause=cause)))


async def show_answer(mission: MissionContext, env: AppEnvironment, answer: str) -> None:
    """The hooks get an answer before it stands, so that one of them can still fail the Mission."""
    try:
        await _of_mission(mission, env).leave(answer, None)
    except CallFailed:
        await _close(mission)
        raise


async def leave_mission(worker: WorkerState, key: MissionKey) -> None:
    row = await worker.db.mission(key)
    if row.hooks != "open" or row.status == "completed":
        return
    mission, ended = await worker.open_mission(row), (await reading.state_of(worker.db, row)).end
    assert ended
    why = [ended.error, *await mission.texts([ended.cause] if ended.cause else [])]
    await _of_mission(mission, worker.env).abandon(": ".join(filter(None, why)) or "it was cancelled")
    await _close(mission)


async def _close(mission: MissionContext) -> None:
    async with mission.db.locked(mission.key) as tx:
        tx.update(hooks="closed")


def _of_attempt(mission: MissionContext, env: AppEnvironment, key: AttemptKey, agent: str | None) -> HookRunner:
    facts = {"agent": agent, "task": key.task, "attempt": key.number}
    return HookRunner(mission, env, "agent", key, key.workflow_id, lambda: facts)


async def enter_attempt(mission: MissionContext, env: AppEnvironment, attempt: AttemptRow, agent: str | None) -> None:
    if attempt.hooks or not (hooks := _of_attempt(mission, env, attempt.key, agent)).listed:
        return
    async with mission.db.reading(attempt.key.mission) as session:
        await check_may_run(session, attempt.key)
    await hooks.enter()
    async with mission.db.locked(attempt.key.mission) as tx:
        await attempts.update(tx, attempt.key, hooks="open")


async def leave_attempt(worker: WorkerState, key: AttemptKey) -> StepResult:
    """The attempt's outcome, after its hooks have run. One of them may fail it."""
    async with worker.db.reading(key.mission) as session:
        attempt = await attempts.get(session, key)
        _, selection = await attempts.start_of(session, key)
        calls = await attempts.calls_of(session, TurnKey(attempt=key, number=2**31 - 1), earlier=True)
    mission, outcome = await worker.open_mission(session.mission, key), attempt.outcome
    agent = selection.agent if selection else None
    for row in reversed(calls):
        if row.hooks == "open":
            at = CallKey(turn=TurnKey(attempt=key, number=row.turn), ordinal=row.ordinal)
            await tool_hooks(mission, worker.env, at, row, agent).abandon("its attempt ended before its result came")
    if attempt.hooks != "open":
        return outcome or AttemptClosed()
    hooks = _of_attempt(mission, worker.env, key, agent)
    [text] = await mission.texts([outcome.text]) if outcome else [_STOPPED]
    if not outcome or outcome.status != "accepted":
        await hooks.abandon(text)
    else:
        try:
            await hooks.leave(text, None)
        except CallFailed as failure:
            reason = await documents.put(worker.db, mission.row, await mission.vault.hide(str(failure)))
            outcome = Outcome(status="failed", text=reason)
    async with worker.db.locked(key.mission) as tx:
        await attempts.update(tx, key, hooks="closed", outcome=outcome and outcome.model_dump(mode="json"))
    return outcome or AttemptClosed()
