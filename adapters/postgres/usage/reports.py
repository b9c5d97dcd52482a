"""Reading an org's usage from its totals."""

from ....domain.errors import InvalidInput
from ....domain.usage.grains import grain_for, periods_for
from ....domain.usage.report import (
    COST_DIGITS,
    FIGURES,
    MOST_ROWS,
    UsageGroup,
    UsageQuery,
    UsageReport,
    UsageRow,
    report_of,
)
from ..database import Database
from . import totals

_SUMS = ", ".join(
    f"round(sum(cost)::numeric, {COST_DIGITS})::float8 AS cost" if name == "cost" else f"sum({name})::bigint AS {name}"
    for name in FIGURES
)


def _column(group: UsageGroup) -> str:
    return "user_id" if group == "user" else group


def _shown(group: UsageGroup) -> str:
    return group if group in ("day", "trial") else f"nullif({_column(group)}, '') AS \"{group}\""


async def report(db: Database, org: str, query: UsageQuery) -> UsageReport:
    await totals.catch_up(db, org)
    tests: dict[str, object] = {
        "org = {}": org,
        "grain = {}": grain_for(query),
        "app = {}": query.app,
        "user_id = {}": query.user,
        "agent = {}": query.agent,
        "model = {}": query.model,
        "starts_with(release, {})": query.release,
        "trial = {}": query.trial,
    }
    tests = {test: value for test, value in tests.items() if value is not None}
    where = " AND ".join(test.format(f"${number}") for number, test in enumerate(tests, 4))
    groups = [_column(group) for group in query.groups]
    order = [*(["day"] if "day" in groups else []), "cost DESC NULLS LAST", "model_calls DESC", *groups]
    periods = periods_for(query)
    async with db.connection(org) as connection:
        # OFFSET keeps the subquery apart, so that each range of days is read from the index.
        rows = await connection.fetch(
            f"""SELECT {", ".join([*map(_shown, query.groups), _SUMS])}
                FROM unnest($1::int[], $2::date[], $3::date[]) periods (length, first, last), LATERAL (
                    SELECT {", ".join([*groups, *FIGURES])} FROM perdure.usage_totals
                    WHERE {where} AND days = length AND day BETWEEN first AND last OFFSET 0) found
                GROUP BY {", ".join(groups) or "()"} HAVING count(*) > 0
                ORDER BY {", ".join(order)} LIMIT {MOST_ROWS + 1}""",
            *([each.days for each in periods], [each.first for each in periods], [each.last for each in periods]),
            *tests.values(),
        )
    if len(rows) > MOST_ROWS:
        raise InvalidInput(f"that makes over {MOST_ROWS:,} rows: ask for fewer days, or group by less")
    return report_of(query, [UsageRow(**row) for row in rows])
