"""The first transaction of a `once` call: it reads the ledger, asks the rule, and commits what that decides."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic_core import to_jsonable_python

from ...adapters import stalls
from ...adapters.postgres import attempts, effects, journal, secrets
from ...adapters.postgres.database import Transaction
from ...adapters.postgres.effects import Intent
from ...adapters.postgres.ledger import matching
from ...adapters.postgres.ledger.matching import EarlierRow
from ...authoring.tools import AnyTool, telling, wanted_by
from ...domain.base import fingerprint
from ...domain.effects import wording
from ...domain.effects.rule import AskPerson, EarlierEffect, NewCall, RunCall, decide
from ...domain.errors import NotFound, ToolError
from ...domain.missions.items import other_items
from ...domain.missions.request import MissionKey
from ...domain.restores.watermarks import RecordedIntent
from ...domain.schemas import defaults_of
from ...domain.secrets import in_strings
from ..runtime.endings import EndStep
from ..runtime.user_code import describe, invoke, render
from ..tools.call import Arguments, PendingCall
from ..tools.policy import approved_arguments, asked_arguments
from ..tools.runtime import tool_context


class NeedsReview(Exception):
    """The call cannot be decided without its approval and its reply's other calls, which were not read."""


async def identities_of(call: PendingCall, tool: AnyTool, arguments: Arguments) -> list[str]:
    """The hashes by which a call may stand in the ledger. The first is stored: that of its key, if it has one."""
    if not tool.key:
        return [arguments.identity]
    ctx = tool_context(call.files, call.idempotency_key)
    try:
        async with stalls.timeout(call.spec.timeout):
            key = await invoke(tool.key, **wanted_by(tool.key, arguments.values | {"ctx": ctx}))
        stable = telling(key, to_jsonable_python(key, fallback=_as_text, bytes_mode="base64"), str)
    except Exception as error:
        raise ToolError(f"the call was not run, because its key function failed: {describe(error)}") from None
    # Format 1 hashed a key as it was rendered, and the tool may have had no key when it made an earlier call.
    return [fingerprint(render(stable)), fingerprint(render(key)), arguments.identity]


def _as_text(value: object) -> str:
    if (text := str(value)) == object.__repr__(value):
        raise TypeError(f"a {type(value).__name__} is known only by its address: return text, numbers or a tuple")
    return text


@dataclass(frozen=True)
class PreparedCall:
    """A call with all that its transaction needs. Only a `reviewed` one has had its approval and siblings read."""

    call: PendingCall
    tool: AnyTool
    arguments: Arguments
    identities: Sequence[str]
    is_edited: bool
    """It runs with other arguments than the agent gave."""
    reviewed: bool
    approved: bool
    siblings: Sequence[str]

    @classmethod
    async def of(cls, call: PendingCall, tool: AnyTool, *, reviewed: bool) -> "PreparedCall":
        asked = await asked_arguments(call, tool)
        approved = await approved_arguments(call, tool, asked) if reviewed else None
        arguments = approved or asked
        if approved or call.why_ask is None:
            await call.wait_for_write_access()
        await call.files.prepare()
        identities = await identities_of(call, tool, arguments)
        is_edited = call.row.given != call.row.arguments or arguments.json != asked.json
        siblings = await _siblings(call, tool) if reviewed else []
        return cls(call, tool, arguments, identities, is_edited, reviewed, approved is not None, siblings)

    async def commit(self) -> RecordedIntent | None:
        """The intent, if the tool is to run now. Otherwise the call's row says what became of it.

        Raises what holds the Task if a person must decide first.
        """
        call, tool = self.call, self.tool
        scope, by_executor = tool.key_scope if tool.key else None, call.work.has_executor
        identities = self.identities
        async with attempts.locked(call.mission.db, call.attempt, for_effect=True) as (tx, attempt):
            state = await matching.lock(tx, call.at, call.spec.name, identities[0], call.approval_id)
            if state.is_finished or (state.effect, state.earlier_shown) != (call.row.effect, call.row.earlier_shown):
                return None
            await call.check_current(tx, attempt)
            if state.was_asked and not self.reviewed:
                raise NeedsReview
            # The call's last try was booked as not having happened, and its outcome may be arriving after all.
            if state.effect and (last := await effects.find(tx, state.effect, lock=True)) and last.status == "happened":
                return None
            rows = await matching.for_once_call(
                tx, call.at, call.spec.name, identities, scope, tool.key_window, by_executor=by_executor
            )
            new = NewCall(
                identities=identities,
                scope=scope,
                window=tool.key_window,
                compared=call.spec.replay,
                by_executor=by_executor,
                needs_approval=call.why_ask is not None,
                approved_despite=state.earlier_shown if self.approved else None,
                siblings=self.siblings,
            )
            decision = decide(new, await self._for_rule(tx, rows))
            if isinstance(decision, RunCall):
                return await self._begin(tx)
            if not isinstance(decision, AskPerson):
                await effects.take_over(
                    tx, call.at, decision.effect.id, self.arguments.json, already_done=decision.already_done
                )
                tx.emit(
                    "effect.replayed", call.about | {"effect": decision.effect.id, "status": decision.effect.status}
                )
                return None
            if not self.reviewed:
                raise NeedsReview
            if (shown := [effect.id for effect in decision.effects]) != state.earlier_shown:
                await attempts.update_call(tx, call.at, earlier_shown=shown)
        raise await self._ask(decision.effects, rows)

    async def _for_rule(self, tx: Transaction, rows: Sequence[EarlierRow]) -> list[EarlierEffect]:
        planned, others = self.call.work.chain[-1].start, set[str]()
        if planned.item_of and any(row.abandoned for row in rows):
            others = other_items(await journal.current(tx), planned.task)
        return [
            row.for_rule(
                same_arguments=self._has_same_arguments(row),
                for_other_item=row.mission == tx.mission.id and row.task in others,
            )
            for row in rows
        ]

    async def _begin(self, tx: Transaction) -> RecordedIntent:
        call, tool = self.call, self.tool
        intent = Intent(
            tool=call.spec.name,
            effect="once",
            arguments=self.arguments.json,
            identity=self.identities[0],
            idempotency_key=call.idempotency_key,
            timeout=call.spec.timeout,
            arguments_identity=self.arguments.identity,
            key_scope=tool.key_scope if tool.key else "none",
            key_window=tool.key_window,
        )
        effect = await effects.begin(tx, call.attempt, intent, call.at)
        tx.emit("effect.started", call.about | {"effect": effect, "arguments": self.arguments.json})
        return intent.recorded(effect, call.attempt, tx.mission.now)

    def _has_same_arguments(self, row: EarlierRow) -> bool:
        if self.arguments.identity in (row.identity, row.arguments_identity):
            return True
        if row.identity not in self.identities or row.arguments is None:
            return False
        # Format 1 stored no hash of a keyed call's arguments. The tool may have gained an optional one since.
        reveal, defaults = self.call.mission.vault.reveal, defaults_of(self.tool.spec.parameters)
        return reveal(defaults | row.arguments) == reveal(defaults | self.arguments.json)

    async def _ask(self, earlier: Sequence[EarlierEffect], rows: Sequence[EarlierRow]) -> EndStep:
        by_id = {row.id: row for row in rows}
        shown = [await self._shown(effect, by_id[effect.id]) for effect in earlier[-wording.MOST_SHOWN :]]
        why = wording.why_ask(self.call.spec.name, self.arguments.json, shown, len(earlier))
        call = replace(self.call, row=replace(self.call.row, earlier_shown=[effect.id for effect in earlier]))
        return await call.ask_approval(self.arguments, why)

    async def _shown(self, effect: EarlierEffect, row: EarlierRow) -> wording.ShownEffect:
        """With the secrets of the effect's own Mission taken out, which this one may not know."""
        mission, arguments = self.call.mission, None
        if row.mission == mission.row.id:
            arguments = await mission.vault.hide(row.arguments)
        elif row.mission:
            with suppress(NotFound):
                other = await mission.db.mission(MissionKey(org=mission.row.org, id=row.mission))
                arguments = in_strings(row.arguments, (await secrets.load(mission.db, other)).redact)
        return wording.ShownEffect(effect, row.time, row.mission, arguments)


async def _siblings(call: PendingCall, tool: AnyTool) -> list[str]:
    """The identities of this turn's other calls to the tool that have not been decided."""
    # An executor's other calls may be ones that it will never make again.
    if call.work.has_executor or not call.spec.replay:
        return []
    async with call.mission.db.session(call.mission.row) as session:
        rows = await attempts.calls_of(session, call.at.turn)
    identities: list[str] = []
    for row in rows:
        if row.tool == call.spec.name and row.ordinal != call.at.ordinal and row.status == "recorded":
            with suppress(ToolError):
                if not row.effect:
                    identities.append((await identities_of(call, tool, await call.validate(tool, row.given)))[0])
    return identities
