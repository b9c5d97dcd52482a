"""The tool calls that have reached a sleep or a wait for an event."""

from ....domain.payloads.attempt import CallKey
from ..database import Session

_SCOPES = "waits-of"


def scope_key(at: CallKey) -> str:
    """Under this key the attempt remembers the prefix of the keys of the call's waits."""
    return f"{_SCOPES}/{at.turn.number}/{at.ordinal}"


async def effects_that_waited(session: Session) -> set[int]:
    rows = await session.fetch(
        """SELECT effect FROM perdure.tool_calls JOIN perdure.remembered USING (org, mission, task, attempt)
           WHERE org = $1 AND mission = $2 AND effect IS NOT NULL AND key = concat_ws('/', $3::text, turn, ordinal)""",
        _SCOPES,
    )
    return {effect for (effect,) in rows}
