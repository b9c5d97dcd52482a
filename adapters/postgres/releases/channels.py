"""Published versions, the channels that point to them, and which Missions pin which release."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from ....domain.agents.specs import AgentVersion
from ....domain.base import digest
from ....domain.errors import Refused
from ....domain.formats import read_whole, sparse
from ....domain.releases.channels import STABLE, Channel, Expected, ReleaseInfo, Shadow
from ....domain.releases.release import Release
from ....domain.releases.traffic import Pointer
from ..database import SELECT_MISSIONS, Connection, Database, MissionRow

_CHANNEL = "org, agent, channel AS name, version, move, kind, user_id AS by, time, share, shadow"
_AT = "org = $1 AND app = $2 AND agent = $3 AND channel = $4"
_RELEASES_LISTED = 20


@dataclass(frozen=True)
class ChannelKey:
    """One channel. `app` is empty for an App without a name, as everywhere in this module."""

    org: str
    app: str
    agent: str
    channel: str

    @property
    def values(self) -> tuple[str, ...]:
        return self.org, self.app, self.agent, self.channel


class Moved(NamedTuple):
    channel: Channel
    ended: list[str]
    """The trials of the shadows to which this has put an end."""


async def published(db: Database, app: str) -> dict[tuple[str, str], tuple[str, datetime]]:
    """The hash of each (agent, version), and when it was published."""
    async with db.connection() as connection:
        rows = await connection.fetch(
            "SELECT agent, version, hash, created_at FROM perdure.agent_versions WHERE app = $1 ORDER BY created_at",
            app,
        )
    return {(agent, version): (hash, time) for agent, version, hash, time in rows}


async def bodies(db: Database, app: str, wanted: Collection[tuple[str, str]]) -> dict[tuple[str, str], AgentVersion]:
    if not wanted:
        return {}
    async with db.connection() as connection:
        rows = await connection.fetch(
            """SELECT agent, version, body FROM perdure.agent_versions
               JOIN unnest($2::text[], $3::text[]) AS wanted (agent, version) USING (agent, version) WHERE app = $1""",
            *(app, [agent for agent, _ in wanted], [version for _, version in wanted]),
        )
    return {(agent, version): read_whole(AgentVersion, body, f"{agent}@{version}") for agent, version, body in rows}


async def pointers(db: Database, app: str, places: Collection[tuple[str, str]]) -> list[Pointer]:
    """These (org, channel)s, and the other channels of those orgs that have a share or a shadow."""
    async with db.connection() as connection:
        rows = await connection.fetch(
            """SELECT org, agent, channel, version, share, shadow FROM perdure.channel_moves
               WHERE app = $1 AND latest AND version IS NOT NULL AND org = ANY($2)
               AND (channel = ANY($3) OR share IS NOT NULL OR shadow IS NOT NULL)""",
            *(app, [org for org, _ in places], [channel for _, channel in places]),
        )
    return [Pointer(*head, shadow=shadow and Shadow.model_validate(shadow)) for *head, shadow in rows]


async def latest(db: Database, app: str, orgs: Collection[str] | None) -> list[Channel]:
    """The channels of these orgs, or of all."""
    async with db.connection() as connection:
        rows = await connection.fetch(
            f"""SELECT {_CHANNEL} FROM perdure.channel_moves
                WHERE app = $1 AND latest AND coalesce(org = ANY($2), true) ORDER BY agent, channel, org""",
            *(app, orgs),
        )
    return [Channel(**row) for row in rows]


async def history(db: Database, org: str, app: str, agent: str, limit: int) -> list[Channel]:
    async with db.connection() as connection:
        rows = await connection.fetch(
            f"""SELECT {_CHANNEL} FROM perdure.channel_moves WHERE org = $1 AND app = $2 AND agent = $3
                ORDER BY time DESC, move DESC LIMIT $4""",
            *(org, app, agent, limit),
        )
    return [Channel(**row) for row in rows]


async def promote(db: Database, place: ChannelKey, version: AgentVersion, expected: Expected, by: str | None) -> Moved:
    """Publish the version unless it is, and point the channel to it. Either both happen or neither."""
    name = version.agent.version
    async with db.connection() as connection, connection.transaction():
        now, _ = await _take(connection, place, expected)
        await connection.execute(
            """INSERT INTO perdure.agent_versions (org, user_id, app, agent, version, hash, body)
               VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING""",
            *(place.org, by, place.app, place.agent, name, version.hash, sparse(version)),
        )
        stored = await connection.fetchval(
            "SELECT body FROM perdure.agent_versions WHERE app = $1 AND agent = $2 AND version = $3",
            *(place.app, place.agent, name),
        )
        if read_whole(AgentVersion, stored, f"{place.agent}@{name}").hash != version.hash:
            raise Refused(
                f"{place.agent}@{name} is already published with other content, and a published version never "
                "changes: give the edited one a new version"
            )
        if now and now.version == name:
            return Moved(now, [])
        return await _move(connection, place, "promotion", name, now.move if now else 0, by)


async def rollback(db: Database, place: ChannelKey, expected: Expected, by: str | None) -> Moved:
    async with db.connection() as connection, connection.transaction():
        now, back = await _take(connection, place, expected, rolling_back=True)
        if not (now and now.version):
            raise Refused(f"the channel {place.channel} of {place.agent} has no promotion to roll back: promote one")
        sql = f"SELECT version, back FROM perdure.channel_moves WHERE {_AT} AND move = $5"
        version, back = await connection.fetchrow(sql, *place.values, back) or (None, 0)
        return await _move(connection, place, "rollback", version, back, by)


async def share(db: Database, place: ChannelKey, percent: float, expected: Expected) -> Channel:
    async with db.connection() as connection, connection.transaction():
        await _take_with_version(connection, place, expected)
        if percent and (other := await _with_share(connection, place)):
            raise Refused(
                f"the channel {other.name} of {place.agent} takes {other.share:g}% of new Missions, and only one "
                "channel of an agent can: first set that share to 0"
            )
        sql = f"UPDATE perdure.channel_moves SET share = $5 WHERE {_AT} AND latest RETURNING {_CHANNEL}"
        [row] = await connection.fetch(sql, *place.values, percent or None)
        return Channel(**row)


async def shadow(db: Database, place: ChannelKey, percent: float, of: str, expected: Expected) -> Moved:
    """The same shadow has the same trial for as long as its channel stays where it is."""
    async with db.connection() as connection, connection.transaction():
        now = await _take_with_version(connection, place, expected)
        name = digest("/".join([*place.values, str(now.move), of]))[:10]
        wanted = Shadow(of=of, percent=percent, trial=f"shadow-{name}") if percent else None
        sql = f"UPDATE perdure.channel_moves SET shadow = $5 WHERE {_AT} AND latest RETURNING {_CHANNEL}"
        [row] = await connection.fetch(sql, *place.values, wanted and sparse(wanted))
        ended = [now.shadow.trial] if now.shadow and now.shadow.trial != (wanted and wanted.trial) else []
        await _end_trials(connection, place.org, ended)
        return Moved(Channel(**row), ended)


async def _end_trials(connection: Connection, org: str, ids: list[str]) -> None:
    await connection.execute(
        """UPDATE perdure.trials SET status = 'cancelled', ended_at = clock_timestamp()
           WHERE org = $1 AND id = ANY($2) AND status = 'running'""",
        *(org, ids),
    )


async def _take_with_version(connection: Connection, place: ChannelKey, expected: Expected) -> Channel:
    now, _ = await _take(connection, place, expected)
    if not (now and now.version):
        raise Refused(f"the channel {place.channel} of {place.agent} has no version in this org: promote one to it")
    return now


async def _with_share(connection: Connection, place: ChannelKey) -> Channel | None:
    """Another channel of the same agent that takes a share."""
    row = await connection.fetchrow(
        f"""SELECT {_CHANNEL} FROM perdure.channel_moves
            WHERE org = $1 AND app = $2 AND agent = $3 AND channel <> $4 AND latest AND share IS NOT NULL""",
        *place.values,
    )
    return Channel(**row) if row else None


async def _take(
    connection: Connection, place: ChannelKey, expected: Expected, *, rolling_back: bool = False
) -> tuple[Channel | None, int]:
    """Lock an agent's channels, if this one is where its mover saw it. Gives it, and the move to roll back to."""
    # An advisory lock, since before the first move there is no row. A mover that freezes loses it.
    await connection.execute(
        """SELECT set_config('idle_in_transaction_session_timeout', '5s', true),
                  pg_advisory_xact_lock(hashtextextended($1, 0))""",
        "/".join(["perdure.channels", place.org, place.app, place.agent]),
    )
    sql = f"SELECT {_CHANNEL}, back FROM perdure.channel_moves WHERE {_AT} AND latest"
    row = await connection.fetchrow(sql, *place.values)
    now = Channel(**row) if row else None
    if rolling_back and (now and now.version) != expected.version:
        # The usual remedy, to expect the version that is there, would roll the good version back.
        other = await _with_share(connection, place)
        if other and other.version == expected.version:
            raise Refused(
                f"{place.agent}@{other.version} is not on the channel {place.channel}. It gets its Missions through "
                f"the share of the channel {other.name}: roll that one back, with --channel {other.name}"
            )
    expected.check(place.agent, place.channel, now)
    return now, row["back"] if row else 0


async def _move(
    connection: Connection, place: ChannelKey, kind: str, version: str | None, back: int, by: str | None
) -> Moved:
    ended = await _end_shares_and_shadows(connection, place)
    last = await connection.fetchval(
        f"UPDATE perdure.channel_moves SET latest = false WHERE {_AT} AND latest RETURNING move", *place.values
    )
    [row] = await connection.fetch(
        f"""INSERT INTO perdure.channel_moves (org, app, agent, channel, move, kind, version, back, user_id)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING {_CHANNEL}""",
        *(*place.values, (last or 0) + 1, kind, version, back, by),
    )
    return Moved(Channel(**row), ended)


async def _end_shares_and_shadows(connection: Connection, place: ChannelKey) -> list[str]:
    """Each was meant for the versions on two channels. A share that stood could keep one in use after its rollback."""
    of_agent = "org = $1 AND app = $2 AND agent = $3 AND latest"
    await connection.execute(
        f"UPDATE perdure.channel_moves SET share = NULL WHERE {of_agent} AND $4 IN (channel, $5) AND share > 0",
        *(*place.values, STABLE),
    )
    touched = f"{of_agent} AND $4 IN (channel, shadow ->> 'of') AND shadow IS NOT NULL"
    rows = await connection.fetch(
        f"SELECT shadow ->> 'trial' FROM perdure.channel_moves WHERE {touched}", *place.values
    )
    if ended := [trial for (trial,) in rows]:
        await connection.execute(f"UPDATE perdure.channel_moves SET shadow = NULL WHERE {touched}", *place.values)
        await _end_trials(connection, place.org, ended)
    return ended


async def forget(db: Database, org: str, user: str, until: datetime) -> None:
    """Moves and versions are the App's, and stay. Only the name of who made them is the user's."""
    async with db.connection() as connection:
        for table, time in (("channel_moves", "time"), ("agent_versions", "created_at")):
            sql = f"UPDATE perdure.{table} SET user_id = NULL WHERE org = $1 AND user_id = $2 AND {time} <= $3"
            await connection.execute(sql, org, user, until)


async def in_use(db: Database, org: str, app: str) -> list[ReleaseInfo]:
    async with db.connection() as connection:
        rows = await connection.fetch(
            f"""SELECT release AS hash, min(created_at) AS first_used_at, count(*) AS missions,
                       count(*) FILTER (WHERE ended_at IS NULL) AS live
                FROM perdure.missions WHERE org = $1 AND coalesce(app, '') = $2 AND release IS NOT NULL
                AND trial IS NULL GROUP BY release
                ORDER BY bool_or(ended_at IS NULL) DESC, max(created_at) DESC LIMIT {_RELEASES_LISTED}""",
            *(org, app),
        )
    return [ReleaseInfo(**row) for row in rows]


async def starting_with(db: Database, org: str, prefix: str) -> list[Release]:
    """At most two, which is enough to tell that a prefix is too short."""
    async with db.connection() as connection:
        sql = "SELECT body FROM perdure.releases WHERE org = $1 AND starts_with(hash, $2) LIMIT 2"
        return [read_whole(Release, body, "that release") for (body,) in await connection.fetch(sql, org, prefix)]


async def has_schema(db: Database) -> bool:
    async with db.connection() as connection:
        return await connection.fetchval("SELECT to_regclass('perdure.channel_moves') IS NOT NULL")


async def to_replay(db: Database, namespace: str, org: str | None, limit: int) -> tuple[list[MissionRow], int]:
    """Every live Mission, oldest first, then the newest ended ones up to `limit` in all. And how many there are."""
    chosen = "WHERE namespace = $1 AND coalesce(org = $2, true) AND trial IS NULL"
    async with db.connection() as connection:
        total = await connection.fetchval(f"SELECT count(*) FROM perdure.missions {chosen}", namespace, org)
        rows = await connection.fetch(
            f"{SELECT_MISSIONS} {chosen} AND ended_at IS NULL ORDER BY created_at", namespace, org
        )
        rows += await connection.fetch(
            f"{SELECT_MISSIONS} {chosen} AND ended_at IS NOT NULL ORDER BY created_at DESC LIMIT $3",
            *(namespace, org, min(total, max(0, limit - len(rows)))),
        )
    return [MissionRow(*row) for row in rows], total
