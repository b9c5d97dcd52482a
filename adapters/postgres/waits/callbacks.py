"""What callback URLs need from Postgres: the key that signs them, the time of their call, and their Mission."""

from datetime import datetime, timedelta

from ..database import SELECT_MISSIONS, Database, MissionRow, Session


async def signing_key(db: Database) -> str:
    async with db.connection() as connection:
        return db.cipher.decrypt(await connection.fetchval("SELECT callback_key FROM perdure.deployment"))


async def first_intent(session: Session, idempotency_key: str, within: timedelta) -> tuple[str, datetime] | None:
    """The Mission's uid and the time of the lineage's first recent intent with that key. A restore puts those back."""
    row = await session.connection.fetchrow(
        """SELECT m.uid, e.time FROM perdure.effects e JOIN perdure.missions m ON (m.org, m.id) = (e.org, e.mission)
           WHERE e.lineage = $1 AND e.idempotency_key = $2 AND e.time > clock_timestamp() - $3::interval
           ORDER BY e.time LIMIT 1""",
        *(session.mission.lineage, idempotency_key, within),
    )
    return (row["uid"], row["time"]) if row else None


async def mission_with(db: Database, uid: str) -> MissionRow | None:
    async with db.connection() as connection:
        row = await connection.fetchrow(f"{SELECT_MISSIONS} WHERE uid = $1", uid)
    return MissionRow(*row) if row else None
