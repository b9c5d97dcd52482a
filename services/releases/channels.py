"""Choosing a new Mission's release, and `Client.releases`: promoting, rolling back and comparing versions."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from ...adapters.postgres import missions
from ...adapters.postgres.database import Database, MissionRow
from ...adapters.postgres.releases import channels
from ...adapters.postgres.releases.channels import ChannelKey, Moved
from ...authoring.app import App, name_of
from ...domain.agents.specs import AgentVersion
from ...domain.base import DEFAULT_ORG, check_id, is_id
from ...domain.checks import check_ids, checked
from ...domain.errors import CannotServe, InvalidInput, NotFound, SettingsError
from ...domain.lru import LruCache
from ...domain.missions.request import MissionKey, Request, check_name
from ...domain.releases import traffic
from ...domain.releases.channels import NONE, STABLE, Channel, Expected, ReleaseInfo, VersionInfo, precedence
from ...domain.releases.diff import Comparison, compare
from ...domain.releases.evidence import VersionTrial, check_trials
from ...domain.releases.release import Release
from ...domain.releases.traffic import Pointer
from ...domain.text import clip
from ...domain.trials.order import TrialOrder
from ...domain.trials.thresholds import Thresholds
from ..stores import Stores
from . import evidence, shadows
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
    """The release of a new Mission that is in no channel's share."""
    pointers = await _pointers(db, installed, org, request)
    return await _with_versions(db, installed, request, traffic.chosen(pointers, org, request.channel, None))


async def choose_for(
    db: Database, installed: Installed, mission: MissionRow, request: Request
) -> tuple[Release, list[str]]:
    """A new Mission's release, and the trials of the channels that shadow it."""
    pointers = await _pointers(db, installed, mission.org, request)
    deciding = traffic.chosen(pointers, mission.org, request.channel, None if request.trial else mission.conversation)
    release = await _with_versions(db, installed, request, deciding)
    return release, traffic.shadows(pointers, deciding, mission.key, request)


async def _pointers(db: Database, installed: Installed, org: str, request: Request) -> list[Pointer]:
    app = installed.release.app or ""
    await check_channel(db, app, org, request.channel)
    return await channels.pointers(db, app, precedence(org, request.channel)) if installed.versions else []


async def _with_versions(
    db: Database, installed: Installed, request: Request, deciding: Mapping[str, Pointer]
) -> Release:
    """The App, with the versions that the caller named or the channels point to."""
    release = await _compose(db, installed, request, deciding)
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


async def _compose(db: Database, installed: Installed, request: Request, deciding: Mapping[str, Pointer]) -> Release:
    named = {name: version for name, at, version in (each.partition("@") for each in request.agents or ()) if at}
    listed = {name for name, _ in installed.versions}
    if not (listed or named):
        return installed.release
    app, known = installed.release.app or "", _known.setdefault(installed, _VersionCache())
    picked = {name: each.version for name, each in deciding.items()} | named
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
        require: Thresholds | None = None,
        trials: Sequence[str] = (),
    ) -> Channel:
        """Point one of the org's channels to a version, for new Missions. Its first promotion publishes a version.

        Args:
            expect: The version at which you saw the org's own channel, or None. If it is elsewhere, this is `Refused`.
            move: The `move` that you saw. It also refuses a channel that has been elsewhere and come back.
            by: Who is recorded as moving it.
            require: It is `Refused` unless the version has had a trial, and each of its trials meets these.
            trials: The ids of the only trials that count for `require`.
        """
        place, expected, only = self._place(app, agent, channel), _expected(expect, move), check_ids(trials, "trial id")
        if (only or require is not None) and type(require) is not Thresholds:
            raise InvalidInput("give the thresholds that the trials must meet: --require, or require=Thresholds(...)")
        found = await self._promotable(agent, version, app)
        if require:
            tried = await evidence.trials_of(self._stores, self._org, place.app, found, only)
            check_trials(f"{agent}@{version}", tried, require)
        return await self._tidied(await channels.promote(self._db, place, found, expected, check_name(by)))

    async def _promotable(self, agent: str, version: str, app: App | str | None) -> AgentVersion:
        key = check_id(agent, "agent name"), check_id(version, "agent version")
        name, installed = name_of(app), await self._installed(app)
        mine = installed.versions if installed else {}
        if not (found := mine.get(key) or (await channels.bodies(self._db, name, [key])).get(key)):
            hint = "" if installed else ". To publish a new one, give the App itself and not its name"
            raise NotFound(_unknown(*key, await channels.published(self._db, name) | mine) + hint)
        if version == NONE:
            raise InvalidInput(f"`{NONE}` stands for a channel without a version: give the version another name")
        return found

    async def _tidied(self, moved: Moved) -> Channel:
        await shadows.tidy(self._stores, self._org, moved.ended)
        return moved.channel

    async def trials(self, agent: str, version: str, *, app: App | str | None) -> Sequence[VersionTrial]:
        """The org's trials of a version as it is now, newest first. Those that tried another model are left out."""
        found = await self._promotable(agent, version, app)
        return await evidence.trials_of(self._stores, self._org, name_of(app), found)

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
        """Take back the channel's last promotion that still stands. Once the first is taken back it has no version.

        Like a promotion, it ends the share and the shadow that the channel has, or that another has of it.
        """
        place = self._place(app, agent, channel)
        return await self._tidied(await channels.rollback(self._db, place, _expected(expect, move), check_name(by)))

    async def share(
        self, agent: str, percent: float, *, app: App | str | None, channel: str, expect: str, move: int | None = None
    ) -> Channel:
        """Give a channel that percentage of the new Missions which name no channel. 0 ends its share.

        A conversation stays on its side, and a larger share keeps those that a smaller one had. The share ends when
        this channel or `stable` moves.
        """
        place, percent = self._place(app, agent, channel), traffic.check_percent(percent)
        if channel == STABLE:
            raise InvalidInput(f"`{STABLE}` gets the Missions that no share takes: give the share to another channel")
        return await channels.share(self._db, place, percent, _expected(expect, move))

    async def shadow(
        self,
        agent: str,
        percent: float,
        *,
        app: App | str | None,
        channel: str,
        expect: str,
        of: str = STABLE,
        max_cost: float | None = None,
        max_tokens: int | None = None,
        move: int | None = None,
    ) -> Channel:
        """Have a channel try that percentage of the Missions of the channel `of`, each when it has ended. 0 ends it.

        The results are those of the trial `Channel.shadow.trial`. The shadow ends when either channel moves.

        Args:
            max_cost: The budget of all that it tries. Call this again to raise it.
            max_tokens: The same in tokens. With no budget, it may use 5 million.
        """
        place, percent = self._place(app, agent, channel), traffic.check_percent(percent)
        budget = checked(TrialOrder, {"max_cost": max_cost, "max_tokens": max_tokens}).budget
        if check_id(of, "channel") == channel:
            raise InvalidInput(f"the channel {channel} cannot shadow itself: name the channel that has the new version")
        await check_channel(self._db, place.app, self._org, of)
        return await shadows.set_shadow(self._stores, place, percent, of, budget, _expected(expect, move))

    async def channels(self, *, app: App | str | None) -> Sequence[Channel]:
        """The org's channels, and those of the default org, which it follows where it has no version of its own."""
        found = await channels.latest(self._db, name_of(app), [self._org, DEFAULT_ORG])
        private = {"by": None, "shadow": None}
        return [each if each.org == self._org else each.model_copy(update=private) for each in found]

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
