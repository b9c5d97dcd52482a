"""The waits of a Task's earlier attempts."""

from pydantic import JsonValue

from ....domain.effects.rule import IN_FORCE
from ....domain.missions.request import AttemptKey
from ..database import Session


async def record_to_keep(session: Session, attempt: AttemptKey, key: str, asking_tool: str) -> JsonValue:
    """The latest record under that key, unless a later attempt has acted, or has asked an agent or a person."""
    found = await session.value(
        """SELECT value FROM perdure.remembered r
           WHERE org = $1 AND mission = $2 AND task = $3 AND attempt < $4 AND key = $5
           AND NOT EXISTS (
               SELECT FROM perdure.effects
               WHERE org = $1 AND mission = $2 AND task = $3 AND attempt > r.attempt AND status = ANY($6))
           AND NOT EXISTS (
               SELECT FROM perdure.tool_calls
               WHERE org = $1 AND mission = $2 AND task = $3 AND attempt > r.attempt
               AND (child IS NOT NULL OR tool = $7))
           ORDER BY attempt DESC LIMIT 1""",
        *(attempt.task, attempt.number, key, list(IN_FORCE), asking_tool),
    )
    return found[0] if found else None
