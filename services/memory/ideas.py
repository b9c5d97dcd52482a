"""`Client.ideas`: generating, reviewing, adopting and listing ideas."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from ...adapters.postgres import missions
from ...adapters.postgres.database import Database, MissionRow
from ...adapters.postgres.memory import ideas, records
from ...adapters.redaction import redact
from ...authoring.app import App
from ...domain.base import check_id
from ...domain.checks import check_choice, check_count, check_ids
from ...domain.errors import InvalidInput, Refused
from ...domain.memory.ideas import (
    LONGEST_IDEA,
    LONGEST_SOURCE,
    MOST_PROPOSED,
    MOST_REVIEWED,
    MOST_SOURCES,
    OPEN,
    Assess,
    Generate,
    Idea,
    IdeaCounts,
    IdeaStatus,
    Source,
    counted,
)
from ...domain.missions.request import MissionKey, Request, check_name, check_text, make_request
from ...domain.text import headline

Handle = TypeVar("Handle")


def sources_of(memories: Sequence[str], missions: Sequence[str], texts: Sequence[str]) -> tuple[Source, ...]:
    if isinstance(texts, str):
        raise InvalidInput(f"the texts are a list, so write [{texts!r:.60}]")
    sources = (
        *(Source(kind="memory", value=id) for id in check_ids(memories, "record id")),
        *(Source(kind="mission", value=id) for id in check_ids(missions, "Mission id")),
        *(Source(kind="text", value=text) for text in dict.fromkeys(check_text(each).strip() for each in texts)),
    )
    if not 2 <= len(sources) <= MOST_SOURCES:
        raise InvalidInput(
            f"ideas are drawn from 2 to {MOST_SOURCES} different sources, and there are {len(sources)}: "
            "give records from memory, past Missions or texts"
        )
    if any(len(source.value) > LONGEST_SOURCE for source in sources):
        raise InvalidInput(f"a text is over {LONGEST_SOURCE:,} characters: give the part that matters")
    return sources


class Ideas(Generic[Handle]):
    """An org's hypotheses. It is `Client.ideas`.

    `generate` and `review` each start a Mission and give its `MissionHandle`. They take `app` and `id` as `start` does.
    """

    def __init__(
        self, db: Database, org: str, start: Callable[[Request, App | str | None, str | None], Awaitable[Handle]]
    ) -> None:
        self._db = db
        self._org = org
        self._start = start

    async def _known(self, id: str | None) -> MissionRow | None:
        """A Mission that is joined is not checked again, since what it works on has moved on."""
        return await missions.find(self._db, self._key(id)) if id is not None else None

    def _key(self, id: str) -> MissionKey:
        return MissionKey(org=self._org, id=check_id(id, "Mission id"))

    async def generate(
        self,
        *,
        memories: Sequence[str] = (),
        missions: Sequence[str] = (),
        texts: Sequence[str] = (),
        count: int = 5,
        app: App | str | None = None,
        id: str | None = None,
    ) -> Handle:
        """Propose up to `count` drafts from two or more sources: ids of records and of ended Missions, and texts."""
        sources, count = sources_of(memories, missions, texts), check_count(count, "the count", MOST_PROPOSED)
        user = known.user_id if (known := await self._known(id)) else await self._owner(memories, missions)
        title = f"Propose up to {count} ideas from {len(sources)} sources"
        job = Generate(type="generate", sources=sources, count=count)
        return await self._start(make_request(request=title, user=user, job=job), app, id)

    async def _owner(self, memories: Sequence[str], missions: Sequence[str]) -> str | None:
        """A Mission's answer may quote its user's records, so it counts as theirs."""
        users: set[str] = set()
        for id in missions:
            if not (row := await self._db.mission(self._key(id))).ended_at:
                raise Refused(f"Mission {id!r} has not ended: wait for it, or leave it out")
            users.update([row.user_id] if row.user_id else [])
        async with self._db.connection() as connection:
            owners = {each.user for each in await records.get(connection, self._org, [*memories]) if each.user}
        if len(users := users | owners) > 1 and owners:
            raise Refused(
                "the sources belong to several users, and a user's records meet nothing of another's in a prompt: "
                "give one user's at a time"
            )
        return users.pop() if len(users) == 1 else None

    async def review(self, *ids: str, app: App | str | None = None, id: str | None = None) -> Handle:
        """Have the model validate or reject these ideas, or else the 50 oldest that have no verdict."""
        if len(wanted := check_ids(ids, "idea id")) > MOST_REVIEWED:
            raise InvalidInput(f"a review takes at most {MOST_REVIEWED} ideas: give the rest to another")
        if not await self._known(id):
            for idea in await self._read(wanted):
                if idea.status not in OPEN:
                    raise Refused(f"idea {idea.id} is already {idea.status}, and a verdict stands: leave it out")
        title = headline(f"Review {', '.join(wanted) or 'the ideas that have no verdict'}")
        return await self._start(make_request(request=title, job=Assess(type="assess", ideas=(*wanted,))), app, id)

    async def _read(self, ids: Sequence[str]) -> Sequence[Idea]:
        async with self._db.connection() as connection:
            await ideas.check_exist(connection, self._org, ids)
            return await ideas.read(connection, self._org, ids)

    async def adopt(self, id: str, *, mission: str | None = None, note: str = "", by: str | None = None) -> Idea:
        """Append the claim that an idea was put to use, perhaps in a Mission. Nothing else changes."""
        note, by = check_text(note) if note else "", check_name(by)
        if len(note) > LONGEST_IDEA:
            raise InvalidInput(f"the note is over {LONGEST_IDEA:,} characters: shorten it")
        if mission is not None:
            await self._db.mission(self._key(mission))
        async with records.writing(self._db, self._org) as writer:
            await ideas.check_exist(writer.connection, self._org, [check_id(id, "idea id")])
            await ideas.claim(writer.connection, self._org, id, by, mission, redact(note))
            return (await ideas.read(writer.connection, self._org, [id]))[0]

    async def list(self, *, status: IdeaStatus | None = None, mission: str | None = None) -> Sequence[Idea]:
        """The ideas, oldest first. With `mission`, those that it proposed or reviewed."""
        check_choice(status, "status", IdeaStatus)
        async with self._db.connection() as connection:
            ids = None if mission is None else await ideas.of_mission(connection, self._org, self._key(mission).id)
            return [each for each in await ideas.read(connection, self._org, ids) if status in (None, each.status)]

    async def status(self) -> IdeaCounts:
        """The counts of all the org's ideas."""
        return counted(await self.list())
