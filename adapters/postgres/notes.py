"""A Mission's blackboard. Notes are only ever added."""

from ...domain.missions.view import BoardNote
from .database import Session, Transaction

_OF_MISSION = "FROM perdure.notes WHERE org = $1 AND mission = $2"


async def post(tx: Transaction, key: str, task: str, agent: str | None, text: str) -> int:
    """The note's number. The Mission's lock makes numbers appear in order, so a cursor misses none."""
    if number := await tx.value(f"SELECT number {_OF_MISSION} AND key = $3", key):
        return number
    number = await tx.value(f"SELECT coalesce(max(number), 0) + 1 {_OF_MISSION}")
    note = {"number": number, "task": task, "agent": agent, "text": text}
    await tx.insert("notes", key=key, **note)
    tx.emit("note.posted", note)
    return number


async def after(session: Session, number: int, limit: int | None = None) -> list[BoardNote]:
    sql = f"SELECT number, task, agent, text, time {_OF_MISSION} AND number > $3::numeric ORDER BY number LIMIT $4"
    return [BoardNote.model_validate(dict(row)) for row in await session.fetch(sql, number, limit)]
