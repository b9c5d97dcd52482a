"""Choosing past Missions for a trial, and adding up the model calls that they made."""

from collections.abc import Sequence

from ....domain.trials.budget import CallGroup
from ....domain.trials.order import TrialSelection
from ..database import Database
from ..platform import feedback

# A retry or a fork joins its original's lineage, and did only a part of the work.
_CAN_BE_TRIED = "trial IS NULL AND release IS NOT NULL AND ended_at IS NOT NULL AND NOT request_lost AND lineage = uid"


def shuffled(seed: str) -> str:
    return f"sha256(convert_to({seed}::text || '/' || id, 'UTF8'))"


async def matching(
    db: Database, org: str, app: str | None, wanted: TrialSelection, limit: int
) -> tuple[list[str], int]:
    """A sample of the App's Missions that match, in an order that the seed decides, and how many match."""
    tests: dict[str, object] = {
        "org = {}": org,
        "status = ANY({})": [wanted.status] if wanted.status else ["completed", "failed"],
        "app = {}": app,
        "user_id = {}": wanted.user,
        "created_at >= {}": wanted.since,
        "created_at < {}": wanted.before,
    }
    tests = {test: value for test, value in tests.items() if value is not None}
    where = [test.format(f"${number}") for number, test in enumerate(tests, 3)]
    where.append(_CAN_BE_TRIED)
    if wanted.feedback:
        where.append(feedback.condition(wanted.feedback, "m"))
    if app is None:
        where.append("app IS NULL")
    async with db.connection(org) as connection, connection.transaction():
        await connection.execute("SET LOCAL plan_cache_mode = force_custom_plan")
        # A Mission that proposes or reviews ideas has no request to try. Only the sample is checked for those.
        found = await connection.fetch(
            f"""SELECT id, matched FROM (
                    SELECT org, id, count(*) OVER () AS matched FROM perdure.missions m WHERE {" AND ".join(where)}
                    ORDER BY {shuffled("$1")} LIMIT $2::int + 100) m
                WHERE NOT EXISTS (SELECT FROM perdure.model_calls k WHERE k.org = m.org AND k.mission = m.id
                                  AND operation IN ('ideate', 'assess'))
                ORDER BY {shuffled("$1")} LIMIT $2""",
            *(str(wanted.seed), limit, *tests.values()),
        )
    ids = [row["id"] for row in found]
    return ids, found[0]["matched"] if len(ids) == limit else len(ids)


async def named(db: Database, org: str, ids: Sequence[str], seed: int) -> dict[str, bool]:
    """Those of these Missions that exist, in an order that the seed decides, and whether each can be tried."""
    async with db.connection(org) as connection:
        found = await connection.fetch(
            f"""SELECT id, {_CAN_BE_TRIED} FROM perdure.missions
                WHERE org = $1 AND id = ANY($2) ORDER BY {shuffled("$3")}""",
            *(org, ids, str(seed)),
        )
    return {row[0]: row[1] for row in found}


async def calls_of(db: Database, org: str, ids: Sequence[str]) -> list[CallGroup]:
    async with db.connection(org) as connection:
        found = await connection.fetch(
            """SELECT operation, profile, sum(replies) AS calls, sum(input_tokens) AS input_tokens,
                      sum(output_tokens) AS output_tokens, coalesce(sum(cached_tokens), 0) AS cached_tokens,
                      sum(cost) AS cost
               FROM perdure.model_calls WHERE org = $1 AND mission = ANY($2) AND replies > 0
               GROUP BY operation, profile, cost IS NULL""",
            *(org, ids),
        )
    return [CallGroup.model_validate(dict(row)) for row in found]
