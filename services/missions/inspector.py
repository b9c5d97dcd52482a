"""The record of an org's Missions, arranged for a person to read: conversations, transcripts and files."""

from datetime import datetime

from ...adapters.postgres import artifacts, conversations, documents, inspection, missions, reading, secrets
from ...adapters.postgres.database import MissionRow
from ...adapters.redaction import redact
from ...domain.agents.transcripts import Transcript
from ...domain.base import check_id
from ...domain.errors import NotFound
from ...domain.missions import chat
from ...domain.missions.artifacts import check_artifact_name
from ...domain.missions.chat import ChatEntry, ChatExchange, ChatPage
from ...domain.missions.previews import Preview
from ...domain.missions.request import AttemptKey, MissionKey, Request
from ...domain.missions.view import Event
from ..stores import Stores
from . import previews


def _earlier(role: str, text: str, time: datetime) -> ChatEntry:
    """A turn from before the conversation's first Mission."""
    if role == "user":
        return chat.from_user("request", text, time)
    return ChatEntry(role="assistant", kind="answer", text=text, time=time)


class Inspector:
    def __init__(self, stores: Stores, org: str) -> None:
        self._db = stores.db
        self._org = org

    async def _mission(self, id: str) -> MissionRow:
        return await self._db.mission(MissionKey(org=self._org, id=check_id(id, "Mission id")))

    async def preview(self, id: str, name: str, page: int) -> Preview:
        content = await artifacts.read(self._db, await self._mission(id), check_artifact_name(name))
        return await previews.of_file(name, content, page)

    async def transcript(self, id: str, task: str, attempt: int | None, first: int) -> Transcript:
        row, numbers = await self._maker(await self._mission(id), check_id(task, "Task id"))
        if attempt and attempt not in numbers:
            raise NotFound(f"Task {task!r} has no attempt {attempt}: leave the attempt out for the latest")
        if not numbers:
            return Transcript(mission=row.id)
        key = AttemptKey(mission=row.key, task=task, number=attempt or numbers[-1])
        found = await inspection.turns(self._db, row, key, first)
        return found.model_copy(update={"attempts": tuple(numbers)})

    async def _maker(self, row: MissionRow, task: str) -> tuple[MissionRow, list[int]]:
        """The Mission that worked on a Task, and the numbers of its attempts. Retries may have handed the work on."""
        while True:
            async with self._db.session(row) as session:
                if numbers := await inspection.attempt_numbers(session, task):
                    return row, numbers
            if not (known := (await reading.state_of(self._db, row)).tasks.get(task)):
                raise NotFound(f"Mission {row.id!r} has no Task {task!r}: give the id of one in its `tasks`")
            origin = (await missions.request_of(self._db, row)).origin
            if not origin or origin.relation == "follow_up" or known.status not in ("completed", "skipped", "failed"):
                return row, []
            row = await self._mission(origin.mission)

    async def chat(self, conversation: str, since: datetime | None, before: datetime | None, limit: int) -> ChatPage:
        check_id(conversation, "conversation id")
        wanted = missions.MissionFilter(conversation=conversation, since=since, before=before)
        rows = await missions.newest(self._db, self._org, wanted, None, limit + 1)
        imported = await conversations.imported_turns(self._db, self._org, conversation, since, before, limit + 1)
        found = [await self._exchange(row) for row in rows]
        found += [ChatExchange(time=at, entries=(_earlier(role, redact(text), at),)) for role, text, at in imported]
        found.sort(key=lambda exchange: exchange.time)
        return ChatPage(exchanges=tuple(found[-limit:]), before=found[-limit].time if len(found) > limit else None)

    async def _exchange(self, row: MissionRow) -> ChatExchange:
        request = await missions.request_of(self._db, row)
        events: list[Event] = []
        after = 0
        while page := await reading.events(self._db, row, after, until=row.sequence, types=chat.CHAT_EVENTS):
            events += page
            after = page[-1].sequence
        async with self._db.session(row) as session:
            made = [each.name for each in await artifacts.every(session) if each.kind in ("output", "file")]
        between = chat.during(events, is_carried_on=bool(request.origin and request.origin.relation != "follow_up"))
        ending, shortfalls = chat.ending(events, made)
        return ChatExchange(
            time=row.created_at,
            entries=(*await self._opening(row, request), *between, *ending),
            mission=reading.summary(row),
            origin=request.origin,
            shortfalls=shortfalls,
        )

    async def _opening(self, row: MissionRow, request: Request) -> list[ChatEntry]:
        """A retry has no request of its own, and a fork begins with the turns that its original saw."""
        relation = request.origin and request.origin.relation
        if relation == "retry":
            return []
        hide = (await secrets.load(self._db, row)).redact
        [asked] = await documents.texts(self._db, row, [row.asked]) if row.asked else [request.request]
        # A follow-up's request names the files of the Mission that it follows.
        files = [] if relation == "follow_up" else [file.name for file in request.files if file.sha256]
        own = chat.from_user("request", hide(asked), row.created_at, files).model_copy(update={"by": row.user_id})
        if relation != "fork":
            return [own]
        async with self._db.session(row) as session:
            turns = await conversations.branched_turns(session)
        return [*(_earlier(role, hide(text), row.created_at) for role, text in turns), own]
