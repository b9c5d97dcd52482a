"""The feedback on Missions. Each person has one row for a Mission, and their latest view stands."""

from datetime import datetime

from ....domain.missions.feedback import Feedback, FeedbackFilter, Rating
from ..database import Connection, Session, Transaction

_COLUMNS = """rating, comment, nullif(given_by, '') AS "by", time"""


def condition(wanted: FeedbackFilter, missions: str) -> str:
    """SQL for a query in which the table of Missions has that name."""
    given = f"EXISTS (SELECT FROM perdure.feedback f WHERE f.org = {missions}.org AND f.mission = {missions}.id"
    bad, good = f"{given} AND f.rating = 'bad')", f"{given} AND f.rating = 'good')"
    return {"bad": bad, "good": f"{good} AND NOT {bad}", "any": f"{given})"}[wanted]


async def give(tx: Transaction, rating: Rating | None, comment: str | None, by: str | None) -> Feedback:
    [row] = await tx.fetch(
        f"""INSERT INTO perdure.feedback AS f (org, mission, user_id, given_by, rating, comment)
            VALUES ($1, $2, $3, $4, $5, $6)
            ON CONFLICT (org, mission, given_by) DO UPDATE SET rating = $5, comment = $6,
                time = CASE WHEN (f.rating, f.comment) IS DISTINCT FROM ($5, $6) THEN excluded.time ELSE f.time END
            RETURNING {_COLUMNS}""",
        *(tx.mission.user_id, by or "", rating, comment),
    )
    return Feedback(**row)


async def of_mission(session: Session) -> list[Feedback]:
    rows = await session.fetch(f"SELECT {_COLUMNS} FROM perdure.feedback WHERE org = $1 AND mission = $2 ORDER BY time")
    return [Feedback(**row) for row in rows]


async def erase_user(connection: Connection, org: str, user: str, until: datetime) -> None:
    """What the user said of Missions that stay."""
    await connection.execute(
        "DELETE FROM perdure.feedback WHERE org = $1 AND given_by = $2 AND time <= $3", org, user, until
    )
