"""A trial's cases: adding them, moving each from pending to done, and reading them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ....domain.base import Frozen
from ....domain.formats import sparse
from ....domain.trials.comparing import CaseSummary
from ....domain.trials.scoring import SCORES
from ....domain.trials.view import CaseFinding
from ..database import Connection, Database
from . import rows
from .rows import UNDER_WAY, TrialRow

_OF_TRIAL = "c.org = $1 AND c.trial = $2"
_COLUMNS = "case_id AS id, c.dataset, state, mission, summary"


class CaseRow(Frozen):
    id: str
    dataset: str | None
    state: Literal["pending", "running", "scoring", "done"]
    mission: str
    summary: CaseSummary | None

    @property
    def current_mission(self) -> str:
        """The one that it waits for."""
        return self.mission + SCORES if self.state == "scoring" else self.mission


class CaseUnderWay(CaseRow):
    has_started: bool
    has_ended: bool
    """These two are of its `current_mission`."""


@dataclass(frozen=True)
class CaseCounts:
    cases: int
    done: int
    running: int
    different: int
    incomplete: int


@dataclass(frozen=True)
class TrialLoad:
    has_pending: bool
    running: int
    on_task_queue: int
    live_missions_queue: bool


async def add(connection: Connection, org: str, trial: str, ids: Sequence[str]) -> None:
    """Give a running trial these cases, in this order. Those that it has, and originals that are gone, are left out."""
    await connection.execute(
        """INSERT INTO perdure.trial_cases (org, trial, case_id, original, dataset)
           SELECT $1, $2, given.id, original.id, t.dataset
           FROM perdure.trials t CROSS JOIN unnest($3::text[]) WITH ORDINALITY given (id, number) LEFT JOIN LATERAL (
               SELECT id FROM perdure.missions m WHERE m.org = $1 AND m.id = given.id AND t.dataset IS NULL
               FOR KEY SHARE) original ON true
           WHERE t.org = $1 AND t.id = $2 AND t.status = 'running' AND coalesce(original.id, t.dataset) IS NOT NULL
           ORDER BY number ON CONFLICT DO NOTHING""",
        *(org, trial, ids),
    )


async def counts(db: Database, trial: TrialRow) -> CaseCounts:
    async with db.connection(trial.org) as connection:
        [row] = await connection.fetch(
            f"""SELECT count(*), count(*) FILTER (WHERE state = 'done'), count(*) FILTER (WHERE {UNDER_WAY}),
                       count(*) FILTER (WHERE finding = 'different'), count(*) FILTER (WHERE finding = 'incomplete')
                FROM perdure.trial_cases c WHERE {_OF_TRIAL}""",
            *(trial.org, trial.id),
        )
    return CaseCounts(*row)


async def load(connection: Connection, trial: TrialRow) -> TrialLoad:
    [row] = await connection.fetch(
        f"""SELECT EXISTS (SELECT FROM perdure.trial_cases c WHERE {_OF_TRIAL} AND state = 'pending'),
                   (SELECT count(*) FROM perdure.trial_cases c WHERE {_OF_TRIAL} AND {UNDER_WAY}),
                   (SELECT count(*) FROM perdure.trials t JOIN perdure.trial_cases c ON c.org = t.org AND c.trial = t.id
                    WHERE t.status = 'running' AND task_queue = $3 AND {UNDER_WAY}),
                   EXISTS (SELECT FROM perdure.missions
                           WHERE queued_at IS NOT NULL AND task_queue = $3 AND namespace = $4 AND trial IS NULL)""",
        *(trial.org, trial.id, trial.task_queue, trial.namespace),
    )
    return TrialLoad(*row)


async def under_way(connection: Connection, trial: TrialRow) -> list[CaseUnderWay]:
    found = await connection.fetch(
        f"""SELECT {_COLUMNS}, m.chain IS NOT NULL AS has_started, m.ended_at IS NOT NULL AS has_ended
            FROM perdure.trial_cases c LEFT JOIN perdure.missions m
            ON m.org = c.org AND m.id = mission || CASE state WHEN 'scoring' THEN '{SCORES}' ELSE '' END
            WHERE {_OF_TRIAL} AND {UNDER_WAY} ORDER BY position""",
        *(trial.org, trial.id),
    )
    return [CaseUnderWay.model_validate(dict(row)) for row in found]


async def begin(connection: Connection, trial: TrialRow, count: int) -> None:
    """Give the next pending cases the ids of their Missions, which any worker may then start."""
    await connection.execute(
        f"""UPDATE perdure.trial_cases c SET state = 'running', tries = tries + 1,
                mission = 't-' || left(encode(sha256(convert_to(concat_ws('/', $3::text, case_id, tries), 'UTF8')),
                                              'hex'), 16)
            WHERE {_OF_TRIAL} AND case_id = ANY(ARRAY(
                SELECT case_id FROM perdure.trial_cases c WHERE {_OF_TRIAL} AND state = 'pending'
                ORDER BY position LIMIT $4))""",
        *(trial.org, trial.id, trial.uid, count),
    )


async def move(
    db: Database,
    trial: TrialRow,
    case: CaseRow,
    state: Literal["pending", "scoring", "done"],
    summary: CaseSummary | None = None,
) -> None:
    """It does nothing if another worker has moved the case since it was read."""
    finding = summary.finding if summary and state == "done" else None
    async with rows.locked(db, trial.org, trial.id) as (connection, current):
        moved = await connection.fetchval(
            f"""UPDATE perdure.trial_cases c SET state = $6, summary = $7, finding = $8
                WHERE {_OF_TRIAL} AND case_id = $3 AND state = $4 AND mission = $5 RETURNING true""",
            *(trial.org, trial.id, case.id, case.state, case.mission, state, summary and sparse(summary), finding),
        )
        if moved and current and state != "scoring":
            await rows.charge(connection, current, [case.mission], finished=1 if finding else 0)


async def summaries(db: Database, trial: TrialRow, limit: int) -> list[CaseSummary]:
    """Those of the last cases that are done."""
    async with db.connection(trial.org) as connection:
        found = await connection.fetch(
            f"""SELECT summary FROM perdure.trial_cases c WHERE {_OF_TRIAL} AND state = 'done'
                ORDER BY position DESC LIMIT $3""",
            *(trial.org, trial.id, limit),
        )
    return [CaseSummary.model_validate(summary) for (summary,) in found]


async def page(db: Database, trial: TrialRow, finding: CaseFinding | None, limit: int, offset: int) -> list[CaseRow]:
    """The different come first, then the incomplete, then those whose scores have changed."""
    async with db.connection(trial.org) as connection:
        found = await connection.fetch(
            f"""SELECT {_COLUMNS} FROM perdure.trial_cases c
                WHERE {_OF_TRIAL} AND state = 'done' AND coalesce(finding = $3, true)
                ORDER BY array_position(ARRAY['different', 'incomplete', 'same'], finding),
                         EXISTS (SELECT FROM json_array_elements(summary -> 'scores') s
                                 WHERE s ->> 'original' <> s ->> 'trial') DESC, case_id
                LIMIT $4 OFFSET $5""",
            *(trial.org, trial.id, finding, limit, offset),
        )
    return [CaseRow.model_validate(dict(row)) for row in found]
