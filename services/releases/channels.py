"""Choosing a new Mission's release, and `Client.releases`: promoting, rolling back and comparing versions."""

import re
from collections.abc import Collection, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from ...adapters.postgres import missions
from ...adapters.postgres.database import Database
from ...adapters.postgres.releases import channels
from ...adapters.postgres.releases.channels import ChannelKey
from ...authoring.app import App, name_of
from ...domain.agents.specs import AgentVersion
from ...domain.base import DEFAULT_ORG, check_id, is_id
from ...domain.errors import CannotServe, InvalidInput, NotFound, SettingsError
from ...domain.lru import LruCache
from ...domain.missions.request import MissionKey, Request, check_name
from ...domain.releases.channels import NONE, STABLE, Channel, Expected, ReleaseInfo, VersionInfo, precedence
from ...domain.releases.diff import Comparison, compare
from ...domain.releases.release import Release
from ...domain.text import clip
from ..stores import Stores
from .installed import Installed, install

VersionKey = tuple[str, str]
"""An agent's name and version."""

_WARNINGS = 10


@dataclass
class _VersionCache:
    """What a worker need not read or build again, since a published version never changes."""

    published: dict[VersionKey, AgentVersion] = field(default_factory=dict[VersionKey, AgentVersion])
    composed: LruCache[tuple[str, ...], Release] = field(default_factory=lambda: LruCache(64))
    lacking: dict[str, list[str]] = field(default_factory=dict[str, list[str]])


_known = WeakKeyDictionary[Installed, _VersionCache]()


async def choose(db: Database, installed: Installed, org: str, request: Request) -> Release:
    """The release of a new Mission: the App, with the versions that its caller named or its channel points to."""
    await check_channel(db, installed.release.app or "", org, request.channel)
    release = await _compose(db, installed, org, request)
    # A retry names its original's agents, and must be able to go on without one that a deploy has removed.
    if not request.origin and not request.target:
        _check_agents(release, request.agents or ())
    return release


def _check_agents(release: Release, named: Collection[str]) -> None:
    known = release.catalogue(None)
    if missing := [name for name in named if name.partition("@")[0] not in known]:
        raise InvalidInput(
            f"the App has no agent {clip(missing[0], 80)!r}, or no promoted version of it: "
            f"choose from {clip(', '.join(known), 500) or 'none'}, or name a version as in NAME@VERSION"
        )


async def _compose(db: Database, installed: Installed, org: str, request: Request) -> Release:
    named = {name: version for name, at, version in (each.partition("@") for each in request.agents or ()) if at}
    listed = {name for name, _ in installed.versions}
    if not (listed or named):
        return installed.release
    app, known = installed.release.app or "", _known.setdefault(installed, _VersionCache())
    picked = dict(reversed(await channels.targets(db, app, precedence(org, request.channel)))) | named
    keys = sorted(key for key in picked.items() if key[0] in listed)
    known.published |= await channels.bodies(db, app, [key for key in keys if key not in known.published])
    # The stored content comes first: where a promotion is ahead of its deploy, a Task waits for that code.
    found = {key: version for key in keys if (version := known.published.get(key) or installed.versions.get(key))}
    for name, version in named.items():
        if (name, version) not in found:
            raise InvalidInput(_unknown(name, version, installed.versions))
    chosen: list[AgentVersion] = []
    for (name, number), version in found.items():
        if version.hash not in known.lacking:
            known.lacking[version.hash] = installed.lacks(version)
        if not (lacking := known.lacking[version.hash]):
            chosen.append(version)
        elif request.agents is None or name in request.agents or name in named:
            raise CannotServe(
                f"{name}@{number} needs the tool {lacking[0]!r}, and this worker's App lacks it: deploy the App "
                f"that has it, or run `perdure releases rollback {name} --expect {number}`"
            )
    hashes = tuple(version.hash for version in chosen)
    return known.composed.get(hashes) or known.composed.put(hashes, installed.release.with_versions(chosen))


async def check_channel(db: Database, app: str, org: str, channel: str | None) -> None:
    """A channel that nothing was ever promoted to is a slip, and `stable` in its place would pass for it."""
    if channel in (None, STABLE):
        return
    known = sorted({STABLE, *(each.name for each in await channels.latest(db, app, [org, DEFAULT_ORG]))})
    if channel not in known:
        raise InvalidInput(
            f"the App has no channel {channel!r}: choose from {', '.join(known[:20])}, "
            f"or make it with `perdure releases promote AGENT VERSION --channel {channel} --expect none`"
        )


def _unknown(agent: str, version: str, known: Collection[VersionKey]) -> str:
    versions = [number for name, number in known if name == agent]
    remedy = f"choose from {', '.join(versions[-20:])}" if versions else "check the App, which has no versions of it"
    return f"the agent {clip(agent, 80)} has no version {clip(version, 80)!r}: {remedy}"


async def _edited(db: Database, installed: Installed) -> list[VersionKey]:
    app, mine = installed.release.app or "", installed.versions
    stored = await channels.published(db, app)
    # Hashed again from the body, in case this Perdure works a hash out differently from the one that published it.
    doubtful = await channels.bodies(
        db, app, [key for key in mine if key in stored and stored[key][0] != mine[key].hash]
    )
    return sorted(key for key, version in doubtful.items() if version.hash != mine[key].hash)


async def check_versions(db: Database, installed: Installed) -> list[str]:
    """Refuse code in which a published version has been edited. Gives what else its operator should know."""
    if not installed.versions:
        return []
    app = installed.release.app
    if edited := await _edited(db, installed):
        shared = "" if app else ". If another App without a name published it, give this App a name"
        names = [f"{agent}@{version}" for agent, version in edited[:_WARNINGS]]
        raise SettingsError(
            f"this App has edited {', '.join(names)}, but a published version never changes: restore it, and give "
            f"the edit a new version. `perdure releases diff {names[0]} current` shows the edit{shared}"
        )
    newest = dict(installed.versions.keys())
    pointing = [each for each in await channels.latest(db, app or "", None) if each.version and each.agent in newest]
    promoted = {each.agent for each in pointing if each.name == STABLE}
    warnings = [
        f"{name} has no promoted version, so Missions go without it: "
        f"run `perdure releases promote {name} {version} --expect none --app MODULE:NAME`"
        for name, version in newest.items()
        if name not in promoted
    ]
    warnings += [
        f"the channel {each.name} of org {each.org} points to {each.agent}@{each.version}, which this App lacks: "
        "Tasks that need its code wait until you deploy it, or move the channel"
        for each in pointing
        if (each.agent, each.version) not in installed.versions
    ]
    if len(warnings) <= _WARNINGS:
        return warnings
    return [*warnings[:_WARNINGS], f"{len(warnings) - _WARNINGS} more like those: see `perdure releases list`"]


class Releases:
    """An org's channels, and the versions and releases behind them. It is `Client.releases`.

    `app` is the App, or its name. A name reaches only the versions that have been published.
    """

    def __init__(self, stores: Stores, org: str, known: Installed | None = None) -> None:
        self._stores = stores
        self._known = known
        self._db = stores.db
        self._org = org

    async def _installed(self, app: App | str | None) -> Installed | None:
        if not isinstance(app, App):
            return None
        if self._known and self._known.app is app:
            return self._known
        async with AsyncExitStack() as exits:
            return await install(app, self._stores.settings, exits)

    def _place(self, app: App | str | None, agent: str, channel: str) -> ChannelKey:
        return ChannelKey(self._org, name_of(app), check_id(agent, "agent name"), check_id(channel, "channel"))

    async def promote(
        self,
        agent: str,
        version: str,
        *,
        app: App | str | None,
        expect: str | None,
        channel: str = STABLE,
        move: int | None = None,
        by: str | None = None,
    ) -> Channel:
        """Point one of the org's channels to a version, for new Missions. Its first promotion publishes a version.

        Args:
            expect: The version at which you saw the org's own channel, or None. If it is elsewhere, this is `Refused`.
            move: The `move` that you saw. It also refuses a channel that has been elsewhere and come back.
            by: Who is recorded as moving it.
        """
        place, key = self._place(app, agent, channel), (agent, check_id(version, "agent version"))
        expected, installed = _expected(expect, move), await self._installed(app)
        mine = installed.versions if installed else {}
        if not (found := mine.get(key) or (await channels.bodies(self._db, place.app, [key])).get(key)):
            hint = "" if installed else ". To publish a new one, give the App itself and not its name"
            raise NotFound(_unknown(*key, await channels.published(self._db, place.app) | mine) + hint)
        if version == NONE:
            raise InvalidInput(f"`{NONE}` stands for a channel without a version: give the version another name")
        return await channels.promote(self._db, place, found, expected, check_name(by))

    async def rollback(
        self,
        agent: str,
        *,
        app: App | str | None,
        expect: str | None,
        channel: str = STABLE,
        move: int | None = None,
        by: str | None = None,
    ) -> Channel:
        """Take back the channel's last promotion that still stands. Once the first is taken back it has no version."""
        place = self._place(app, agent, channel)
        return await channels.rollback(self._db, place, _expected(expect, move), check_name(by))

    async def channels(self, *, app: App | str | None) -> Sequence[Channel]:
        """The org's channels, and those of the default org, which it follows where it has no version of its own."""
        found = await channels.latest(self._db, name_of(app), [self._org, DEFAULT_ORG])
        return [each if each.org == self._org else each.model_copy(update={"by": None}) for each in found]

    async def history(self, agent: str, *, app: App | str | None, limit: int = 100) -> Sequence[Channel]:
        """The moves of the org's own channels of an agent, newest first."""
        return await channels.history(self._db, self._org, name_of(app), check_id(agent, "agent name"), max(0, limit))

    async def versions(self, *, app: App | str | None) -> Sequence[VersionInfo]:
        """The published versions of the App's agents, and those that it has besides."""
        stored, installed = await channels.published(self._db, name_of(app)), await self._installed(app)
        mine, edited = (installed.versions, await _edited(self._db, installed)) if installed else ({}, [])
        every = [*stored.items(), *((key, (each.hash, None)) for key, each in mine.items() if key not in stored)]
        return [
            VersionInfo(
                agent=key[0],
                version=key[1],
                hash=hash,
                published_at=time,
                installed=key in mine and key not in edited if installed else None,
            )
            for key, (hash, time) in sorted(every, key=lambda each: each[0][0])
        ]

    async def in_use(self, *, app: App | str | None) -> Sequence[ReleaseInfo]:
        """The last 20 releases that the org's Missions were admitted with, those with live Missions first."""
        return await channels.in_use(self._db, self._org, name_of(app))

    async def diff(self, before: str, after: str, *, app: App | str | None) -> Comparison:
        """Compare two versions, each `agent@version`, or two releases, each a Mission's id or the start of a hash.

        `current` is the release that a new Mission would get or, beside a version, that version as the App has it.
        """
        installed, name = await self._installed(app), name_of(app)
        if "current" in (before, after) and not installed:
            raise InvalidInput("`current` is read from the App's code: pass the App itself, not its name")
        if "@" in before + after:
            first = await self._version(before, after, name, installed)
            return compare(first, await self._version(after, before, name, installed))
        old, new = await self._release(before, installed), await self._release(after, installed)
        return compare(old, new, installed.faults(old) if installed and after == "current" else None)

    async def _version(self, given: str, other: str, app: str, installed: Installed | None) -> AgentVersion:
        agent, at, version = (other if given == "current" else given).partition("@")
        if not at:
            raise InvalidInput(f"{clip(given, 80)!r} is not AGENT@VERSION: compare two versions, or two releases")
        key = check_id(agent, "agent name"), check_id(version, "agent version")
        mine = installed.versions if installed else {}
        stored = {} if given == "current" else await channels.bodies(self._db, app, [key])
        if found := stored.get(key) or mine.get(key):
            return found
        raise NotFound(_unknown(*key, mine if given == "current" else await channels.published(self._db, app) | mine))

    async def _release(self, given: str, installed: Installed | None) -> Release:
        if installed and given == "current":
            return await choose(self._db, installed, self._org, Request(request="-"))
        if is_id(given) and (row := await missions.find(self._db, MissionKey(org=self._org, id=given))):
            if release := await missions.release_of(self._db, row):
                return release
            raise NotFound(f"Mission {given!r} has no release yet: it gets one when a worker admits it")
        found = await channels.starting_with(self._db, self._org, given) if re.fullmatch("[0-9a-f]+", given) else []
        if len(found) > 1:
            raise InvalidInput(f"the hashes of several releases start with {given}: give more of it")
        if not found:
            raise NotFound(
                f"org {self._org!r} has no Mission or release {clip(given, 80)!r}: "
                "give AGENT@VERSION, a Mission's id, `current`, or a hash from `perdure releases list`"
            )
        return found[0]


def _expected(version: str | None, move: int | None) -> Expected:
    if move is not None and type(move) is not int:
        raise InvalidInput(f"a move is an int, not a {type(move).__name__}: take it from the Channel that you saw")
    return Expected(version=version if version is None else check_id(version, "expected version"), move=move)
