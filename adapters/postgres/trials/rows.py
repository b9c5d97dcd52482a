"""The table of trials, and what each has spent."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager
from datetime import datetime

from ....domain.base import Frozen
from ....domain.formats import sparse
from ....domain.trials.budget import added
from ....domain.trials.order import TrialSpec
from ....domain.trials.scoring import SCORES
from ....domain.trials.view import Estimate, TrialBudget, TrialSpend, TrialStatus
from ..database import Connection, Database


class NewTrial(Frozen):
    org: str
    id: str
    spec: TrialSpec
    selection: str = ""
    dataset: str | None = None
    standing: bool = False
    estimate: Estimate
    namespace: str
    task_queue: str
    concurrency: int
    budget: TrialBudget


class TrialRow(NewTrial):
    uid: str
    status: TrialStatus
    spent: TrialSpend
    finished: int
    """The cases that have spent that."""
    spending: TrialSpend
    """What those under way have spent so far."""
    created_at: datetime
    ended_at: datetime | None

    @property
    def total(self) -> TrialSpend:
        return added(self.spent, self.spending)


def spend_of(org: str, missions: str) -> str:
    """A `TrialSpend` of some trial Missions and of those that score them. The arguments are SQL."""
    return f"""(SELECT json_build_object(
        'model_calls', coalesce(sum(m.model_calls), 0), 'tokens', coalesce(sum(m.input_tokens + m.output_tokens), 0),
        'cost', sum(m.cost), 'unpriced_calls', coalesce(sum((
            SELECT sum(replies) FROM perdure.model_calls k
            WHERE k.org = m.org AND k.mission = m.id AND k.cost IS NULL)), 0))
        FROM ({missions}) tried (id)
        JOIN perdure.missions m ON m.org = {org} AND m.id = ANY(ARRAY[tried.id, tried.id || '{SCORES}']))"""


UNDER_WAY = "state IN ('running', 'scoring')"
_OWN_MISSIONS = f"SELECT mission FROM perdure.trial_cases c WHERE c.org = t.org AND c.trial = t.id AND {UNDER_WAY}"
_COLUMNS = ", ".join(name for name in TrialRow.model_fields if name != "spending")
_SELECT = f"SELECT {_COLUMNS}, {spend_of('t.org', _OWN_MISSIONS)} AS spending FROM perdure.trials t"
_ONE = "org = $1 AND id = $2"


async def _select(connection: Connection, where: str, *values: object) -> list[TrialRow]:
    return [TrialRow.model_validate(dict(row)) for row in await connection.fetch(f"{_SELECT} WHERE {where}", *values)]


async def find(db: Database, org: str, id: str) -> TrialRow | None:
    async with db.connection(org) as connection:
        return next(iter(await _select(connection, _ONE, org, id)), None)


async def newest(db: Database, org: str, limit: int) -> list[TrialRow]:
    async with db.connection(org) as connection:
        return await _select(connection, "org = $1 ORDER BY created_at DESC LIMIT $2", org, limit)


async def with_work(db: Database, namespace: str, task_queues: Sequence[str]) -> list[TrialRow]:
    """Every org's running trials on these task queues, but for the standing ones that wait for a case."""
    async with db.connection() as connection:
        return await _select(
            connection,
            """status = 'running' AND task_queue = ANY($2) AND namespace = $1 AND (NOT standing OR EXISTS (
                   SELECT FROM perdure.trial_cases c WHERE c.org = t.org AND c.trial = t.id
                   AND state IN ('pending', 'running', 'scoring'))) ORDER BY created_at""",
            *(namespace, task_queues),
        )


async def add(connection: Connection, trial: NewTrial) -> bool:
    """False if the id is taken."""
    values = {name: sparse(value) if isinstance(value, Frozen) else value for name, value in trial}
    places = ", ".join(f"${number}" for number in range(1, len(values) + 1))
    sql = f"INSERT INTO perdure.trials ({', '.join(values)}) VALUES ({places}) ON CONFLICT DO NOTHING RETURNING true"
    return bool(await connection.fetchval(sql, *values.values()))


@asynccontextmanager
async def locked(db: Database, org: str, id: str) -> AsyncGenerator[tuple[Connection, TrialRow | None]]:
    """Every change to a trial or to the state of its cases holds this lock."""
    async with db.connection(org) as connection, connection.transaction():
        await connection.execute(
            f"""SELECT FROM perdure.trials WHERE {_ONE}
                AND set_config('idle_in_transaction_session_timeout', '5s', true) <> '' FOR NO KEY UPDATE""",
            *(org, id),
        )
        yield connection, next(iter(await _select(connection, _ONE, org, id)), None)


async def end(connection: Connection, trial: TrialRow, status: TrialStatus) -> None:
    sql = f"UPDATE perdure.trials SET status = $3, ended_at = clock_timestamp() WHERE {_ONE}"
    await connection.execute(sql, trial.org, trial.id, status)


async def carry_on(
    connection: Connection, trial: TrialRow, budget: TrialBudget, concurrency: int, namespace: str
) -> None:
    await connection.execute(
        f"""UPDATE perdure.trials SET status = 'running', ended_at = NULL, budget = $3, concurrency = $4, namespace = $5
            WHERE {_ONE}""",
        *(trial.org, trial.id, sparse(budget), concurrency, namespace),
    )


async def charge(connection: Connection, trial: TrialRow, missions: Sequence[str], *, finished: int) -> None:
    """Add what these Missions have spent to the trial's own total, as their cases stop being under way."""
    sql = f"SELECT {spend_of('$1', 'SELECT unnest($2::text[])')}"
    spend = TrialSpend.model_validate(await connection.fetchval(sql, trial.org, missions))
    await connection.execute(
        f"UPDATE perdure.trials SET spent = $3, finished = finished + $4 WHERE {_ONE}",
        *(trial.org, trial.id, sparse(added(trial.spent, spend)), finished),
    )


async def prune(connection: Connection, org: str, cutoff: datetime) -> None:
    """A trial's cases go with their originals. The trial goes once it has ended and none is left."""
    await connection.execute(
        """DELETE FROM perdure.trials t WHERE org = $1 AND created_at <= $2 AND ended_at IS NOT NULL AND NOT standing
           AND NOT EXISTS (SELECT FROM perdure.trial_cases c WHERE c.org = t.org AND c.trial = t.id)""",
        *(org, cutoff),
    )
