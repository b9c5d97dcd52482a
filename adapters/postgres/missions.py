"""The table of Missions: reserving an id and a conversation, pinning a release, and listing."""

import uuid
from dataclasses import dataclass
from datetime import datetime

import asyncpg

from ...domain.errors import NotFound, Overloaded, Refused
from ...domain.formats import read_whole, sparse
from ...domain.missions.feedback import FeedbackFilter
from ...domain.missions.request import MissionKey, Request, own_conversation
from ...domain.releases.release import Limits, Release
from ...domain.search.keys import Sought
from ...domain.text import headline, storable
from ...domain.trials.marker import CONVERSATION_PREFIX, cannot_go_on
from ...domain.trials.recording import Recording
from ..redaction import redact
from . import artifacts, blob_holds, documents
from .database import SELECT_MISSIONS, Connection, Database, MissionRow, Session, Transaction, columns
from .platform import feedback
from .search import matching


class Busy(Refused):
    def __init__(self, conversation: str) -> None:
        super().__init__(
            f"conversation {conversation!r} already has a live Mission: wait for it or cancel it, "
            "or pass this on to it with `perdure say` or the conversation's `send`"
        )
        self.conversation = conversation


async def find(db: Database, key: MissionKey) -> MissionRow | None:
    try:
        return await db.mission(key)
    except NotFound:
        return None


async def check_room(
    connection: Connection, org: str, most: int | None, more: int = 0, *, for_trial: bool = False
) -> None:
    """In a transaction, the org's starts take turns from here on, so that they cannot pass the limit together.

    Trial Missions take no room from real ones.
    """
    if most is None:
        return
    await connection.execute("SELECT pg_advisory_xact_lock(hashtextextended('perdure live ' || $1, 0))", org)
    live = await connection.fetchval(
        "SELECT count(*) FROM perdure.missions WHERE org = $1 AND ended_at IS NULL AND ($2 OR trial IS NULL)",
        *(org, for_trial),
    )
    if live + more > most:
        raise Overloaded(
            f"org {org!r} may have {most:,} live Missions: wait for one to end, cancel one, "
            "or have PERDURE_MAX_LIVE_MISSIONS raised"
        )


async def reserve(
    db: Database,
    key: MissionKey,
    request: Request,
    namespace: str,
    task_queue: str,
    most_live: int | None = None,
    recording: Recording | None = None,
) -> bool:
    """Claim the id and the conversation, and store the request. False if the id was already taken."""
    trial, given = request.trial, [request, recording] if recording else [request]
    staged = [await documents.stage(db, key.org, sparse(each)) for each in given]
    conversation = request.conversation or own_conversation(key.id)
    origin = request.origin
    heir = origin.mission if origin and origin.relation != "follow_up" else None
    try:
        async with db.connection(key.org) as connection, connection.transaction():
            # `prune` locks this row too, so a lineage is either joined or deleted, never both.
            joined = "SELECT true FROM perdure.missions WHERE org = $1 AND id = $2 FOR KEY SHARE"
            original = trial.original if trial else heir
            if original and not await connection.fetchval(joined, key.org, original):
                raise NotFound(f"Mission {original!r} has just been pruned: start a new one")
            if not trial and conversation.startswith(CONVERSATION_PREFIX):
                await _check_no_trials(connection, key.org, conversation)
            created = await connection.fetchval(
                """INSERT INTO perdure.missions (org, id, user_id, uid, lineage, conversation, app, title, identity,
                                                 request, namespace, task_queue, retry_of, traceparent, schedule,
                                                 trial, trial_of, quoted_users)
                   VALUES ($1, $2, $3, $4,
                           coalesce((SELECT lineage FROM perdure.missions WHERE org = $1 AND id = $5), $4),
                           $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)
                   ON CONFLICT (org, id) DO NOTHING RETURNING true""",
                *(key.org, key.id, request.user, uuid.uuid4().hex, heir, conversation, request.app),
                *(headline(redact(request.request[:4000])), request.identity, staged[0].ref, namespace, task_queue),
                heir if origin and origin.relation == "retry" else None,
                *(request.traceparent, request.schedule, trial and trial.id, trial and trial.original),
                recording.quoted_users if recording else (),
            )
            if created:
                for each in staged:
                    await connection.execute(
                        "INSERT INTO perdure.documents VALUES ($1, $2, $3, $4, $5)",
                        *(key.org, key.id, request.user, each.ref, each.body),
                    )
                await artifacts.expect(connection, key, request, recording.files if recording else ())
                await check_room(connection, key.org, most_live, for_trial=bool(trial))
            return bool(created)
    except asyncpg.UniqueViolationError:
        # Two starts of one Mission can also meet on the conversation's index first.
        if await find(db, key):
            return False
        raise Busy(conversation) from None
    finally:
        for each in staged:
            await blob_holds.let_go(db, each.hold)


async def _check_no_trials(connection: Connection, org: str, conversation: str) -> None:
    sql = "SELECT id FROM perdure.missions WHERE org = $1 AND conversation = $2 AND trial IS NOT NULL"
    if id := await connection.fetchval(sql, org, conversation):
        raise Refused(cannot_go_on(id))


async def bind(db: Database, key: MissionKey, chain: str) -> MissionRow:
    """Note which workflow runs the Mission, unless one already does."""
    async with db.connection(key.org) as connection:
        row = await connection.fetchrow(
            f"""UPDATE perdure.missions SET chain = $3 WHERE org = $1 AND id = $2 AND chain IS NULL
                RETURNING {columns(MissionRow)}""",
            *(key.org, key.id, chain),
        )
    return MissionRow(*row) if row else await db.mission(key)


async def unreserve(db: Database, key: MissionKey) -> None:
    """Give back an id whose workflow never started."""
    async with db.connection() as connection:
        await connection.execute(
            "DELETE FROM perdure.missions WHERE org = $1 AND id = $2 AND chain IS NULL", key.org, key.id
        )


async def request_of(db: Database, mission: MissionRow) -> Request:
    return Request.model_validate(await documents.get(db, mission, mission.request))


async def recording_of(db: Database, mission: MissionRow, request: Request) -> Recording | None:
    """What a trial Mission runs from. None for a real one."""
    if not request.trial:
        return None
    return read_whole(Recording, await documents.get(db, mission, request.trial.recording), "the trial's recording")


async def pin(tx: Transaction, release: Release) -> None:
    tx.update(release=release.hash)
    await store_release(tx.connection, tx.mission.org, tx.mission.user_id, release)


async def store_release(connection: Connection, org: str, user: str | None, release: Release) -> None:
    stored = "SELECT true FROM perdure.releases WHERE org = $1 AND hash = $2"
    if not await connection.fetchval(stored, org, release.hash):
        await connection.execute(
            "INSERT INTO perdure.releases (org, user_id, hash, body) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
            *(org, user, release.hash, sparse(release)),
        )


async def stored_release(db: Database, org: str, hash: str) -> Release:
    if known := db.releases.get(hash):
        return known
    async with db.connection() as connection:
        body = await connection.fetchval("SELECT body FROM perdure.releases WHERE org = $1 AND hash = $2", org, hash)
    return db.releases.put(hash, read_whole(Release, body, f"the release {hash[:12]}"))


async def release_of(db: Database, mission: MissionRow) -> Release | None:
    return await stored_release(db, mission.org, mission.release) if mission.release else None


def limits_of(release: Release, request: Request) -> Limits:
    return release.limits.model_copy(update=request.limits)


async def has_retry(db: Database, mission: MissionRow) -> bool:
    async with db.session(mission) as session:
        return await session.value("SELECT EXISTS (SELECT FROM perdure.missions WHERE org = $1 AND retry_of = $2)")


async def inherit(session: Session, original: str, kept: list[str]) -> None:
    """Give a retry or fork its original's text and artifacts, and the notes and claims of the Tasks that it keeps.

    It has none of the agents that those Tasks called, so what these did becomes their callers'.
    """
    await session.value(
        """WITH kept (task, heir) AS (
               SELECT task, task FROM unnest($4::text[]) task
               UNION SELECT task, callers[1] FROM perdure.attempts
               WHERE org = $1 AND mission = $3 AND callers[1] = ANY($4)),
           texts AS (
               INSERT INTO perdure.documents (org, mission, user_id, hash, body)
               SELECT org, $2, user_id, hash, body FROM perdure.documents WHERE org = $1 AND mission = $3
               ON CONFLICT DO NOTHING),
           files AS (
               INSERT INTO perdure.artifacts (org, mission, user_id, name, sha256, size, kind, task, time)
               SELECT org, $2, user_id, name, sha256, size, kind, coalesce(heir, task), time
               FROM perdure.artifacts LEFT JOIN kept USING (task)
               WHERE org = $1 AND mission = $3 AND (kind <> 'output' OR heir IS NOT NULL) ON CONFLICT DO NOTHING),
           board AS (
               INSERT INTO perdure.notes (org, mission, user_id, number, key, task, agent, text, time)
               SELECT org, $2, user_id, row_number() OVER (ORDER BY number), key, heir, agent, text, time
               FROM perdure.notes JOIN kept USING (task) WHERE org = $1 AND mission = $3)
           INSERT INTO perdure.claims (org, mission, user_id, effect, task)
           SELECT org, $2, user_id, effect, heir FROM perdure.claims JOIN kept USING (task)
           WHERE org = $1 AND mission = $3""",
        original,
        kept,
    )


@dataclass(frozen=True, kw_only=True)
class MissionFilter:
    status: str | None = None
    app: str | None = None
    user: str | None = None
    conversation: str | None = None
    schedule: str | None = None
    trial: str | None = None
    """Without one, trial Missions are left out."""
    since: datetime | None = None
    before: datetime | None = None
    live: bool = False
    needs_attention: bool = False
    with_shortfalls: bool = False
    sought: Sought | None = None
    feedback: FeedbackFilter | None = None


async def newest(
    db: Database, org: str, wanted: MissionFilter, before: MissionRow | None, limit: int
) -> list[MissionRow]:
    tests: dict[str, object] = {
        "org = {}": org,
        "status = {}": wanted.status,
        "app = {}": wanted.app,
        "user_id = {}": wanted.user,
        "conversation = {}": wanted.conversation,
        "schedule = {}": wanted.schedule,
        "trial = {}": wanted.trial,
        "created_at >= {}": wanted.since,
        "created_at < {}": before.created_at if before else wanted.before,
    }
    tests = {test: storable(v) if isinstance(v, str) else v for test, v in tests.items() if v is not None}
    where = [test.format(f"${number}") for number, test in enumerate(tests, 1)]
    if wanted.trial is None:
        where.append("trial IS NULL")
    if wanted.live:
        where.append("ended_at IS NULL")
    if wanted.needs_attention:
        where.append("needs_attention")
    if wanted.feedback:
        where.append(feedback.condition(wanted.feedback, "missions"))
    if wanted.with_shortfalls:
        where.append("shortfall_count > 0")
    values = [*tests.values()]
    async with db.connection() as connection, connection.transaction():
        # A plan that was kept from a common status or App would read every Mission to find a rare one.
        await connection.execute("SET LOCAL plan_cache_mode = force_custom_plan")
        if wanted.sought:
            where.append(await matching.condition(connection, wanted.sought, "missions", values))
        rows = await connection.fetch(
            f"{SELECT_MISSIONS} WHERE {' AND '.join(where)} ORDER BY created_at DESC LIMIT {limit:d}", *values
        )
    return [MissionRow(*row) for row in rows]
