"""Reading the signal `notify`. Perdure's own clients have stored the event already, and any other sender has not."""

from pydantic import JsonValue, ValidationError

from ...adapters.postgres import documents
from ...adapters.postgres.database import MissionRow
from ...adapters.postgres.waits import notifications
from ...domain.base import check_id, faults_of
from ...domain.errors import InvalidInput, NotFound
from ...domain.payloads.signals import RawSignal, SteeringMessage
from ...domain.waits.kinds import check_event_name
from ...domain.waits.notifications import NotifySignal, check_data, key_of_signal, signal_fields
from ...services.stores import Stores
from ...services.waits.notifying import Notification, pass_on, store


async def receive_notification(stores: Stores, row: MissionRow, raw: RawSignal) -> SteeringMessage:
    signal = _signal(raw)
    name = check_event_name(signal.name)
    if signal.key:
        key, message = signal.key, check_id(signal.id or raw.id, "message id")
    else:
        key, message = key_of_signal(signal.id, row.id, raw.id), raw.id
    async with stores.db.session(row) as session:
        is_stored = await notifications.find(session, name, key) is not None
    if not (signal.ref and is_stored):
        notification = Notification(name, key, await _data(stores, row, signal), signal.by)
        await store(stores.db, row, notification)
        await pass_on(stores, row, notification)
    return SteeringMessage(id=message, kind="notify", sent_as="notify", by=signal.by, event=name)


def _signal(raw: RawSignal) -> NotifySignal:
    try:
        return NotifySignal.model_validate(signal_fields(raw.payload))
    except ValidationError as error:
        faults = "; ".join(faults_of(error))
        raise InvalidInput(f'the signal has the wrong shape ({faults}): send {{"name": "...", "data": ...}}') from None


async def _data(stores: Stores, row: MissionRow, signal: NotifySignal) -> JsonValue:
    try:
        return check_data(await documents.get(stores.db, row, signal.ref) if signal.ref else signal.data)
    except NotFound:
        raise NotFound(
            f"Postgres does not have the data of the event {signal.name!r}, as after a restore: send the event again"
        ) from None
