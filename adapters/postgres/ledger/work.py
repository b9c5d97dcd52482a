"""What a Task's attempts, and the agents that they called, have called, written and been refused."""

from ....domain.agents.loop_guard import GUESS_MARK
from ....domain.missions.changes import Answered
from ....domain.tools.file_history import FileHistory
from ..database import Session

_TASKS = "SELECT task FROM perdure.attempts WHERE org = $1 AND mission = $2 AND (task = $3 OR $3 = ANY(callers))"


async def file_histories(session: Session, task: str) -> list[FileHistory]:
    rows = await session.fetch(
        f"""SELECT value FROM perdure.remembered
            WHERE org = $1 AND mission = $2 AND task IN ({_TASKS}) AND starts_with(key, 'file/')""",
        task,
    )
    return [FileHistory.model_validate(value) for [[value]] in rows]


async def has_called(session: Session, task: str) -> bool:
    return await session.value(
        "SELECT EXISTS (SELECT FROM perdure.tool_calls WHERE org = $1 AND mission = $2 AND task = $3)", task
    )


async def has_dropped_a_refused_call(session: Session, task: str) -> bool:
    """Whether a call was refused for a made-up argument, and no later call of its tool has succeeded."""
    return await session.value(
        f"""WITH calls AS (
                SELECT task, attempt, turn, ordinal AS slot, tool, status FROM perdure.tool_calls
                WHERE org = $1 AND mission = $2 AND task IN ({_TASKS}))
            SELECT EXISTS (
                SELECT FROM calls refused JOIN perdure.transcripts line USING (task, attempt, turn, slot)
                WHERE line.org = $1 AND line.mission = $2 AND refused.status = 'failed' AND starts_with(line.mark, $4)
                AND NOT EXISTS (
                    SELECT FROM calls later WHERE later.tool = refused.tool AND later.status = 'completed'
                    AND (later.task <> refused.task OR (later.attempt, later.turn) > (refused.attempt, refused.turn))))
        """,
        *(task, GUESS_MARK),
    )


async def has_unvouched(session: Session, task: str) -> bool:
    """Whether a call failed without its server saying that nothing happened."""
    return await session.value(
        f"""SELECT EXISTS (SELECT FROM perdure.effects WHERE org = $1 AND lineage = $4 AND mission = $2
                AND note_kind = 'unvouched' AND task IN ({_TASKS}))""",
        *(task, session.mission.lineage),
    )


async def was_denied(session: Session, task: str) -> bool:
    """Whether a person or the policy has refused a call. A "no" in free text withdraws the call's approval."""
    rows = await session.fetch(
        f"""SELECT status = 'withdrawn', answered FROM perdure.interactions
            WHERE org = $1 AND mission = $2 AND ask ->> 'task' IN ({_TASKS})
            AND (status = 'answered' OR status = 'withdrawn' AND ask ->> 'kind' = 'approval')""",
        task,
    )
    if any(is_withdrawn or Answered.model_validate(answered).action == "refuse" for is_withdrawn, answered in rows):
        return True
    return await session.value(
        f"""SELECT EXISTS (SELECT FROM perdure.events WHERE org = $1 AND mission = $2
                AND type = 'tool.ruled' AND data ->> 'action' = 'deny' AND data ->> 'task' IN ({_TASKS}))""",
        task,
    )
