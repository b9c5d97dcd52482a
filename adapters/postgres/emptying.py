"""Emptying a database between tests."""

from ...domain.missions.request import AttemptKey, MissionKey
from ...domain.workflow_calls.payloads import watcher_id
from .database import Database

# The rows of the other tables go with these, or do a later test no harm.
_TABLES = (
    "missions",
    "used_keys",
    "usage_entries",
    "usage_totals",
    "conversation_turns",
    "conversation_messages",
    "workers",
    "channel_moves",
    "agent_versions",
    "api_keys",
    "grants",
    "bindings",
    "webhooks",
    "schedules",
    "trials",
    "datasets",
    "memories",
    "forgotten",
    "insights_seen",
    "ideas",
)


async def workflow_ids(db: Database) -> list[str]:
    """Those of every Mission, and of every attempt and watcher that has no outcome."""
    async with db.connection() as connection:
        missions = await connection.fetch("SELECT org, id FROM perdure.missions")
        attempts = await connection.fetch(
            "SELECT org, mission, task, attempt FROM perdure.attempts WHERE outcome IS NULL"
        )
        calls = await connection.fetch("SELECT key FROM perdure.workflow_calls WHERE status IS NULL")
    ids = [MissionKey(org=org, id=id).workflow_id for org, id in missions] + [watcher_id(key) for (key,) in calls]
    for org, id, task, number in attempts:
        ids.append(AttemptKey(mission=MissionKey(org=org, id=id), task=task, number=number).workflow_id)
    return ids


async def schedules(db: Database) -> list[tuple[str, str]]:
    """The org and the id of each."""
    async with db.connection() as connection:
        return [(org, id) for org, id in await connection.fetch("SELECT org, id FROM perdure.schedules")]


async def delete_everything(db: Database) -> None:
    async with db.connection() as connection:
        for table in _TABLES:
            await connection.execute(f"DELETE FROM perdure.{table}")
        # Temporal keeps the histories, and a restart would take their Missions for ones that a restore had lost.
        await connection.execute(
            "UPDATE perdure.deployment SET watermark_id = gen_random_uuid(), callback_key = DEFAULT"
        )
