"""The SQL of ideas and their events. An idea's status is computed on every read."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from ....domain.base import JsonObject
from ....domain.errors import NotFound
from ....domain.memory.ideas import OPEN, Claim, Idea, IdeaStatus, Source
from ....domain.memory.similarity import NEAR, bands, overlap, shingles
from ...redaction import redact
from ..database import Connection, Session, Transaction

_SEEN_BY = "org = $1 AND (user_id IS NULL OR user_id = $2)"


async def _existing(connection: Connection, table: str, org: str, ids: Collection[str]) -> set[str]:
    sql = f"SELECT id FROM perdure.{table} WHERE org = $1 AND id = ANY($2)"
    return {id for (id,) in await connection.fetch(sql, org, list(ids))} if ids else set()


async def check_exist(connection: Connection, org: str, ids: Collection[str]) -> None:
    if missing := {*ids} - await _existing(connection, "ideas", org, ids):
        raise NotFound(f"org {org!r} has no idea {min(missing)!r}: `perdure ideas list` shows the ones that it has")


async def read(connection: Connection, org: str, ids: Sequence[str] | None = None) -> list[Idea]:
    """These or all, the oldest first, and then the ids that records cite in vain."""
    wanted, values = "org = $1 AND ($2::text[] IS NULL OR {} = ANY($2))", (org, ids)
    rows = await connection.fetch(
        f"""SELECT id, text, rationale, sources, user_id AS user, mission, created_at FROM perdure.ideas
            WHERE {wanted.format("id")} ORDER BY created_at, id""",
        *values,
    )
    found: dict[str, dict[str, Any]] = {row["id"]: {**row, "status": "draft", "claims": []} for row in rows}
    for id, type, by, mission, note, time in await connection.fetch(
        f"""SELECT idea, type, user_id, mission, note, time FROM perdure.idea_events
            WHERE {wanted.format("idea")} ORDER BY position""",
        *(org, [*found]),
    ):
        if type == "adopted":
            found[id]["claims"].append(Claim(by=by, mission=mission, note=redact(note), time=time))
        else:
            found[id] |= {"status": type, "reason": redact(note)}
    evidence: defaultdict[str, list[str]] = defaultdict(list)
    for id, record in await connection.fetch(
        f"""SELECT idea, id FROM perdure.memories, unnest(cites) idea
            WHERE {wanted.format("idea")} AND cites <> '{{}}' AND NOT archived ORDER BY idea, created_at""",
        *values,
    ):
        evidence[id].append(record)
    ideas = [
        Idea(
            **each | redact({name: each[name] for name in ("text", "rationale", "sources")}), evidence=(*evidence[id],)
        )
        for id, each in found.items()
    ]
    missing = [Idea(id=id, status="missing", evidence=(*cited,)) for id, cited in evidence.items() if id not in found]
    return [*await _with_dangling(connection, org, ideas), *missing]


async def _with_dangling(connection: Connection, org: str, ideas: Sequence[Idea]) -> list[Idea]:
    def named(idea: Idea, kind: str) -> list[str]:
        claimed = [claim.mission for claim in idea.claims if claim.mission and kind == "mission"]
        return [*(source.value for source in idea.sources if source.kind == kind), *claimed]

    there = {
        kind: await _existing(connection, table, org, {id for idea in ideas for id in named(idea, kind)})
        for kind, table in (("memory", "memories"), ("mission", "missions"))
    }
    gone = ([id for kind, ids in there.items() for id in named(idea, kind) if id not in ids] for idea in ideas)
    return [idea.model_copy(update={"dangling": (*dict.fromkeys(next(gone)),)}) for idea in ideas]


async def of_mission(connection: Connection, org: str, mission: str) -> list[str]:
    """The ideas that it proposed or reviewed."""
    rows = await connection.fetch(
        """SELECT id FROM perdure.ideas WHERE org = $1 AND mission = $2
           UNION SELECT idea FROM perdure.idea_events WHERE org = $1 AND mission = $2 AND type <> 'adopted'""",
        *(org, mission),
    )
    return [id for (id,) in rows]


async def claim(connection: Connection, org: str, id: str, by: str | None, mission: str | None, note: str) -> None:
    await connection.execute(
        """INSERT INTO perdure.idea_events (org, idea, user_id, type, mission, note)
           VALUES ($1, $2, $3, 'adopted', $4, $5)""",
        *(org, id, by, mission, note),
    )


async def latest(session: Session, count: int) -> list[str]:
    """The texts of the last ideas that this Mission's user may be shown."""
    sql = f"SELECT text FROM perdure.ideas WHERE {_SEEN_BY} ORDER BY created_at DESC LIMIT $3"
    return [
        text for (text,) in await session.connection.fetch(sql, session.mission.org, session.mission.user_id, count)
    ]


async def add(tx: Transaction, id: str, text: str, rationale: str, sources: Sequence[Source]) -> str:
    """Gives `id`, or else that of the known idea of which this is a near-copy."""
    signature, own = bands(text), shingles(text)
    sql = f"SELECT id, text FROM perdure.ideas WHERE {_SEEN_BY} AND bands && $3 ORDER BY created_at"
    for known, said in await tx.connection.fetch(sql, tx.mission.org, tx.mission.user_id, signature):
        if overlap(own, shingles(said)) >= NEAR:
            return known
    drawn = [source.model_dump() for source in sources]
    await tx.insert("ideas", id=id, text=text, rationale=rationale, sources=drawn, bands=signature)
    return id


async def generated(session: Session) -> JsonObject | None:
    """What this Mission has stored, if it has got that far."""
    return await session.value(
        "SELECT data FROM perdure.events WHERE org = $1 AND mission = $2 AND type = 'ideas.generated'"
    )


async def taken_up(session: Session) -> list[str]:
    """The ideas whose review this Mission, or one that it retries, has begun."""
    rows = await session.connection.fetch(
        "SELECT idea FROM perdure.idea_events WHERE org = $1 AND lineage = $2 AND type = 'active' ORDER BY position",
        *(session.mission.org, session.mission.lineage),
    )
    return [id for (id,) in rows]


async def move(tx: Transaction, id: str, status: IdeaStatus, reason: str = "") -> None:
    """Of two reviews that meet, the first verdict stands."""
    if await tx.value(
        """INSERT INTO perdure.idea_events (org, mission, idea, type, lineage, note)
           SELECT $1, $2, id, $4, $5, $6 FROM perdure.ideas WHERE org = $1 AND id = $3 AND NOT EXISTS (
               SELECT FROM perdure.idea_events WHERE org = $1 AND idea = $3 AND type <> ALL($7))
           ON CONFLICT DO NOTHING RETURNING true""",
        *(id, status, tx.mission.lineage, reason, [*OPEN, "adopted"]),
    ):
        tx.emit("idea.reviewed", {"idea": id, "status": status})
