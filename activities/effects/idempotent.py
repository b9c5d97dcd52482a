"""What the ledger says of an `idempotent` call: which key it gets, and when a person must decide first."""

from dataclasses import replace

from ...adapters.postgres import attempts, effects
from ...adapters.postgres.database import Transaction
from ...adapters.postgres.effects import Intent
from ...adapters.postgres.ledger import matching
from ...adapters.postgres.ledger.matching import EarlierRow
from ...adapters.stopwatch import Stopwatch
from ...domain.effects import wording
from ...domain.effects.rule import repeated_effect, undo_in_doubt
from ...domain.errors import Unavailable
from ...domain.restores.watermarks import RecordedIntent
from ...services.stores import Stores
from ..runtime.checks import check_again_if_held_up, check_may_run
from ..runtime.endings import EndStep
from ..runtime.watermarks import NOT_ANNOUNCED, announce, announce_conversation
from ..tools.call import Arguments, PendingCall
from ..waits.tool_waits import check_may_start


async def ask_if_maybe_undone(call: PendingCall, arguments: Arguments) -> None:
    """For a call that needs approval anyway: one approval then also covers an undo that may have worked."""
    if call.row.effect or not _is_compared(call):
        return
    async with call.mission.db.locked(call.attempt.mission, for_effect=True) as tx:
        await call.check_current(tx)
        rows = await matching.for_idempotent_call(tx, call.attempt, call.spec.name, arguments.identity, arguments.json)
        doubt = await _note_doubt(tx, call, rows, approved=False)
    if doubt:
        raise await _ask(call, arguments, doubt)


async def begin(
    stores: Stores, call: PendingCall, arguments: Arguments, *, approved: bool
) -> tuple[RecordedIntent, bool]:
    """Commit and announce the call's intent. Gives it, with whether an earlier try or call has used it.

    Raises what holds the Task, if the call repeats an effect whose undo may have worked.
    """
    mission = call.mission
    if _is_compared(call):
        await announce_conversation(stores, mission)
    stopwatch = Stopwatch()
    async with mission.db.locked(mission.key, for_effect=True) as tx:
        begun = await _decide(tx, call, arguments, approved=approved)
    if isinstance(begun, EarlierRow):
        raise await _ask(call, arguments, begun)
    if not await announce(stores, mission, begun[0], stopwatch):
        raise Unavailable(NOT_ANNOUNCED)
    await check_again_if_held_up(mission, call.attempt, stopwatch)
    return begun


async def _decide(
    tx: Transaction, call: PendingCall, arguments: Arguments, *, approved: bool
) -> tuple[RecordedIntent, bool] | EarlierRow:
    id = (await attempts.get_call(tx, call.at)).effect
    # A change that has begun is carried through, whatever guidance has come since.
    await (check_may_run(tx, call.attempt) if id else check_may_start(tx, call))
    if not id and _is_compared(call):
        rows = await matching.for_idempotent_call(tx, call.attempt, call.spec.name, arguments.identity, arguments.json)
        if doubt := await _note_doubt(tx, call, rows, approved=approved):
            return doubt
        id = await _inherit_effect(tx, call, arguments, rows)
    if id and (effect := await effects.find(tx, id)):
        await attempts.start_call(tx, call.at, id)
        return effect.recorded, True
    intent = Intent(
        tool=call.spec.name,
        effect="idempotent",
        arguments=arguments.json,
        identity=arguments.identity,
        idempotency_key=call.idempotency_key,
        timeout=call.spec.timeout,
    )
    id = await effects.begin(tx, call.attempt, intent, call.at)
    tx.emit("effect.started", call.about | {"effect": id, "arguments": arguments.json})
    return intent.recorded(id, call.attempt, tx.mission.now), False


async def _note_doubt(
    tx: Transaction, call: PendingCall, rows: list[EarlierRow], *, approved: bool
) -> EarlierRow | None:
    """The effect whose undo may have worked, unless a person has approved the call in spite of it."""
    effect = undo_in_doubt([row.for_rule(same_arguments=True) for row in rows])
    if not effect or (approved and effect.id in call.row.earlier_shown):
        return None
    await attempts.update_call(tx, call.at, earlier_shown=[effect.id])
    return next(row for row in rows if row.id == effect.id)


async def _ask(call: PendingCall, arguments: Arguments, earlier: EarlierRow) -> EndStep:
    call = replace(call, row=replace(call.row, earlier_shown=[earlier.id]))
    return await call.ask_approval(arguments, wording.maybe_undone(earlier.mission, earlier.time))


async def _inherit_effect(
    tx: Transaction, call: PendingCall, arguments: Arguments, rows: list[EarlierRow]
) -> int | None:
    """Take over the earlier effect that the call repeats, and with it its key."""
    if not (effect := repeated_effect([row.for_rule(same_arguments=True) for row in rows])):
        return None
    await effects.take_over(tx, call.at, effect.id, arguments.json)
    tx.emit("effect.replayed", call.about | {"effect": effect.id, "status": effect.status})
    return effect.id


def _is_compared(call: PendingCall) -> bool:
    # The built-in tools give their keys to no provider.
    return call.spec.replay and call.spec.name not in call.mission.pinned.release.built_in_tools
