"""The waits of one tool call. One that is not over stops the tool, whatever its `except` and `gather` would catch."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable
from contextlib import asynccontextmanager
from typing import Any, cast

from ...adapters.postgres import attempts, interactions
from ...adapters.postgres.attempts import AttemptRow
from ...adapters.postgres.database import Session
from ...adapters.postgres.waits.tool_calls import scope_key
from ...adapters.postgres.workflow_calls import calls as workflow_calls
from ...adapters.stalls import StallFreeTimeout
from ...domain.base import JsonObject, Ref
from ...domain.errors import CannotWait, Refused, ToolError
from ...domain.interactions.answers import Question, interaction_id
from ...domain.payloads.waits import Held
from ...domain.waits.kinds import (
    WHO_MAY_WAIT,
    ForAgent,
    ForAnswer,
    ForEvent,
    ForPlan,
    ForRevision,
    Sleep,
    TimedWait,
    Wait,
    Woken,
)
from ...domain.waits.timers import WaitRecord
from ...domain.workflow_calls.payloads import ForWorkflow
from ...services.stores import Stores
from ..agents import delegation, replanning
from ..runtime.endings import EndStep, merged
from ..runtime.retry import retried_in_outage
from ..tools.call import Arguments, Overtaken, PendingCall
from ..workflow_calls import joining
from . import timed

_NO_LIMIT_SECONDS = 10**8
_INTERRUPTED = (
    "This call stopped waiting, because new guidance arrived. Read that first. To go on waiting, with the same "
    "deadline, make the same call again"
)


class Interrupted(ToolError):
    """New guidance came while an agent's call was waiting, and the agent must hear it now."""


def _question_id(call: PendingCall) -> str:
    return interaction_id("question", *call.position)


async def has_waited(session: Session, call: PendingCall) -> bool:
    return bool(
        call.row.child
        or await interactions.find(session, _question_id(call))
        or await attempts.recall(session, call.attempt, scope_key(call.at))
        or await workflow_calls.find(session, call.idempotency_key)
    )


async def check_may_start(session: Session, call: PendingCall, attempt: AttemptRow | None = None) -> None:
    """A call that has begun to wait has run, so its wait decides what new guidance means for it."""
    try:
        await call.check_current(session, attempt)
    except Overtaken:
        if not await has_waited(session, call):
            raise


class ToolWaits:
    def __init__(self, call: PendingCall, arguments: Arguments, stores: Stores) -> None:
        self.handed: Ref | None = None
        """The result of the agent to which the call has handed its Task."""
        self.has_stopped = False
        self.depends_on_others = False
        """Whether a person, another agent or guidance has decided how the call ends, and not its tool."""
        self.took_time = False
        """Whether an earlier run of the call had already come to a sleep or a wait for an event."""
        self._call, self._stores = call, stores
        self._left_key = f"waits-left/{call.row.tool}/{arguments.identity}"
        self._loop = asyncio.get_running_loop()
        self._stops: list[BaseException] = []
        self._callers: set[asyncio.Task[Any]] = set()
        self._busy = 0
        self._is_over = False
        self._scope: str | None = None
        self._opening = asyncio.Lock()
        self._records: JsonObject = {}
        """What is remembered under the scope, by position."""

    @asynccontextmanager
    async def stopping_the_tool(self) -> AsyncGenerator[None]:
        """Cancels the block once its waits can go no further, and raises what ends or holds the step."""
        try:
            async with asyncio.timeout(None) as self._cancel:
                yield
        except TimeoutError:
            if not self._stops:
                raise
        finally:
            self._is_over = True
            for task in self._callers:
                task.cancel()
        if self._stops:
            self.has_stopped = True
            raise merged(self._stops)

    def begin_try(self, limit: StallFreeTimeout, seconds: float) -> None:
        """The tool's time-out starts again after each wait, so that it measures only the tool's own work."""
        self._limit, self._seconds, self._positions = limit, seconds, timed.Positions(self._records)

    def wait(self, wait: Wait) -> Awaitable[Any]:
        if asyncio.get_running_loop() is not self._loop:
            raise CannotWait(WHO_MAY_WAIT)
        return self._guarded(wait)

    async def _guarded(self, wait: Wait) -> Any:
        if self._is_over or self._cancel.expired():
            raise asyncio.CancelledError
        caller = cast(asyncio.Task[Any], asyncio.current_task())
        self._callers.add(caller)
        try:
            self._count(1)
            try:
                return await self._resolve(wait)
            except (Exception, EndStep) as reason:
                is_the_tools = isinstance(reason, ToolError | Refused | CannotWait)
                if is_the_tools and not isinstance(reason, Overtaken | Interrupted):
                    raise
                self._stops.append(reason)
            finally:
                self._count(-1)
            return await asyncio.Future[Any]()
        finally:
            self._callers.discard(caller)

    def _count(self, more: int) -> None:
        """The tool is cancelled once a wait has stopped, and no other is being looked at."""
        self._busy += more
        if not (self._is_over or self._cancel.expired()):
            now = self._loop.time()
            self._limit.reschedule(now + (_NO_LIMIT_SECONDS if self._busy else self._seconds))
            self._cancel.reschedule(now if self._stops and not self._busy else None)

    async def _resolve(self, wait: Wait) -> object:
        """Each kind gives its result, raises a ToolError, or raises the EndStep that holds the Task."""
        call = self._call
        self.depends_on_others |= isinstance(wait, ForAnswer | ForAgent | ForRevision | ForPlan)
        match wait:
            case Sleep() | ForEvent():
                return await self._timed(wait)
            case ForAnswer():
                return await self._answer(wait.question)
            case ForAgent():
                text, self.handed = await delegation.result_of(call, wait)
                return text
            case ForRevision():
                return await replanning.request_revision(call, wait.reason, wait.files)
            case ForPlan():
                raise EndStep(await replanning.request_plan(call, wait.findings))
            case ForWorkflow():
                return await joining.result(self._stores, call, wait)

    async def _answer(self, question: str) -> str:
        call, id = self._call, _question_id(self._call)
        if found := await interactions.committed_answer(call.mission.db, call.mission.row, id):
            return found[0].text
        raise await call.hold("question", id, Question(prompt=question), question)

    async def _timed(self, wait: TimedWait) -> Woken:
        # The lock lets waits through in the order in which they came.
        async with self._opening:
            call, scope = self._call, self._scope or await self._open_scope()
        position, length = self._positions.next(wait), self._positions.length_to_keep(wait)
        if length and (name := timed.LENGTHS + position) not in self._records:
            async with call.mission.db.locked(call.attempt.mission) as tx:
                self._records[name] = await attempts.remember(tx, call.attempt, f"{scope}/{name}", length)
        self.took_time |= position in self._records
        known = WaitRecord.model_validate(self._records.get(position, {}))
        # Even if the wait is over by now: the tool would go on to act before its agent had read the guidance.
        # An executor starts again with the guidance, and decides for itself whether to go on waiting.
        if not (known.ended_at or call.work.has_executor):
            await self._give_way_to_guidance()
        found = await timed.look(call.mission, call.attempt, f"{scope}/{position}", wait, known)
        if isinstance(found, Held):
            raise EndStep(found)
        return found

    async def _open_scope(self) -> str:
        """The call takes over the waits of an equal one that has broken off, or else has its own."""
        call = self._call
        async with call.mission.db.locked(call.attempt.mission) as tx:
            if not (scope := await attempts.recall(tx, call.attempt, scope_key(call.at))):
                left = await attempts.recall(tx, call.attempt, self._left_key)
                own = f"{timed.OF_CALLS}{call.at.turn.number}/{call.at.ordinal}"
                scope = await attempts.remember(tx, call.attempt, scope_key(call.at), left or own)
                await attempts.forget(tx, call.attempt, self._left_key)
            records = await attempts.remembered(tx, call.attempt, f"{scope}/")
        self._records = {key.removeprefix(f"{scope}/"): value for key, value in records.items()}
        self._positions.recall(self._records)
        self._scope = cast(str, scope)
        return self._scope

    async def _give_way_to_guidance(self) -> None:
        async with attempts.reading(self._call.mission.db, self._call.attempt) as (session, attempt):
            if not await attempts.unseen_guidance(session, attempt):
                return
        await self.leave_for_a_repeat()
        self.depends_on_others = True
        raise Interrupted(_INTERRUPTED)

    @retried_in_outage
    async def leave_for_a_repeat(self) -> None:
        """The call has broken off. The attempt's next equal call gets its deadlines, and the events that it took."""
        if self._scope:
            async with self._call.mission.db.locked(self._call.attempt.mission) as tx:
                await attempts.remember(tx, self._call.attempt, self._left_key, self._scope)
