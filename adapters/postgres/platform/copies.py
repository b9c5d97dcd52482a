"""The copies of a user's messages, and of the answers to them, that other Missions of a conversation were shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ....domain.base import digest, to_json
from ....domain.llm.messages import Message
from ..database import Database

_NO_HISTORY = to_json([])
_ERASED = Message.of("user", "[This prompt was erased, because it quoted a user who has been pruned.]").dump()
# How the document of a prompt's messages begins. Those of tries that failed have no other trace.
_PROMPT = to_json([_ERASED]).partition(":")[0]
# The JSON of a call that reads the conversation, or one of the agent's own turns, which may have read it.
_READS_TURNS = r'"turns\\?/'


@dataclass(frozen=True)
class OtherCopies:
    """One lineage's Missions that hold copies."""

    missions: list[str]
    live: bool


async def find(db: Database, org: str, user: str) -> list[str]:
    """The Missions of other users, or of none, that were shown a conversation after the user had spoken in it."""
    async with db.connection() as connection:
        rows = await connection.fetch(
            """WITH RECURSIVE spoken (conversation, since) AS (
                   SELECT conversation, created_at FROM perdure.missions
                   WHERE org = $1 AND (user_id = $2 OR $2 = ANY(quoted_users))
                   UNION SELECT conversation, time FROM perdure.conversation_turns WHERE org = $1 AND user_id = $2
                   -- A fork takes the turns that its original saw into a conversation of its own.
                   UNION SELECT fork.conversation, fork.created_at FROM spoken
                   JOIN perdure.missions m ON m.org = $1 AND m.conversation = spoken.conversation
                   JOIN perdure.missions fork ON (fork.org, fork.lineage) = (m.org, m.lineage)
                   WHERE m.created_at >= since AND fork.conversation <> m.conversation
                   AND fork.created_at > m.created_at)
               SELECT id FROM perdure.missions m
               JOIN (SELECT conversation, min(since) AS since FROM spoken GROUP BY 1) first USING (conversation)
               WHERE org = $1 AND user_id IS DISTINCT FROM $2 AND created_at >= since ORDER BY id""",
            *(org, user),
        )
    return [row["id"] for row in rows]


async def mark(db: Database, org: str, user: str, missions: Sequence[str]) -> None:
    """Once the user's own Missions have gone, nothing else says who holds copies, or whose secrets they inherited."""
    async with db.connection() as connection:
        await connection.execute(
            """WITH marked AS (
                   UPDATE perdure.missions SET quoted_users = array_append(array_remove(quoted_users, $2), $2)
                   WHERE org = $1 AND id = ANY($3))
               UPDATE perdure.secrets copy SET user_id = $2 WHERE org = $1 AND mission = ANY($3) AND $2 = (
                   SELECT s.user_id FROM perdure.secrets s JOIN perdure.missions m ON (m.org, m.id) = (s.org, s.mission)
                   WHERE s.org = $1 AND s.id = copy.id ORDER BY m.created_at LIMIT 1)""",
            *(org, user, missions),
        )


async def of_other_users(db: Database, org: str, missions: Sequence[str], cutoff: datetime | None) -> list[OtherCopies]:
    """Those that have a user, by lineage. With a `cutoff`, only the lineages that had ended by then."""
    async with db.connection() as connection:
        rows = await connection.fetch(
            """SELECT array_agg(id ORDER BY id), bool_or(ended_at IS NULL) FROM perdure.missions
               WHERE org = $1 AND id = ANY($2) AND user_id IS NOT NULL AND trial IS NULL GROUP BY lineage
               HAVING $3::timestamptz IS NULL OR bool_and(coalesce(ended_at <= $3, false)) ORDER BY 1""",
            *(org, missions, cutoff),
        )
    return [OtherCopies(ids, live) for ids, live in rows]


async def erase(db: Database, org: str, user: str, lineage: Sequence[str]) -> None:
    """Delete ended Missions' copies of their conversation, and the prompts that quote it. The rest stays.

    A lineage goes at once, because a retry or fork has its original's documents too.
    """
    own = "org = $1 AND mission = ANY($2)"
    async with db.connection() as connection, connection.transaction():
        await connection.execute(
            f"""DELETE FROM perdure.documents WHERE {own} AND (starts_with(body, $3) OR hash IN (
                    SELECT history FROM perdure.missions WHERE org = $1 AND id = ANY($2)
                    UNION SELECT earlier_turns FROM perdure.missions WHERE org = $1 AND id = ANY($2)
                    UNION SELECT unnest(ARRAY[sent ->> 'messages', sent ->> 'compaction']) FROM perdure.model_calls
                    WHERE {own}
                    UNION SELECT json_array_elements_text(sent -> 'rounds') FROM perdure.model_calls WHERE {own}))""",
            *(org, lineage, _PROMPT),
        )
        await connection.execute(
            f"""WITH empty AS (
                    INSERT INTO perdure.documents (org, mission, user_id, hash, body)
                    SELECT org, id, user_id, $4, $5 FROM perdure.missions WHERE org = $1 AND id = ANY($2)
                    ON CONFLICT DO NOTHING),
                calls AS (
                    UPDATE perdure.model_calls SET sent = (sent::jsonb - 'messages' - 'rounds' - 'compaction')::json
                    WHERE {own}),
                briefs AS (UPDATE perdure.transcripts SET message = $6 WHERE {own} AND turn = 1 AND slot < 0),
                summaries AS (UPDATE perdure.attempts SET compaction = NULL WHERE {own}),
                branched AS (DELETE FROM perdure.conversation_turns WHERE {own} AND text IS NOT NULL),
                inherited AS (DELETE FROM perdure.secrets WHERE {own} AND user_id = $3)
                UPDATE perdure.missions SET history = CASE WHEN history IS NOT NULL THEN $4 END, earlier_turns = NULL,
                       quoted_users = array_remove(quoted_users, $3)
                WHERE org = $1 AND id = ANY($2)""",
            *(org, lineage, user, digest(_NO_HISTORY), _NO_HISTORY, _ERASED),
        )
        # An agent may also have read the conversation with `read_artifact`.
        await connection.execute(
            f"""WITH reads AS (
                    SELECT mission, task, attempt, turn, ordinal FROM perdure.tool_calls
                    WHERE {own} AND arguments ~ $3),
                results AS (
                    UPDATE perdure.transcripts SET message = $4
                    WHERE {own} AND (mission, task, attempt, turn, slot) IN (SELECT * FROM reads))
                UPDATE perdure.events SET data = (data::jsonb || '{{"result": "", "clipped": true}}')::json
                WHERE {own} AND type = 'tool.completed'
                AND (mission, data ->> 'task', data ->> 'attempt', data ->> 'turn', data ->> 'call')
                    IN (SELECT mission, task, attempt::text, turn::text, ordinal::text FROM reads)""",
            *(org, lineage, _READS_TURNS, _ERASED),
        )
