"""The SQL of conversations: their turns, and which Mission received each message."""

from collections.abc import Sequence
from datetime import datetime

from ...domain.base import Ref, digest
from ...domain.errors import Refused
from .database import SELECT_MISSIONS, Database, MissionRow, Session, Transaction


async def add_turn(tx: Transaction, key: str, role: str, document: Ref) -> None:
    await tx.insert(
        "conversation_turns",
        "ON CONFLICT DO NOTHING",
        conversation=tx.mission.conversation,
        key=f"{tx.mission.id}/{key}",
        role=role,
        document=document,
    )


async def import_turns(
    db: Database, org: str, conversation: str, user: str | None, turns: Sequence[tuple[str, str]]
) -> None:
    # Each key covers the turns before it, so importing a longer copy of one chat adds only the new turns.
    rows: list[tuple[str, str, str | None, str, str, str]] = []
    key = ""
    for role, text in turns:
        key = digest(f"{key}\n{role}\n{text}")
        rows.append((org, conversation, user, key, role, text))
    async with db.connection() as connection:
        await connection.executemany(
            """INSERT INTO perdure.conversation_turns (org, conversation, user_id, key, role, text)
               VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING""",
            rows,
        )


async def has_a_user(session: Session) -> bool:
    """Whether a user has spoken in the Mission's conversation, or in that of a Mission which it retries or forks."""
    return await session.value(
        """SELECT EXISTS (
               SELECT FROM perdure.missions own JOIN perdure.missions m USING (org, lineage)
               LEFT JOIN perdure.conversation_turns t ON (t.org, t.conversation) = (m.org, m.conversation)
               WHERE own.org = $1 AND own.id = $2 AND (t.user_id IS NOT NULL OR m.quoted_users <> '{}'))"""
    )


async def missions(db: Database, org: str, conversation: str, *, live: bool = False) -> list[MissionRow]:
    only = "AND ended_at IS NULL" if live else ""
    async with db.connection(org) as connection:
        rows = await connection.fetch(
            f"{SELECT_MISSIONS} WHERE org = $1 AND conversation = $2 {only} ORDER BY created_at", org, conversation
        )
    return [MissionRow(*row) for row in rows]


async def imported_turns(
    db: Database, org: str, conversation: str, since: datetime | None, before: datetime | None, limit: int
) -> list[tuple[str, str, datetime]]:
    """The role, the text and the time of each, newest first."""
    async with db.connection(org) as connection:
        rows = await connection.fetch(
            """SELECT role, text, time FROM perdure.conversation_turns
               WHERE org = $1 AND conversation = $2 AND mission IS NULL
               AND time >= coalesce($3::timestamptz, '-infinity') AND time < coalesce($4::timestamptz, 'infinity')
               ORDER BY position DESC LIMIT $5""",
            *(org, conversation, since, before, limit),
        )
    return [(role, text, time) for role, text, time in rows]


async def branched_turns(session: Session) -> list[tuple[str, str]]:
    """The role and the text of the turns with which a fork's conversation began."""
    rows = await session.fetch(
        """SELECT role, text FROM perdure.conversation_turns
           WHERE org = $1 AND mission = $2 AND text IS NOT NULL ORDER BY position"""
    )
    return [(role, text) for role, text in rows]


async def direct_message(
    db: Database, org: str, conversation: str, user: str | None, id: str, text: str, mission: str, instead_of: str
) -> str:
    """The Mission that gets this message: the one recorded for it, unless that is `instead_of`."""
    async with db.connection() as connection:
        row = await connection.fetchrow(
            """INSERT INTO perdure.conversation_messages AS m (org, conversation, user_id, id, text_hash, mission)
               VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (org, conversation, id)
               DO UPDATE SET mission = CASE WHEN m.mission = $7 THEN $6 ELSE m.mission END
               RETURNING text_hash, mission""",
            *(org, conversation, user, id, digest(text), mission, instead_of),
        )
    if row is None or row["text_hash"] != digest(text):
        raise Refused(f"the message id {id!r} was already used for other text in this conversation: use a new id")
    return row["mission"]


async def branch(session: Session, turns: Sequence[tuple[str, str]]) -> None:
    """Begin a fork's conversation with the turns that its original saw."""
    mission = session.mission
    for number, (role, text) in enumerate(turns):
        await session.insert(
            "conversation_turns",
            "ON CONFLICT DO NOTHING",
            conversation=mission.conversation,
            key=f"{mission.id}/branch-{number}",
            role=role,
            text=text,
        )


async def add_follow_up_receipt(tx: Transaction, message: str, mission: str) -> bool:
    """Record which Mission a follow-up started. False if that is recorded already."""
    once = "ON CONFLICT DO NOTHING RETURNING true"
    return bool(await tx.insert("receipts", once, message=message, kind="follow_up", status="applied", detail=mission))
