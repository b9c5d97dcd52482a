"""`Conversation`: a chat whose messages start a Mission or steer the live one."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from ..adapters.postgres import conversations
from ..domain.base import check_id
from ..domain.errors import InvalidInput
from ..domain.missions.request import Request, check_text
from ..domain.missions.view import Event, Receipt
from ..services.missions import following, start
from ..services.stores import Stores
from .handle import MissionHandle, new_id


@dataclass(frozen=True)
class Sent:
    """What a conversation did with a message."""

    receipt: Receipt
    """Its `kind` is the classification, or `new` if the message started a Mission."""
    handle: MissionHandle
    """The Mission that got it."""


class Conversation:
    """A chat: Missions one after another, each of which sees the earlier turns."""

    def __init__(self, stores: Stores, org: str, model: Request, task_queue: str) -> None:
        self._stores = stores
        self._org = org
        self._model = model
        self._task_queue = task_queue
        self.id = model.conversation or ""
        """The conversation's id."""

    async def send(self, text: str, *, id: str | None = None) -> Sent:
        """Start a Mission, or steer the live one. Sending an `id` again changes nothing and gives the same."""
        id = new_id() if id is None else check_id(id, "message id")
        request = self._model.model_copy(update={"request": check_text(text)})
        key, started = await start.converse(self._stores, self._org, request, self._task_queue, id)
        handle = MissionHandle(self._stores, key)
        if started:
            return Sent(Receipt(mission=key.id, kind="new", status="applied"), handle)
        return Sent(await following.receipt(self._stores, key, id, "message"), handle)

    def events(self, after: Event | tuple[str, int] | None = None, *, follow: bool = True) -> AsyncIterator[Event]:
        """The events of all its Missions, in order. `after` is the last one seen, or its (mission, sequence)."""
        return following.conversation_events(self._stores, self._org, self.id, after, follow=follow)

    async def import_turns(self, turns: Sequence[Mapping[str, str]]) -> None:
        """Add earlier turns, each `{"role": "user" or "assistant", "content": ...}`. Repeats add nothing."""
        for number, turn in enumerate(turns, 1):
            is_mapping = isinstance(cast(object, turn), Mapping)
            if not is_mapping or turn.get("role") not in ("user", "assistant") or not turn.get("content"):
                raise InvalidInput(
                    f'turn {number} needs a "role" of "user" or "assistant", and "content": leave others out'
                )
        pairs = [(turn["role"], check_text(turn["content"])) for turn in turns]
        await conversations.import_turns(self._stores.db, self._org, self.id, self._model.user, pairs)
