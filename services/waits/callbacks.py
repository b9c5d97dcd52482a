"""Taking a third party's request to a callback URL as an event."""

from dataclasses import dataclass

from pydantic import JsonValue

from ...adapters import callback_tokens
from ...adapters.callback_tokens import Callback
from ...adapters.postgres.waits import callbacks
from ...domain.base import fingerprint
from ...domain.errors import CallbackGone, NotFound
from ...domain.missions.request import MissionKey
from ...domain.missions.view import Receipt
from ...domain.waits.notifications import check_data
from ..stores import Stores
from . import notifying

_SENDER = "callback"


@dataclass(frozen=True)
class OpenCallback:
    """A callback URL that has been checked."""

    _stores: Stores
    _mission: MissionKey
    _callback: Callback

    async def deliver(self, data: JsonValue, id: str | None) -> Receipt:
        """A sender that has no id for its request sends the same data again when it retries."""
        data = check_data(data)
        key = fingerprint([self._callback.call, id, data if id is None else None])[:32]
        notification = notifying.Notification(self._callback.name, key, data, _SENDER, self._callback.call)
        return await notifying.deliver(self._stores, self._mission, notification)


async def open_callback(stores: Stores, token: str) -> OpenCallback:
    if not (callback := callback_tokens.read(await callbacks.signing_key(stores.db), token)):
        raise NotFound("this is no callback URL of this service: check that it was copied whole")
    if not (row := await callbacks.mission_with(stores.db, callback.uid)):
        # After a restore, the comparison puts back a Mission that began in the gap.
        await stores.guard.compare()
        row = await callbacks.mission_with(stores.db, callback.uid)
    if not row:
        raise CallbackGone("what this callback URL was for has been deleted: do not call it again")
    if row.now > callback.expires_at:
        raise CallbackGone(f"this callback URL expired at {callback.expires_at:%Y-%m-%d %H:%M:%S} UTC: ask for another")
    return OpenCallback(stores, row.key, callback)
