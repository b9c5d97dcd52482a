"""The events that a Mission has been sent from outside. In code they are notifications, since its log has events too.

A Task holds a notification as it holds an effect: while the work that took it stands. Work that is done again gets the
outcome of its payment again, so it must get the bank's answer again too.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ....domain.base import Ref
from ....domain.missions.request import AttemptKey
from ..database import SELECT_MISSIONS, MissionRow, Session, Transaction

_NAMED = "org = $1 AND mission = $2 AND name = $3"
_MOST_NAMES_REPORTED = 100
_CALL_OF_EFFECT = "encode(sha256(convert_to(e.idempotency_key, 'UTF8')), 'hex')"


@dataclass(frozen=True)
class NotificationRow:
    time: datetime
    is_late: bool
    was_taken: bool


async def find(session: Session, name: str, key: str) -> NotificationRow | None:
    sql = f"SELECT time, is_late, was_taken FROM perdure.notifications WHERE {_NAMED} AND key = $4"
    row = await session.row(sql, name, key)
    return NotificationRow(*row) if row else None


async def count_untaken(session: Session, name: str) -> int:
    return await session.value(f"SELECT count(*) FROM perdure.notifications WHERE {_NAMED} AND NOT was_taken", name)


async def oldest_free(session: Session) -> list[tuple[str, str, Ref]]:
    """For each name that has a free notification: the name, and the oldest one's key and data."""
    rows = await session.fetch(
        """SELECT DISTINCT ON (name) name, key, data FROM perdure.notifications
           WHERE org = $1 AND mission = $2 AND task IS NULL ORDER BY name, time"""
    )
    return [(name, key, data) for name, key, data in rows]


async def add(tx: Transaction, name: str, key: str, data: Ref, call: str | None, *, is_late: bool) -> NotificationRow:
    time = await tx.insert("notifications", "RETURNING time", name=name, key=key, data=data, call=call, is_late=is_late)
    tx.update(notification_count=tx.mission.notification_count + 1)
    return NotificationRow(time, is_late, was_taken=False)


def path_of(attempt: AttemptKey, wait: str) -> str:
    return f"{attempt.task}/{attempt.number}/{wait}"


async def take(tx: Transaction, attempt: AttemptKey, name: str, wait: str) -> Ref | None:
    """Give the attempt's Task the oldest free notification of that name. The caller stores it with its wait.

    A callback for a call that has been undone is passed over: it is no answer to the call that is made in its place.
    """
    await _copy_answers_to_claimed_effects(tx, name)
    data: Ref | None = await tx.value(
        f"""WITH waiting_again AS (DELETE FROM perdure.timed_out_waits WHERE {_NAMED})
            UPDATE perdure.notifications SET task = $4, wait = $6, was_taken = true WHERE {_NAMED} AND key = (
                SELECT key FROM perdure.notifications n WHERE {_NAMED} AND task IS NULL
                AND (n.call IS NULL OR NOT EXISTS (
                    SELECT FROM perdure.effects e
                    WHERE e.lineage = $5 AND e.status = 'undone' AND starts_with({_CALL_OF_EFFECT}, n.call)))
                ORDER BY time, key LIMIT 1)
            RETURNING data""",
        *(name, attempt.task, tx.mission.lineage, path_of(attempt, wait)),
    )
    if data:
        tx.emit("event.taken", {"task": attempt.task, "attempt": attempt.number, "name": name}, data=data)
    return data


async def _copy_answers_to_claimed_effects(tx: Transaction, name: str) -> None:
    """A call that the ledger has matched with another Mission's made no callback URL of its own."""
    added = await tx.fetch(
        f"""WITH answers AS (
                SELECT n.mission, n.key, n.data, n.time, n.call FROM perdure.claims c
                JOIN perdure.effects e ON e.id = c.effect
                JOIN perdure.notifications n ON (n.org, n.mission, n.name) = ($1, e.mission, $3)
                WHERE c.org = $1 AND c.mission = $2 AND e.mission <> $2 AND starts_with({_CALL_OF_EFFECT}, n.call)),
            texts AS (
                INSERT INTO perdure.documents (org, mission, user_id, hash, body)
                SELECT $1, $2, $4, hash, body FROM perdure.documents
                WHERE org = $1 AND (mission, hash) IN (SELECT mission, data FROM answers) ON CONFLICT DO NOTHING)
            INSERT INTO perdure.notifications (org, mission, user_id, name, key, data, time, call)
            SELECT $1, $2, $4, $3, key, data, time, call FROM answers ON CONFLICT DO NOTHING RETURNING true""",
        *(name, tx.mission.user_id),
    )
    if added:
        tx.update(notification_count=tx.mission.notification_count + len(added))


async def claiming_call(session: Session, call: str) -> list[MissionRow]:
    """The other live Missions that have taken over the effect of this Mission's call."""
    rows = await session.fetch(
        f"""{SELECT_MISSIONS} WHERE org = $1 AND id <> $2 AND ended_at IS NULL AND id IN (
                SELECT c.mission FROM perdure.effects e JOIN perdure.claims c ON c.effect = e.id
                WHERE e.org = $1 AND e.mission = $2 AND starts_with({_CALL_OF_EFFECT}, $3))""",
        call,
    )
    return [MissionRow(*row) for row in rows]


async def note_timeout(tx: Transaction, attempt: AttemptKey, name: str) -> None:
    """Until something waits for that name again, its notifications are late."""
    await tx.insert("timed_out_waits", "ON CONFLICT DO NOTHING", name=name)
    tx.emit("event.timed_out", {"task": attempt.task, "attempt": attempt.number, "name": name})


async def has_timed_out(session: Session, name: str) -> bool:
    return await session.value(f"SELECT EXISTS (SELECT FROM perdure.timed_out_waits WHERE {_NAMED})", name)


async def release(tx: Transaction, tasks: Sequence[str]) -> None:
    """Free what these Tasks, and the agents that they called, had taken."""
    await tx.value(
        """UPDATE perdure.notifications SET task = NULL WHERE org = $1 AND mission = $2 AND (task = ANY($3) OR task IN (
               SELECT task FROM perdure.attempts WHERE org = $1 AND mission = $2 AND callers && $3))""",
        tasks,
    )


async def set_held(tx: Transaction, waits: str, *, is_held: bool) -> None:
    """Free what the waits whose path begins so took, or hold again what no other wait has taken since."""
    await tx.value(
        """UPDATE perdure.notifications SET task = CASE WHEN $4 THEN split_part(wait, '/', 1) END
           WHERE org = $1 AND mission = $2 AND starts_with(wait, $3)""",
        *(waits, is_held),
    )


async def report_unused(tx: Transaction) -> None:
    """At the Mission's end, tell of those that came in time and that nothing took, such as under a misspelt name."""
    rows = await tx.fetch(
        """SELECT name FROM perdure.notifications
           WHERE org = $1 AND mission = $2 AND NOT was_taken AND NOT is_late ORDER BY time"""
    )
    for name, count in Counter(row["name"] for row in rows).most_common(_MOST_NAMES_REPORTED):
        tx.emit("event.unused", {"name": name, "count": count})


async def inherit(tx: Transaction, original: str, kept: Sequence[str]) -> None:
    """Give a retry or fork its original's notifications. Those that the `kept` Tasks took stay taken."""
    added = await tx.fetch(
        """WITH kept (task, heir) AS (
               SELECT task, task FROM unnest($4::text[]) task
               UNION SELECT task, callers[1] FROM perdure.attempts
               WHERE org = $1 AND mission = $3 AND callers[1] = ANY($4)),
           -- One that comes in this very moment has no document here yet.
           texts AS (
               INSERT INTO perdure.documents (org, mission, user_id, hash, body)
               SELECT org, $2, user_id, hash, body FROM perdure.documents WHERE org = $1 AND mission = $3
               AND hash IN (SELECT data FROM perdure.notifications WHERE org = $1 AND mission = $3)
               ON CONFLICT DO NOTHING)
           INSERT INTO perdure.notifications (org, mission, user_id, name, key, data, time, call, task, was_taken)
           SELECT org, $2, user_id, name, key, data, time, call, heir, heir IS NOT NULL
           FROM perdure.notifications LEFT JOIN kept USING (task) WHERE org = $1 AND mission = $3
           ON CONFLICT DO NOTHING RETURNING true""",
        *(original, kept),
    )
    if added:
        tx.update(notification_count=tx.mission.notification_count + len(added))


async def later_in_lineage(session: Session) -> list[MissionRow]:
    """The retries and forks that may have been made from this Mission, oldest first."""
    rows = await session.fetch(
        f"{SELECT_MISSIONS} WHERE org = $1 AND id <> $2 AND lineage = $3 AND created_at >= $4 ORDER BY created_at",
        *(session.mission.lineage, session.mission.created_at),
    )
    return [MissionRow(*row) for row in rows]
