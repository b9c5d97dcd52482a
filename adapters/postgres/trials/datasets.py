"""The tables of datasets and their cases."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from ....domain.errors import NotFound
from ....domain.formats import read_whole, sparse
from ....domain.missions.view import Usage
from ....domain.trials.datasets import Dataset, DatasetCase, check_room
from ....domain.trials.recording import Recording
from ..database import Connection, Database, MissionRow
from .choosing import shuffled

_SELECT = """SELECT name, changed_at, cases, size FROM perdure.datasets d, LATERAL (
                 SELECT count(*) AS cases, coalesce(sum(size), 0)::bigint AS size FROM perdure.dataset_cases c
                 WHERE c.org = d.org AND c.dataset = d.name) figures WHERE org = $1"""
_OF_USER = "org = $1 AND (user_id = $2 OR $2 = ANY(quoted_users)) AND coalesce(time <= $3, true)"


@dataclass(frozen=True)
class SizedCase:
    case: DatasetCase
    size: int


def _missing(org: str, name: str) -> NotFound:
    return NotFound(f"org {org!r} has no dataset {name!r}: `perdure datasets list` shows the ones that it has")


async def of_org(db: Database, org: str) -> list[Dataset]:
    async with db.connection(org) as connection:
        return [Dataset(**row) for row in await connection.fetch(f"{_SELECT} ORDER BY name", org)]


async def get(db: Database, org: str, name: str) -> Dataset:
    async with db.connection(org) as connection:
        return await _get(connection, org, name)


async def _get(connection: Connection, org: str, name: str) -> Dataset:
    if not (row := await connection.fetchrow(f"{_SELECT} AND name = $2", org, name)):
        raise _missing(org, name)
    return Dataset(**row)


async def add(db: Database, org: str, name: str, cases: Sequence[SizedCase], missions: Collection[str]) -> Dataset:
    """All or none. A case replaces one with its id. `missions` are those from which the cases were just recorded."""
    rows = [_row(org, name, each) for each in cases]
    files = [
        (org, name, each.case.recording.mission, each.case.recording.request.user, sha256)
        for each in cases
        for sha256 in each.case.contents
    ]
    async with db.connection(org) as connection, connection.transaction():
        # Erasing a user deletes their Missions and then their cases. So it either finds these, or they are refused.
        found = await connection.fetch(
            "SELECT id FROM perdure.missions WHERE org = $1 AND id = ANY($2) ORDER BY id FOR KEY SHARE", org, missions
        )
        if len(found) < len(missions):
            raise NotFound("one of the Missions has just been pruned, so nothing was saved: try again")
        await connection.execute(
            """INSERT INTO perdure.datasets (org, name) VALUES ($1, $2)
               ON CONFLICT (org, name) DO UPDATE SET changed_at = excluded.changed_at""",
            *(org, name),
        )
        # What trials have found for a case goes with it, so one that has not changed is left alone.
        await connection.executemany(
            """DELETE FROM perdure.dataset_cases WHERE org = $1 AND dataset = $2 AND id = $3
               AND recording::jsonb <> $4::json::jsonb""",
            [row[:4] for row in rows],
        )
        await connection.executemany(
            """INSERT INTO perdure.dataset_cases (org, dataset, id, recording, quoted_users, user_id, time, size)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING""",
            rows,
        )
        await connection.executemany(
            """INSERT INTO perdure.dataset_files (org, dataset, case_id, user_id, sha256)
               VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING""",
            files,
        )
        dataset = await _get(connection, org, name)
        check_room(name, dataset.cases, dataset.size)
        return dataset


def _row(org: str, name: str, sized: SizedCase) -> tuple[object, ...]:
    recording = sized.case.recording
    head = org, name, recording.mission, sparse(recording), recording.quoted_users
    return *head, recording.request.user, recording.time, sized.size


async def delete(db: Database, org: str, name: str) -> None:
    async with db.connection(org) as connection:
        sql = "DELETE FROM perdure.datasets WHERE org = $1 AND name = $2 RETURNING true"
        if not await connection.fetchval(sql, org, name):
            raise _missing(org, name)


async def recordings(db: Database, org: str, name: str) -> list[Recording]:
    """Oldest first."""
    async with db.connection(org) as connection:
        await _get(connection, org, name)
        sql = "SELECT recording FROM perdure.dataset_cases WHERE org = $1 AND dataset = $2 ORDER BY time, id"
        rows = await connection.fetch(sql, org, name)
    return [read_whole(Recording, body, f"the dataset {name!r}") for (body,) in rows]


async def shuffled_ids(db: Database, org: str, name: str, seed: int) -> list[str]:
    async with db.connection(org) as connection:
        await _get(connection, org, name)
        sql = f"SELECT id FROM perdure.dataset_cases WHERE org = $1 AND dataset = $2 ORDER BY {shuffled('$3')}"
        return [id for (id,) in await connection.fetch(sql, org, name, str(seed))]


async def usage_of(db: Database, org: str, name: str, ids: Sequence[str]) -> list[Usage]:
    async with db.connection(org) as connection:
        sql = "SELECT recording -> 'usage' FROM perdure.dataset_cases WHERE org = $1 AND dataset = $2 AND id = ANY($3)"
        return [Usage.model_validate(usage or {}) for (usage,) in await connection.fetch(sql, org, name, ids)]


async def recording(db: Database, org: str, name: str, id: str) -> Recording:
    async with db.connection(org) as connection:
        sql = "SELECT recording FROM perdure.dataset_cases WHERE org = $1 AND dataset = $2 AND id = $3"
        body = await connection.fetchval(sql, org, name, id)
    if body is None:
        raise NotFound(f"the dataset {name!r} has no case {id!r}: `perdure datasets export` shows the ones that it has")
    return read_whole(Recording, body, f"the dataset {name!r}")


async def quoted_users(db: Database, mission: MissionRow) -> tuple[str, ...]:
    """The other users who had spoken in the Mission's conversation, or in one from which that was forked."""
    async with db.session(mission) as session:
        rows = await session.fetch(
            """WITH RECURSIVE shown (conversation) AS (
                   SELECT conversation FROM perdure.missions WHERE org = $1 AND id = $2
                   UNION SELECT original.conversation FROM shown
                   JOIN perdure.missions m ON m.org = $1 AND m.conversation = shown.conversation
                   JOIN perdure.missions original ON (original.org, original.lineage) = (m.org, m.lineage)
                   WHERE original.created_at < m.created_at)
               SELECT unnest(array_append(quoted_users, user_id)) FROM perdure.missions JOIN shown USING (conversation)
               WHERE org = $1 AND created_at <= $3
               UNION SELECT user_id FROM perdure.conversation_turns JOIN shown USING (conversation)
               WHERE org = $1 AND time <= $3""",
            mission.created_at,
        )
    return tuple(sorted({user for (user,) in rows} - {None, mission.user_id}))


async def erase_user(db: Database, org: str, user: str, until: datetime | None, confirm: bool) -> int:
    """Count the cases that are the user's or quote them. With `confirm`, delete them."""
    found = f"FROM perdure.dataset_cases WHERE {_OF_USER}"
    async with db.connection(org) as connection:
        sql = f"DELETE {found} RETURNING true" if confirm else f"SELECT {found}"
        return len(await connection.fetch(sql, org, user, until))
