"""Sending steering messages and answers, and starting retries and forks. Each is checked in Postgres first."""

import secrets
from collections.abc import Mapping
from typing import Any

from ...adapters.postgres import interactions, missions, reading
from ...adapters.postgres.database import MissionRow
from ...domain.base import check_id, storable_json
from ...domain.errors import InvalidInput, NotFound, Refused, Unavailable
from ...domain.missions.changes import Ended, MessageKind
from ...domain.missions.request import MissionKey, Origin, check_name, check_text, retry_id
from ...domain.missions.steering import refusal
from ...domain.missions.view import Receipt
from ...domain.trials.marker import cannot_go_on
from ..stores import Stores
from . import following, liveness, start, unadmitted, waiting_on


async def steerable(stores: Stores, key: MissionKey) -> MissionRow:
    """The Mission's row, once it is known that a signal from here would reach it if it is live."""
    row = await unadmitted.find(stores, key)
    if not row.ended_at and row.namespace != await stores.temporal.namespace_id():
        raise Refused(f"Mission {key.id!r} runs in another Temporal namespace: {liveness.OTHER_NAMESPACE}")
    await liveness.check(stores, row)
    if (row := await stores.db.mission(key)).recovering:
        raise Unavailable(f"Mission {key.id!r} is being recovered: try again. If that lasts, run `perdure recover`")
    return row


def _check_is_real(row: MissionRow) -> None:
    if row.trial:
        raise Refused(cannot_go_on(row.id))


async def _post(stores: Stores, row: MissionRow, signal: str, text: str | None, **fields: object) -> bool:
    """False if the Mission has no open workflow. A recovery that is just replacing the workflow does not count."""
    while not await start.post(stores, row, signal, text, **fields):
        chain, row = row.chain, await steerable(stores, row.key)
        if row.ended_at or row.chain == chain:
            return False
    return True


def _message_id() -> str:
    return f"msg-{secrets.token_hex(8)}"


async def send(
    stores: Stores,
    key: MissionKey,
    kind: MessageKind,
    text: str | None,
    *,
    task: str | None = None,
    undo: bool = False,
    by: str | None = None,
    id: str | None = None,
) -> Receipt:
    """A message whose `id` has been applied gets that receipt again."""
    text, by = text if text is None else check_text(text), check_name(by)
    row = await steerable(stores, key)
    if kind == "message":
        _check_is_real(row)
    if id:
        async with stores.db.session(row) as session:
            is_repeat = await reading.receipt(session, id)
        if is_repeat:
            return await following.receipt(stores, key, id, kind)
    id = id or _message_id()
    if not row.ended_at:
        if fault := refusal(await reading.state_of(stores.db, row), kind, task):
            raise Refused(fault)
        if await _post(stores, row, kind, text, id=id, task=task, undo=undo, by=by):
            return await following.receipt(stores, key, id, kind)
        row = await stores.db.mission(key)
    if kind == "message" and text and row.release:
        async with stores.db.connection() as connection:
            await missions.check_room(connection, key.org, stores.most_live, 1)
        await start.post_after_end(stores, row, "message", text, id=id, by=by)
        return await following.receipt(stores, key, id, kind)
    if undo and row.status in ("failed", "cancelled") and row.release:
        if fault := await reading.why_not_to_undo(stores.db, row):
            raise Refused(f"Mission {key.id!r} cannot be undone, because {fault}")
        if row.namespace != await stores.temporal.namespace_id():
            raise Refused(f"Mission {key.id!r} ran in another Temporal namespace: check TEMPORAL_ADDRESS")
        await start.post_after_end(stores, row, "cancel", None, id=id, undo=True, by=by)
        return await following.receipt(stores, key, id, kind)
    if not row.ended_at:
        raise Refused(f"the workflow of Mission {key.id!r} has not started: start the same request again")
    status = "ignored" if kind == "cancel" else "late"
    return Receipt(mission=key.id, kind=kind, status=status, detail=f"the Mission had already ended as {row.status}")


async def answer(
    stores: Stores, key: MissionKey, interaction: str, given: str | Mapping[str, Any], by: str | None
) -> Receipt:
    check_id(interaction, "Interaction id")
    row = await steerable(stores, key)
    if row.trial:
        raise Refused(f"Mission {key.id!r} is a trial's, and takes only its original's answers: let it run")
    value = check_text(given) if isinstance(given, str) else storable_json(given)
    taken = await interactions.take_answer(stores.db, row, interaction, value, check_name(by))
    answered = taken.answered
    mine = Receipt(mission=key.id, kind="answer", status="applied", by=answered.by)
    detail = "it already has this answer" + (f", from {answered.by}" if answered.by else "")
    repeat = mine.model_copy(update={"status": "ignored", "detail": detail})
    if taken.row.status == "answered":
        return repeat
    # A repeat signals too, in case whoever stored the answer was cut off before they could.
    id = answered.message
    if not await _post(stores, row, "answer", None, id=id, interaction=interaction, ref=answered.answer):
        if await _status_of(stores, row, interaction) == "answered":
            return mine if taken.is_first else repeat
        raise Refused(f"Mission {key.id!r} has ended, so {interaction!r} no longer needs an answer")
    receipt = await following.receipt(stores, key, id, "answer")
    status = await _status_of(stores, row, interaction)
    if status == "withdrawn":
        raise Refused(f"Interaction {interaction!r} was withdrawn just before the answer came, which did nothing")
    if receipt.status == "rejected":
        raise InvalidInput(receipt.detail)
    if not taken.is_first:
        return repeat
    return mine if status == "answered" else receipt.model_copy(update={"by": answered.by})


async def _status_of(stores: Stores, row: MissionRow, interaction: str) -> str | None:
    async with stores.db.session(row) as session:
        found = await interactions.find(session, interaction)
    return found and found.status


async def retry(stores: Stores, key: MissionKey, id: str | None, *, moved: bool) -> tuple[MissionKey, bool]:
    _check_is_real(row := await steerable(stores, key))
    id = retry_id(key.id) if id is None else check_id(id, "Mission id")
    if moved and not row.ended_at:
        row = await _give_up(stores, row, id)
    if row.status not in ("failed", "cancelled"):
        raise Refused(
            f"Mission {key.id!r} is {row.status}, and only a failed or cancelled one is retried: fork it instead"
        )
    origin = Origin(mission=key.id, relation="retry", moved=moved)
    return await _derive(stores, row, id, origin, row.conversation, None)


async def _give_up(stores: Stores, row: MissionRow, heir: str) -> MissionRow:
    """End a stranded Mission from here, since there may be no worker that can."""
    if not (waiting := (await waiting_on.observe(stores, row)).waiting_on):
        raise Refused(f"Mission {row.id!r} is moving, so it needs no other release: let it finish, or cancel it first")
    if await missions.find(stores.db, MissionKey(org=row.org, id=heir)):
        raise Refused(f"the id {heir!r} already belongs to a Mission: choose another id")
    why = "the Mission was moved to the current release"
    await liveness.close(stores, row, why, Ended(status="cancelled", by="retry"))
    if waiting and waiting.reason == "workflow_error":
        await stores.temporal.terminate(row.key.workflow_id, why)
    else:
        await stores.temporal.signal(row.key.workflow_id, "cancel")
    return await stores.db.mission(row.key)


async def fork(stores: Stores, key: MissionKey, task: str, guidance: str | None, id: str) -> tuple[MissionKey, bool]:
    _check_is_real(row := await steerable(stores, key))
    known = (await reading.state_of(stores.db, row)).tasks
    tasks = [id for id, each in known.items() if each.status != "superseded" and not each.node.callers]
    if task not in tasks:
        raise NotFound(
            f"the plan of Mission {key.id!r} has no Task {task!r}. Its Tasks: {', '.join(tasks[:20]) or 'none'}"
        )
    origin = Origin(mission=key.id, relation="fork", task=task)
    return await _derive(stores, row, id, origin, None, guidance and check_text(guidance))


async def _derive(
    stores: Stores, row: MissionRow, id: str, origin: Origin, conversation: str | None, guidance: str | None
) -> tuple[MissionKey, bool]:
    key = MissionKey(org=row.org, id=check_id(id, "Mission id"))
    if await following.is_undoing_after_end(stores, row, await reading.state_of(stores.db, row)):
        raise Refused(f"Mission {row.id!r} is being undone: wait until that is over")
    if row.request_lost:
        raise Refused(f"a restore lost the request of Mission {row.id!r}: first start that request again with its id")
    request = await missions.request_of(stores.db, row)
    # It joins the trace of whoever asks for it, not that of its original.
    changes = {"origin": origin, "conversation": conversation, "guidance": guidance, "traceparent": None}
    request = request.model_copy(update=changes)
    if origin.moved:
        agents = request.agents and tuple(name.partition("@")[0] for name in request.agents)
        request = request.model_copy(update={"agents": agents, "release": None})
    return key, await start.launch(stores, key, request, row.task_queue)
