"""Delivering an event. It is stored first, and counts from then on. The signal only wakes whatever waits for it."""

import secrets
from dataclasses import dataclass

from pydantic import JsonValue

from ...adapters.postgres import blob_holds, documents, journal, missions, reading
from ...adapters.postgres.database import Database, MissionRow, Transaction
from ...adapters.postgres.waits import notifications
from ...domain.base import Ref, fingerprint
from ...domain.errors import Refused
from ...domain.missions.request import MissionKey, check_name
from ...domain.missions.view import Receipt
from ...domain.waits.kinds import check_event_name
from ...domain.waits.notifications import MAX_IN_A_MISSION, MAX_UNTAKEN, check_data, key_of_id
from ...domain.waits.timers import is_awaited
from ..missions import start, steering
from ..stores import Stores

_REPEAT = "this event has come before, and counts once"
_TIMED_OUT = "its wait has timed out. It is kept, in case the Mission waits for that name again"


@dataclass(frozen=True)
class Notification:
    name: str
    key: str
    data: JsonValue
    by: str | None
    call: str | None = None
    """Stands for the call that made the callback URL to which it came."""


@dataclass(frozen=True)
class StoredNotification:
    receipt: Receipt
    ref: Ref
    message: str | None
    """The id of the signal that is still to tell the Mission's workflow of it."""


async def notify(stores: Stores, key: MissionKey, name: str, data: object, id: str | None, by: str | None) -> Receipt:
    identity = secrets.token_hex(16) if id is None else key_of_id(id)
    notification = Notification(check_event_name(name), identity, check_data(data), check_name(by))
    return await deliver(stores, key, notification)


async def deliver(stores: Stores, key: MissionKey, notification: Notification) -> Receipt:
    """To a Mission, and to those that go on from it. The receipt is that of the first one that can use the event."""
    row = await steering.steerable(stores, key)
    receipts = [await _deliver_to(stores, row, notification), *await pass_on(stores, row, notification)]
    best = next((each for status in ("applied", "ignored") for each in receipts if each.status == status), receipts[0])
    if best.mission != key.id and best.status == "applied":
        return best.model_copy(update={"detail": f"it goes on from Mission {key.id}, to which the event was sent"})
    return best


async def pass_on(stores: Stores, row: MissionRow, notification: Notification) -> list[Receipt]:
    """A retry or fork takes over its original's payments, so it needs the answers to them.

    So does any Mission whose call the ledger has matched with the one that made a callback URL. Call this once the
    original has the event: a Mission that takes something over later than this fetches the event itself.
    """
    async with stores.db.session(row) as session:
        later = await notifications.later_in_lineage(session)
        claiming = await notifications.claiming_call(session, notification.call) if notification.call else []
    reached = {row.id: row}
    for each in later:
        if (origin := (await missions.request_of(stores.db, each)).origin) and origin.mission in reached:
            reached[each.id] = each
    reached |= {each.id: each for each in claiming}
    return [await _deliver_to(stores, each, notification) for id, each in reached.items() if id != row.id]


async def _deliver_to(stores: Stores, row: MissionRow, notification: Notification) -> Receipt:
    stored = await store(stores.db, row, notification)
    # A repeat signals too, in case whoever stored the event was cut off before they could.
    if stored.message:
        about = {"name": notification.name, "key": notification.key, "by": notification.by}
        await start.post(stores, row, "notify", None, id=stored.message, ref=stored.ref, **about)
    return stored.receipt


async def signal_again(stores: Stores, row: MissionRow) -> None:
    """Temporal may have lost the signal for a stored event, whose sender was told that it had been received."""
    if not row.notification_count:
        return
    async with stores.db.session(row) as session:
        free, state = await notifications.oldest_free(session), await journal.current(session)
    for name, key, ref in free:
        if is_awaited(state, name):
            await start.post(
                stores, row, "notify", None, id=f"event-{secrets.token_hex(12)}", name=name, key=key, ref=ref
            )


async def store(db: Database, row: MissionRow, notification: Notification) -> StoredNotification:
    name, key = notification.name, notification.key
    staged = await documents.stage(db, row.org, notification.data)
    try:
        async with db.locked(row.key) as tx:
            if known := await notifications.find(tx, name, key):
                is_still_late = known.is_late and not known.was_taken
                why_late = await _why_late(tx, name) if is_still_late else None
                status, detail = ("late", why_late) if why_late else ("ignored", _REPEAT)
            else:
                await _check_room(tx, name)
                why_late = await _why_late(tx, name)
                await documents.add(tx, [staged])
                known = await notifications.add(
                    tx, name, key, staged.ref, notification.call, is_late=why_late is not None
                )
                about = {"name": name, "by": notification.by} | ({"reason": why_late} if why_late else {})
                tx.emit("event.late" if why_late else "event.received", about, data=staged.ref)
                status, detail = ("late", why_late) if why_late else ("applied", "")
            # With the time, so that an event which is sent again after a restore has lost it is a new message.
            message = f"event-{fingerprint([name, key, known.time.isoformat()])[:24]}"
            is_due = not (tx.mission.ended_at or await reading.receipt(tx, message))
    finally:
        await blob_holds.let_go(db, staged.hold)
    receipt = Receipt(mission=row.id, kind="notify", status=status, detail=detail)
    return StoredNotification(receipt, staged.ref, message if is_due else None)


async def _why_late(tx: Transaction, name: str) -> str | None:
    if tx.mission.ended_at:
        return f"the Mission had already ended as {tx.mission.status}. A retry or fork of it would get the event"
    # Another Task may still be waiting for the same name.
    if await notifications.has_timed_out(tx, name) and not is_awaited(await journal.current(tx), name):
        return _TIMED_OUT
    return None


async def _check_room(tx: Transaction, name: str) -> None:
    count, id = tx.mission.notification_count, tx.mission.id
    if count >= MAX_IN_A_MISSION:
        raise Refused(f"Mission {id!r} has had {MAX_IN_A_MISSION:,} events, which is the most: start another Mission")
    if count >= MAX_UNTAKEN and await notifications.count_untaken(tx, name) >= MAX_UNTAKEN:
        raise Refused(
            f"{MAX_UNTAKEN:,} events of this name are waiting to be taken, which is the most: "
            "send this one when the Mission has taken some"
        )
