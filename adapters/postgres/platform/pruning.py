"""The rows that `prune` reads and deletes. Whatever belongs to a Mission cascades from its row."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby

from ....domain.missions.request import AttemptKey, MissionKey
from ....domain.platform.pruning import LineageMember, PruneRequest, may_go
from ..database import Connection, Database
from ..effects import IN_DOUBT
from ..ledger.matching import forget_used_keys
from ..releases import channels
from ..trials import rows as trials
from ..usage import totals
from . import copies, feedback

_LINEAGES = 100
_PAGE = 500

_OF_USER = "($2::text IS NULL OR {}.user_id = $2)"
_CONVERSATIONS = {"conversation_turns": "t.mission IS NULL", "conversation_messages": "true"}


@dataclass(frozen=True)
class PruneFilter:
    org: str
    wanted: PruneRequest
    cutoff: datetime
    quoting: Sequence[str] = ()
    """The Missions that are not the user's, and were shown the user's messages."""

    @property
    def values(self) -> tuple[object, ...]:
        """$1 to $3 of the statements below."""
        return self.org, self.wanted.user, self.cutoff

    def matches(self, quoting: str) -> str:
        """`quoting` is the parameter that holds those Missions. One that names no user, or a trial's, goes too."""
        ended = "m.ended_at" if self.wanted.older_than else "coalesce(m.ended_at, m.created_at)"
        theirs = f"{_OF_USER.format('m')} OR ((m.user_id IS NULL OR m.trial IS NOT NULL) AND m.id = ANY({quoting}))"
        return f"coalesce(({theirs}) AND {ended} <= $3, false)"


@dataclass(frozen=True, kw_only=True)
class PruneCandidate(LineageMember):
    lineage: str
    uid: str
    namespace: str
    events: int
    seconds_since_end: float | None


async def select(db: Database, org: str, wanted: PruneRequest) -> PruneFilter:
    async with db.connection() as connection:
        cutoff = await connection.fetchval("SELECT clock_timestamp() - coalesce($1::interval, '0')", wanted.older_than)
    return PruneFilter(org, wanted, cutoff, await copies.find(db, org, wanted.user) if wanted.user else ())


async def lineages(db: Database, selection: PruneFilter, after: str) -> list[list[PruneCandidate]]:
    """The next lineages in which some Mission matches, each with all its Missions."""
    async with db.connection() as connection:
        rows = await connection.fetch(
            f"""SELECT DISTINCT lineage FROM perdure.missions m WHERE org = $1 AND lineage > $4
                AND trial_of IS NULL AND {selection.matches("$5")} ORDER BY lineage LIMIT {_LINEAGES}""",
            *selection.values,
            *(after, selection.quoting),
        )
        return await _members(connection, selection, [row["lineage"] for row in rows])


async def _members(connection: Connection, selection: PruneFilter, lineages: list[str]) -> list[list[PruneCandidate]]:
    rows = await connection.fetch(
        f"""SELECT id, lineage, uid, namespace, sequence AS events, ended_at IS NULL AS live,
                   {selection.matches("$6")} AS matches,
                   extract(epoch FROM clock_timestamp() - ended_at)::float AS seconds_since_end,
                   unsettled.deadline IS NOT NULL AS unknown_effect,
                   coalesce(unsettled.deadline > clock_timestamp(), false) AS call_under_way
            FROM perdure.missions m, LATERAL (
                SELECT max(deadline) AS deadline FROM perdure.effects e
                WHERE e.org = m.org AND e.mission = m.id AND e.effect = 'once' AND e.status = ANY($5)) unsettled
            WHERE org = $1 AND lineage = ANY($4) ORDER BY lineage, created_at""",
        *selection.values,
        *(lineages, IN_DOUBT, selection.quoting),
    )
    return [[PruneCandidate(**row) for row in group] for _, group in groupby(rows, key=lambda row: row["lineage"])]


async def trials_of(db: Database, selection: PruneFilter, originals: Collection[str]) -> list[PruneCandidate]:
    """The trial Missions that run these again. They hold copies of their text, and go with them, even if live."""
    async with db.connection() as connection:
        sql = "SELECT lineage FROM perdure.missions WHERE org = $1 AND trial_of = ANY($2)"
        lineages = [lineage for (lineage,) in await connection.fetch(sql, selection.org, originals)]
        return [each for [each] in await _members(connection, selection, lineages)] if lineages else []


async def trials_on(db: Database, selection: PruneFilter, dataset: str, after: str) -> list[PruneCandidate]:
    """The next of the trial Missions that run a dataset's cases."""
    async with db.connection() as connection:
        rows = await connection.fetch(
            f"""SELECT lineage FROM perdure.trials t JOIN perdure.missions m ON (m.org, m.trial) = (t.org, t.id)
                WHERE t.org = $1 AND t.dataset = $2 AND lineage > $3 ORDER BY lineage LIMIT {_LINEAGES}""",
            *(selection.org, dataset, after),
        )
        return [each for [each] in await _members(connection, selection, [lineage for (lineage,) in rows])]


async def delete_trials(db: Database, org: str, missions: Collection[str]) -> None:
    async with db.connection() as connection:
        sql = "DELETE FROM perdure.missions WHERE org = $1 AND id = ANY($2) AND trial IS NOT NULL"
        await connection.execute(sql, org, missions)


async def attempts(db: Database, org: str, missions: Collection[str]) -> list[AttemptKey]:
    async with db.connection() as connection:
        rows = await connection.fetch(
            "SELECT mission, task, attempt FROM perdure.attempts WHERE org = $1 AND mission = ANY($2)", org, missions
        )
    return [AttemptKey(mission=MissionKey(org=org, id=id), task=task, number=n) for id, task, n in rows]


async def delete(db: Database, selection: PruneFilter, lineages: list[str]) -> list[list[PruneCandidate]]:
    """Delete the lineages that may still go. Gives all of them as they were found under the lock."""
    async with db.connection() as connection, connection.transaction():
        # A retry or fork locks its original's row to join the lineage, so the look after this one is final.
        await connection.execute(
            """SELECT FROM perdure.missions WHERE org = $1 AND lineage = ANY($2)
               AND set_config('idle_in_transaction_session_timeout', '5s', true) <> '' ORDER BY id FOR UPDATE""",
            *(selection.org, lineages),
        )
        found = await _members(connection, selection, lineages)
        going = [each.id for lineage in found if may_go(lineage, selection.wanted) for each in lineage]
        rows = await connection.fetch(
            "DELETE FROM perdure.missions WHERE org = $1 AND id = ANY($2) RETURNING conversation", selection.org, going
        )
        # Also those that name no user: once its Missions have gone, nothing ties them to one.
        anyone = replace(selection, wanted=replace(selection.wanted, user=None))
        for table in _CONVERSATIONS:
            await connection.execute(
                f"""DELETE FROM perdure.{table} t WHERE {_left_over(table)} AND conversation = ANY($4)
                    AND coalesce(t.user_id = $5, true)""",
                *anyone.values,
                *([row["conversation"] for row in rows], selection.wanted.user),
            )
    return found


def _left_over(table: str) -> str:
    """Rows of a conversation in which no Mission stays or, for one user's rows, none of that user's."""
    return f"""t.org = $1 AND {_CONVERSATIONS[table]} AND {_OF_USER.format("t")} AND t.time <= $3 AND NOT EXISTS (
        SELECT FROM perdure.missions m WHERE m.org = $1 AND m.conversation = t.conversation
        AND {_OF_USER.format("m")})"""


async def delete_the_rest(db: Database, selection: PruneFilter) -> None:
    """What belongs to a user or a conversation, and to no Mission. A table of that kind is pruned here."""
    async with db.connection() as connection:
        for table in _CONVERSATIONS:
            after = ""
            while names := await connection.fetchval(
                f"""SELECT array_agg(conversation ORDER BY conversation) FROM (
                        SELECT DISTINCT conversation FROM perdure.{table} WHERE org = $1 AND conversation > $2
                        ORDER BY conversation LIMIT {_PAGE}) page""",
                *(selection.org, after),
            ):
                await connection.execute(
                    f"DELETE FROM perdure.{table} t WHERE {_left_over(table)} AND conversation = ANY($4)",
                    *selection.values,
                    names,
                )
                after = names[-1]
        await trials.prune(connection, selection.org, selection.cutoff)
        erased = None if selection.wanted.older_than else selection.wanted.user
        await forget_used_keys(connection, selection.org, erased)
        # A release is the App's, and other Missions pin it. Only the name of its first user is theirs.
        await connection.execute(
            f"""UPDATE perdure.releases r SET user_id = NULL
                WHERE org = $1 AND user_id IS NOT NULL AND {_OF_USER.format("r")} AND created_at <= $3
                AND NOT EXISTS (SELECT FROM perdure.missions m WHERE m.org = $1 AND m.user_id = r.user_id)""",
            *selection.values,
        )
    if user := selection.wanted.user:
        await channels.forget(db, selection.org, user, selection.cutoff)
        await totals.forget(db, selection.org, user, selection.cutoff)
        async with db.connection() as connection:
            await feedback.erase_user(connection, selection.org, user, selection.cutoff)
            for table in ("grants", "bindings"):
                sql = f"UPDATE perdure.{table} SET user_id = NULL WHERE org = $1 AND user_id = $2"
                await connection.execute(sql, selection.org, user)
