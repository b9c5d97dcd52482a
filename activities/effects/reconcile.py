"""Settling a `once` effect whose outcome is not known: by its late outcome, by `reconcile`, or by a person."""

from collections.abc import Sized
from dataclasses import dataclass

from ...adapters import stalls
from ...adapters.postgres import effects, interactions
from ...adapters.postgres.database import Transaction
from ...adapters.postgres.effects import IN_DOUBT, EffectRow
from ...adapters.temporal.connection import Temporal
from ...authoring.tools import AnyTool, wanted_by
from ...domain.base import to_json
from ...domain.errors import ToolError
from ...domain.interactions.answers import Question, interaction_id
from ...domain.missions.changes import Answered
from ...domain.missions.request import AttemptKey
from ...domain.missions.view import EffectStatus, NoteKind
from ...domain.payloads.attempt import Nudge, Report
from ...domain.payloads.waits import Held
from ...domain.secrets import lacks_a_secret
from ...domain.text import clip
from ..runtime.checks import check_may_run
from ..runtime.endings import EndStep
from ..runtime.retry import retried_in_outage
from ..runtime.user_code import describe, invoke
from ..tools.arguments_as_shown import as_recorded
from ..tools.call import PendingCall
from ..tools.files import TaskFiles
from ..tools.media import result_of
from ..tools.running import RunningTools
from ..tools.runtime import tool_context

RECONCILED = "its reconcile function said so"

_NO_OUTCOME = "its worker stopped, or it ran past its time-out"


async def record_settled(
    tx: Transaction,
    effect: EffectRow,
    status: EffectStatus,
    *,
    result: str | None = None,
    note: str | None = None,
    note_kind: NoteKind | None = None,
) -> None:
    await effects.settle(tx, effect.id, status, result=result, note=note, note_kind=note_kind)
    about = {"effect": effect.id, "task": effect.task, "tool": effect.tool, "status": status}
    tx.emit("effect.settled", about | {"result": result, "note": note})


def _question_ids(effect: int, attempt: AttemptKey) -> tuple[str, str]:
    """That of the question, and that of the same question asked again after the deadline."""
    about = (effect, attempt.workflow_id)
    return interaction_id("unknown_effect", *about), interaction_id("unknown_effect", *about, "again")


async def wake_waiters(temporal: Temporal, effect: int, waiting: list[AttemptKey], *, were_asked: bool) -> None:
    """Have each attempt look at the effect again. If it was unknown, their questions about it are withdrawn."""
    for attempt in waiting:
        for id in _question_ids(effect, attempt) if were_asked else [""]:
            report = Report(task=attempt.task, attempt=attempt.number, news=Nudge(interaction=id))
            await retried_in_outage(temporal.signal)(attempt.mission.workflow_id, "report", report)


async def reconcile(files: TaskFiles, tool: AnyTool, effect: EffectRow, running: RunningTools) -> str | None:
    """The call's result if it happened, and None if it did not. A ToolError says why there is no telling.

    The files of the result are recorded with the effect.
    """
    assert tool.reconcile
    if effect.arguments_lost:
        raise ToolError("its reconcile function cannot be given its arguments, which a restore has lost")
    if lacks_a_secret(to_json(effect.arguments)):
        # Looking for other arguments than the tool had, it would find nothing, and the call would be repeated.
        raise ToolError("its reconcile function cannot be given the configured secret in its arguments")
    mission, ctx = files.mission, tool_context(files, effect.idempotency_key)
    try:
        values = (await as_recorded(mission, tool, effect.arguments)).values | {"ctx": ctx}
        async with stalls.timeout(max(tool.timeout, 10)):
            found = await invoke(tool.reconcile, **wanted_by(tool.reconcile, values))
    except Exception as error:
        raise ToolError(f"its reconcile function could not tell ({describe(error)})") from None
    if isinstance(found, Sized) and not len(found):
        raise ToolError("its reconcile function returned an empty value, and only None means that it did not happen")
    if found is not None and found is not False:
        for_model = bool(files.work and not files.work.has_executor)
        result = result_of(found, effect.tool, mission.vault.secrets.hide, for_model=for_model)
        if saved := await files.save_returned(result.files, even_late=True):
            async with mission.db.locked(mission.key) as tx:
                if (await effects.get(tx, effect.id, lock=True)).status in IN_DOUBT:
                    await effects.add_files(tx, effect.id, saved)
        return await files.excerpt(result.for_ledger(files.room, has_undo=bool(tool.undo)))
    if not effect.seconds_left and effect.idempotency_key in running.effects:
        raise ToolError("it is still running past its time-out")
    return None


@dataclass(frozen=True)
class UnknownOutcome:
    """`effect` was read before anyone looked, so a look that came before its deadline does not count."""

    call: PendingCall
    tool: AnyTool
    effect: EffectRow
    running: RunningTools
    temporal: Temporal

    async def resolve(self) -> None:
        """Settle the effect, or raise what holds the Task until it can be."""
        call, mission, effect = self.call, self.call.mission, self.effect
        if effect.status == "undoing" and effect.settled_at:
            # A look now would find the effect, and the agent would be told of it as it is being reversed.
            waited = (effect.now - effect.settled_at).total_seconds()
            if waited < self.tool.timeout:
                raise EndStep(Held(seconds=max(1.0, waited / 10)))
        if effect.status == "started":
            if effect.idempotency_key != call.idempotency_key:
                # Another call's, and nothing says that its worker has gone. Whoever records its outcome wakes this one.
                self._await_deadline()
            # Marked first, so that an outcome which arrives from here on knows to wake whoever waits.
            if not await self._conclude("unknown", note=_NO_OUTCOME):
                return None
        id, again = _question_ids(effect.id, call.attempt)
        why = effect.note or _NO_OUTCOME
        found = await interactions.committed_answer(mission.db, mission.row, id)
        if found and self._is_premature(found[1]):
            self._await_deadline()
            if not (found := await interactions.committed_answer(mission.db, mission.row, again)):
                advice = "The last answer came while it could still take effect, which it now cannot. Check again"
                raise await self._ask(again, why, advice)
        if found:
            answer, answered = found
            note = f"{'the default on expiry' if answered.expired else answered.by or 'a person'} said so"
            basis = "Nobody answered in time, so it is assumed" if answered.expired else "A person confirmed"
            result = f"{basis} that this call took effect. Its result was lost. {answer.text}".strip()
            happened = answered.action == "confirm_effect"
            return await self._accept(await mission.vault.hide(result) if happened else None, note)
        async with mission.db.session(mission.row) as session:
            asked = await interactions.find(session, id)
        if self.tool.reconcile and not asked:
            try:
                reconciled = await reconcile(call.files, self.tool, effect, self.running)
                return await self._accept(reconciled, RECONCILED, "reconciled")
            except ToolError as error:
                why = f"{why}, and {error}"
        early = f"It may still take effect until {effect.deadline:%H:%M:%S} UTC, so if it has not, check after that"
        raise await self._ask(id, why, early if effect.seconds_left else "Check")

    def _is_premature(self, answered: Answered) -> bool:
        """A 'not-happened' from before the deadline does not count: the call may have taken effect since."""
        return answered.action == "repeat_effect" and not (answered.at and answered.at >= self.effect.deadline)

    async def _ask(self, id: str, why: str, advice: str) -> EndStep:
        effect = self.effect
        facts = (
            f"It began at {effect.time:%Y-%m-%d %H:%M:%S} UTC with the idempotency key {effect.idempotency_key}, but "
            f"{clip(why, 1000)}. {advice}, then answer."
        )
        called = f"{effect.tool} with {clip(to_json(effect.arguments), 2000)}"
        prompt = f"Did {called} take effect? {facts} 'not-happened' runs it again."
        question = Question(prompt=prompt, tool=effect.tool, arguments=effect.arguments, why=facts)
        summary = f"Did {effect.tool} take effect, in Task {effect.task}?"
        return await self.call.hold("unknown_effect", id, question, summary)

    def _await_deadline(self) -> None:
        if seconds := self.effect.seconds_left:
            raise EndStep(Held(seconds=seconds + 0.05))

    async def _accept(self, result: str | None, note: str, note_kind: NoteKind | None = None) -> None:
        effect = self.effect
        if result is not None:
            await self._conclude("happened", result=result, note=note, note_kind=note_kind)
        else:
            self._await_deadline()
            await self._conclude(
                "not_happened", note=f"{effect.note}; {note}" if effect.note else note, note_kind=note_kind
            )

    async def _conclude(
        self,
        status: EffectStatus,
        *,
        result: str | None = None,
        note: str | None = None,
        note_kind: NoteKind | None = None,
    ) -> bool:
        """False if something else has settled the effect in the meantime."""
        mission, attempt = self.call.mission, self.call.attempt
        async with mission.db.locked(attempt.mission) as tx:
            await check_may_run(tx, attempt)
            current = await effects.get(tx, self.effect.id, lock=True)
            if current.status not in IN_DOUBT:
                return False
            if current.status == status:
                return True
            await record_settled(tx, current, status, result=result, note=note, note_kind=note_kind)
            waiting = await effects.awaited_by(tx, current.id, self.call.at)
        await wake_waiters(self.temporal, current.id, waiting, were_asked=status != "unknown")
        return True
