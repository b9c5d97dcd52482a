"""`MissionHandle`: reading one Mission, waiting for it and steering it."""

import json
import secrets
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from ..adapters.postgres import artifacts, inspection, reading
from ..adapters.postgres.ledger import views
from ..domain.base import JsonObject, check_id, faults_of
from ..domain.errors import InvalidInput
from ..domain.interactions.inbox import DeniedCall, InboxItem
from ..domain.llm.call_record import ModelCall, ModelCallDetails
from ..domain.missions.artifacts import Artifact
from ..domain.missions.feedback import Feedback, Rating
from ..domain.missions.request import AttemptKey, MissionKey
from ..domain.missions.view import BoardNote, Event, Mission, Receipt, Relative
from ..domain.numbers import read_number
from ..domain.typed_json import read_typed
from ..services.missions import feedback, following, inbox, steering
from ..services.stores import Stores
from ..services.waits import notifying


def new_id() -> str:
    return f"m-{secrets.token_hex(6)}"


class MissionHandle:
    """One Mission. Reading needs no worker, and a message waits in Temporal until there is one.

    `by` records who sent a message. Perdure takes the caller's word for it.
    """

    def __init__(
        self, stores: Stores, key: MissionKey, output: type[BaseModel] | None = None, joined: bool = False
    ) -> None:
        self._stores = stores
        self._key = key
        self._output = output
        self.id = key.id
        """The Mission's id."""
        self.joined = joined
        """Whether the call that gave this handle found the Mission already started."""

    def __repr__(self) -> str:
        return f"MissionHandle({self._key.workflow_id!r})"

    def _typed(self, mission: Mission) -> Mission:
        if not (self._output and mission.output is not None and mission.answer):
            return mission
        try:
            output = read_typed(self._output, json.loads(mission.answer, parse_float=read_number))
            return mission.model_copy(update={"output": output})
        except ValidationError as error:
            # A worker without the class checks only its schema. The Mission must stay readable all the same.
            refusal = f"{self._output.__name__} refuses the answer: {'; '.join(faults_of(error))}"
            return mission.model_copy(update={"output": None, "error": refusal})

    async def status(self) -> Mission:
        """The Mission as it stands, with the reason if it is not moving."""
        return self._typed(await following.snapshot(self._stores, self._key))

    async def result(self) -> Mission:
        """Wait until it ends, however it ends: look at `status`, `answer` and `error`."""
        return self._typed(await following.settled(self._stores, self._key, or_stuck=False))

    async def wait(self) -> Mission:
        """Wait until it ends, or until nothing can go on without an answer to one of its `interactions`."""
        return self._typed(await following.settled(self._stores, self._key, or_stuck=True))

    def events(self, after: int = 0, *, follow: bool = True) -> AsyncIterator[Event]:
        """Exactly the events after that sequence number: until the Mission ends, or those so far."""
        return following.events(self._stores, self._key, after, follow=follow)

    async def artifacts(self) -> Sequence[Artifact]:
        """The files that were attached to it or saved by it."""
        async with self._stores.db.reading(self._key) as session:
            return await artifacts.every(session)

    async def read_artifact(self, name: str) -> bytes:
        """An artifact's content, verified against its hash."""
        return await artifacts.read(self._stores.db, await self._stores.db.mission(self._key), name)

    async def transcript(self, task: str, attempt: int = 1, *, turn: int | None = None) -> Sequence[JsonObject]:
        """All the messages of one attempt, or of one `turn`, with secrets redacted. Compaction removes none of them."""
        if turn is not None and not (type(turn) is int and 0 < turn < 2**31):
            raise InvalidInput(f"there is no turn {turn!r:.60}: give an int from 1, or leave it out")
        key = AttemptKey(mission=self._key, task=check_id(task, "Task id"), number=attempt)
        return await inspection.transcript(self._stores.db, await self._stores.db.mission(self._key), key, turn)

    async def notes(self, after: int = 0) -> Sequence[BoardNote]:
        """The notes on its blackboard that come after that number."""
        return await inspection.board(self._stores.db, await self._stores.db.mission(self._key), after)

    async def model_calls(self) -> list[ModelCall]:
        """Its model calls so far, in order. A call is listed once it has streamed, replied or failed."""
        return await inspection.calls(self._stores.db, await self._stores.db.mission(self._key))

    async def model_call(self, number: int) -> ModelCallDetails:
        """What a call's last try sent, what was left out and why, and the reply, with secrets redacted."""
        if type(number) is not int:
            raise InvalidInput(f"a call's number is an int, not a {type(number).__name__}: take it from model_calls()")
        return await inspection.details(self._stores.db, await self._stores.db.mission(self._key), number)

    async def interaction(self, id: str) -> InboxItem:
        """One of its Interactions, open or not, with what a decision needs and the answer that stands."""
        return await inbox.one(self._stores, self._key, id)

    async def denied_calls(self) -> Sequence[DeniedCall]:
        """The calls that a person or the policy denied, oldest first."""
        return await views.denied_calls(self._stores.db, await self._stores.db.mission(self._key))

    async def lineage(self) -> Sequence[Relative]:
        """The original Mission with all its retries and forks, oldest first. This one is among them."""
        return await reading.lineage(self._stores.db, await self._stores.db.mission(self._key))

    async def answer(self, interaction: str, answer: str | Mapping[str, Any], *, by: str | None = None) -> Receipt:
        """Answer with text, an option (`"deny: too much"`) or, for an approval, edited arguments.

        If this returns, the answer is accepted. A stale or forbidden one is `Refused`, and a repeat is a no-op.
        An edit that the tool or the policy refuses is `InvalidInput`, and leaves the approval open. With no worker
        to check it, the receipt says `queued`, and a later refusal shows as the Interaction's `refused_edit`.
        """
        return await steering.answer(self._stores, self._key, interaction, answer, by)

    async def cancel(self, *, undo: bool = False, by: str | None = None) -> Receipt:
        """End the Mission. With `undo` its effects are first reversed, the latest first.

        A Mission that has failed or been cancelled can be undone too. `result` waits until the undo is over.
        """
        return await steering.send(self._stores, self._key, "cancel", None, undo=undo, by=by)

    async def pause(self, *, by: str | None = None) -> Receipt:
        """Once this is applied, no model or tool call starts until `resume`. Those under way finish."""
        return await steering.send(self._stores, self._key, "pause", None, by=by)

    async def resume(self, *, by: str | None = None) -> Receipt:
        """Carry on after `pause`."""
        return await steering.send(self._stores, self._key, "resume", None, by=by)

    async def guide(self, text: str, *, task: str | None = None, by: str | None = None) -> Receipt:
        """Tell the live and later agents, or one Task's, how to work."""
        return await steering.send(self._stores, self._key, "guide", text, task=task, by=by)

    async def revise_goal(self, text: str, *, by: str | None = None) -> Receipt:
        """Amend the goal and plan again at once, keeping the work that still applies."""
        return await steering.send(self._stores, self._key, "revise_goal", text, by=by)

    async def say(self, text: str, *, by: str | None = None) -> Receipt:
        """Send free text. The receipt's `kind` is what the model took it to mean."""
        return await steering.send(self._stores, self._key, "message", text, by=by)

    async def notify(self, name: str, data: object = None, *, id: str | None = None, by: str | None = None) -> Receipt:
        """Send the event that `ctx.wait_for(name)` waits for, now or later. It needs no worker, and approves nothing.

        One that repeats a name and an `id` is `ignored`. One is `late` if the Mission has ended or its wait has timed
        out. Without `data`, the wait gives `{}`.
        """
        return await notifying.notify(self._stores, self._key, name, data, id, by)

    async def give_feedback(
        self, rating: Rating | None = None, *, comment: str | None = None, by: str | None = None
    ) -> Feedback:
        """Record that the Mission was `good` or `bad`, a comment, or both. No agent sees it.

        It replaces what the same person said before. `by` is the Mission's user unless you name another.
        """
        return await feedback.give(self._stores, self._key, rating, comment, by)

    async def feedback(self) -> Sequence[Feedback]:
        """What each person has said of it, oldest first, with secrets redacted."""
        return await feedback.read(self._stores, self._key)

    async def retry(
        self, *, id: str | None = None, release: Literal["pinned", "current"] = "pinned"
    ) -> "MissionHandle":
        """Carry a failed or cancelled Mission on from its finished Tasks, as a new, linked Mission.

        On the `current` release it still has the ledger. That also takes a live Mission which is not moving.
        """
        if release not in ("pinned", "current"):
            raise InvalidInput(f"there is no retry on the release {release!r:.60}: give 'pinned' or 'current'")
        key, created = await steering.retry(self._stores, self._key, id, moved=release == "current")
        return MissionHandle(self._stores, key, self._output, not created)

    async def fork(self, from_task: str, *, guidance: str | None = None, id: str | None = None) -> "MissionHandle":
        """Start a linked Mission that does this Task and all after it again, in a conversation of its own."""
        key, created = await steering.fork(self._stores, self._key, from_task, guidance, new_id() if id is None else id)
        return MissionHandle(self._stores, key, self._output, not created)
