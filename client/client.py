"""`Client`: connecting, and starting, finding and listing an org's Missions."""

import copy
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import date, datetime, timedelta
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel
from temporalio.client import Client as TemporalClient

from ..adapters.config.settings import Settings
from ..adapters.local_files import StrPath, attach, find_workspace
from ..adapters.postgres import missions
from ..adapters.postgres.platform.inbox import InboxFilter
from ..adapters.postgres.usage import reports
from ..authoring.agents import schema_of
from ..authoring.app import App, given_name, queue_of
from ..domain.base import DEFAULT_ORG, check_id, expect
from ..domain.checks import checked
from ..domain.errors import InvalidInput, Refused
from ..domain.interactions.inbox import InboxPage
from ..domain.interactions.kinds import InteractionKind
from ..domain.missions.feedback import FeedbackFilter
from ..domain.missions.plan import Plan
from ..domain.missions.request import MissionKey, Request, make_request
from ..domain.missions.state import MissionStatus
from ..domain.missions.view import EffectStatus, Reason, Summary
from ..domain.platform.pruning import Pruned, check_wanted
from ..domain.releases.release import Limits
from ..domain.search.effects import EffectPage, EffectQuery
from ..domain.usage.report import UsageGroup, UsageQuery, UsageReport
from ..services.memory.experience import Experience
from ..services.memory.ideas import Ideas
from ..services.memory.records import Memory
from ..services.missions import inbox, listing
from ..services.missions.start import launch
from ..services.platform import pruning
from ..services.platform.grants import Grants
from ..services.platform.keys import Keys
from ..services.platform.webhooks import Webhooks
from ..services.releases.channels import Releases
from ..services.releases.plan_files import load_plan
from ..services.schedules.schedules import Schedules
from ..services.search import effects
from ..services.search.indexing import sought_by
from ..services.stores import Stores
from ..services.trials.datasets import Datasets
from .conversation import Conversation
from .handle import MissionHandle, new_id
from .trials import Trials


class Client:
    """One org's way to its Missions. Make one with `connect`, and share it."""

    _hosted = False

    def __init__(self, stores: Stores, org: str) -> None:
        self._stores = stores
        self.org = org

    @classmethod
    async def connect(
        cls, *, org: str = DEFAULT_ORG, temporal: TemporalClient | None = None, settings: Settings | None = None
    ) -> Self:
        """Connect to the configured stores, or start the embedded stack. `temporal` is the host's own client."""
        check_id(org, "org")
        return cls(await Stores.open(settings or Settings(), temporal), org)

    def for_org(self, org: str) -> Self:
        """A client for another org, on the same connections."""
        other = copy.copy(self)
        other.org = check_id(org, "org")
        return other

    @property
    def releases(self) -> Releases:
        """The org's agent versions and channels."""
        return Releases(self._stores, self.org)

    @property
    def schedules(self) -> Schedules:
        """The org's recurring Missions."""
        return Schedules(self._stores, self.org)

    @property
    def trials(self) -> Trials:
        """Runs of the org's past Missions on a candidate, which change nothing."""
        return Trials(self._stores, self.org)

    @property
    def datasets(self) -> Datasets:
        """The org's named sets of past Missions, for trials."""
        return Datasets(self._stores, self.org)

    @property
    def keys(self) -> Keys:
        """The org's keys to the HTTP service."""
        return Keys(self._stores.db, self.org)

    @property
    def webhooks(self) -> Webhooks:
        """The URLs to which the org's events are posted, and the log of those deliveries."""
        return Webhooks(self._stores, self.org)

    @property
    def grants(self) -> Grants:
        """The agents and tools that it lets other orgs use, and those that it may use of theirs."""
        return Grants(self._stores, self.org)

    @property
    def memory(self) -> Memory:
        """The records that the org's Missions recall."""
        return Memory(self._stores.db, self.org)

    @property
    def experience(self) -> Experience:
        """What the outcomes of the org's calls and attempts say."""
        return Experience(self._stores.db, self.org)

    @property
    def ideas(self) -> "Ideas[MissionHandle]":
        """The org's hypotheses."""

        async def start(request: Request, app: App | str | None, id: str | None) -> MissionHandle:
            key = self._key(id)
            request = request.model_copy(update={"hosted": self._hosted, "app": given_name(app)})
            created = await launch(self._stores, key, request, queue_of(app, None))
            return MissionHandle(self._stores, key, joined=not created)

        return Ideas(self._stores.db, self.org, start)

    def _key(self, id: str | None) -> MissionKey:
        return MissionKey(org=self.org, id=new_id() if id is None else check_id(id, "Mission id"))

    async def close(self) -> None:
        """Close the connections. Missions go on."""
        await self._stores.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def start(
        self,
        request: str,
        *,
        app: App | str | None = None,
        id: str | None = None,
        user: str | None = None,
        conversation: str | None = None,
        context: Mapping[str, Any] | None = None,
        plan: Plan | Mapping[str, Any] | StrPath | None = None,
        files: Sequence[StrPath] = (),
        workspace: StrPath | None = None,
        output: type[BaseModel] | None = None,
        limits: Limits | None = None,
        agents: Sequence[str] | None = None,
        channel: str | None = None,
        timezone: str | None = None,
    ) -> MissionHandle:
        """Start a Mission. It waits, without loss, until a worker serves its App.

        Args:
            request: What to do.
            app: The App, or its name.
            id: Starting a known id again with the same request joins it. Another request is `Refused`.
            user: For whom it runs. Tools get this as `ctx.user`.
            conversation: It sees the conversation's earlier turns. `Refused` while another is live there.
            context: JSON data that tools get as `ctx.context`. The model never sees it.
            plan: A plan, or the path of one in YAML or JSON. It skips routing and first planning.
            files: Files to put into its workspace.
            workspace: Only a worker with this workspace may serve it.
            output: The type of its answer, which `Mission.output` then holds.
            limits: The fields that are set replace the App's.
            agents: The only agents that it may use, by default all. `NAME@VERSION` also picks a version.
            channel: Where its agents' versions come from. By default `stable`.
            timezone: That of the date which its models are told, such as `Europe/Oslo`. By default the worker's.
        """
        key = self._key(id)
        folder = find_workspace(workspace)
        expect(limits or Limits(), Limits)
        if isinstance(plan, str | PathLike):
            plan = load_plan(Path(plan))
        async with AsyncExitStack() as holds:
            stored = make_request(
                request=request,
                app=given_name(app),
                user=user,
                conversation=conversation,
                context=context or {},
                plan=plan,
                files=await attach(self._stores.db, self.org, files, folder, holds),
                output=schema_of(output),
                limits=limits.model_dump(exclude_unset=True) if limits else {},
                hosted=self._hosted,
                agents=agents,
                channel=channel,
                timezone=timezone,
                known=[agent.name for agent in app.agents] if isinstance(app, App) else None,
            )
            created = await launch(self._stores, key, stored, queue_of(app, folder))
        return MissionHandle(self._stores, key, output or (app.output if isinstance(app, App) else None), not created)

    def handle(self, id: str, *, output: type[BaseModel] | None = None) -> MissionHandle:
        """The handle of an existing Mission. Its methods raise `NotFound` if the org has none with this id."""
        return MissionHandle(self._stores, MissionKey(org=self.org, id=check_id(id, "Mission id")), output)

    def conversation(
        self,
        id: str,
        *,
        app: App | str | None = None,
        user: str | None = None,
        context: Mapping[str, Any] | None = None,
        workspace: StrPath | None = None,
        agents: Sequence[str] | None = None,
        channel: str | None = None,
        timezone: str | None = None,
    ) -> Conversation:
        """A conversation, new or old. The arguments are those of the Missions that its `send` starts."""
        whose: dict[str, Any] = {"user": user, "context": context or {}, "agents": agents, "channel": channel}
        model = make_request(
            request="-", app=given_name(app), conversation=id, hosted=self._hosted, timezone=timezone, **whose
        )
        folder = find_workspace(workspace)
        return Conversation(self._stores, self.org, model, queue_of(app, folder), folder)

    async def list(
        self,
        *,
        search: str | None = None,
        status: MissionStatus | None = None,
        waiting_on: Reason | None = None,
        needs_attention: bool = False,
        with_shortfalls: bool = False,
        app: str | None = None,
        user: str | None = None,
        user_contains: str | None = None,
        conversation: str | None = None,
        schedule: str | None = None,
        feedback: FeedbackFilter | None = None,
        since: datetime | None = None,
        before: datetime | None = None,
        limit: int = 50,
    ) -> Sequence[Summary]:
        """The org's Missions, newest first. For the next page, give the last one's `created_at` as `before`.

        `search` keeps those with [all these words](search.md) in their request or answer, and `user_contains` those
        with this in their user's name, in any case.
        """
        sought = sought_by(self.org, "mission", search, user_contains)
        wanted = missions.MissionFilter(status=status, app=app, user=user, conversation=conversation, since=since)
        wanted = replace(wanted, schedule=schedule, before=before, needs_attention=needs_attention)
        wanted = replace(wanted, with_shortfalls=with_shortfalls, sought=sought, feedback=feedback)
        return await listing.newest(self._stores, self.org, wanted, waiting_on, limit)

    async def inbox(
        self,
        *,
        kind: InteractionKind | None = None,
        app: str | None = None,
        user_contains: str | None = None,
        mission: str | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> InboxPage:
        """The org's Interactions that nobody has answered, oldest first. With `limit=0` it only counts them."""
        wanted = InboxFilter(kind=kind, app=app, user_contains=user_contains, mission=mission)
        return await inbox.oldest(self._stores, self.org, wanted, limit, offset)

    async def effects(
        self,
        *,
        search: str | None = None,
        tool: str | None = None,
        status: EffectStatus | Literal["denied"] | None = None,
        app: str | None = None,
        user: str | None = None,
        user_contains: str | None = None,
        approved_by: str | None = None,
        since: datetime | None = None,
        before: datetime | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> EffectPage:
        """A page of [what the org's Missions did](search.md#effects) to the outside world, newest first."""
        only = {"search": search, "tool": tool, "status": status, "app": app, "user": user}
        more = {"user_contains": user_contains, "approved_by": approved_by, "since": since, "before": before}
        return await effects.page(self._stores.db, self.org, checked(EffectQuery, {**only, **more}), limit, cursor)

    def effects_csv(self, **filters: Any) -> AsyncIterator[str]:
        """All that match the filters of `effects`, as pieces of a CSV file that is safe to open in a spreadsheet."""
        return effects.csv(self._stores.db, self.org, checked(EffectQuery, filters))

    async def usage(
        self,
        by: UsageGroup | Sequence[UsageGroup] = "day",
        *,
        since: date | None = None,
        until: date | None = None,
        app: str | None = None,
        user: str | None = None,
        agent: str | None = None,
        model: str | None = None,
        release: str | None = None,
        trial: bool | None = None,
    ) -> UsageReport:
        """What the org's model calls have [used and cost](usage.md), also those of live and pruned Missions.

        Args:
            by: One or more of `day`, `app`, `user`, `agent`, `model`, `release` and `trial`.
            since: The first day, in UTC.
            until: The last day, in UTC.
            release: Its hash, or the start of that.
            trial: True for only the calls of trials, and False for none of them.
        """
        only = {"app": app, "user": user, "agent": agent, "model": model, "release": release, "trial": trial}
        query = checked(UsageQuery, {"by": [by] if isinstance(by, str) else by, "since": since, "until": until, **only})
        return await reports.report(self._stores.db, self.org, query)

    async def retry_all(
        self,
        *,
        status: Literal["failed", "cancelled"] = "failed",
        app: str | None = None,
        user: str | None = None,
        since: datetime | None = None,
        limit: int = 100,
    ) -> dict[str, MissionHandle | Refused]:
        """Retry the Missions that match and have not been retried. Gives each one's retry, or why not."""
        if status not in ("failed", "cancelled"):
            raise InvalidInput("only failed and cancelled Missions can be retried: choose one of those")
        wanted = missions.MissionFilter(status=status, app=app, user=user, since=since)
        retries: dict[str, MissionHandle | Refused] = {}
        for id in await listing.not_retried(self._stores, self.org, wanted, limit):
            try:
                retries[id] = await self.handle(id).retry()
            except Refused as error:
                retries[id] = error
        return retries

    async def prune(
        self,
        *,
        older_than: timedelta | None = None,
        user: str | None = None,
        unknown_effects: bool = False,
        confirm: bool = False,
    ) -> Pruned:
        """Delete the org's finished Missions with all that is stored for them. It only previews unless `confirm`.

        `older_than` counts from a Mission's end. To confirm, give it or `user`: `timedelta(0)` takes any age.
        With `user` it also deletes that user's memory and datasets' cases and, without `older_than`, their schedules.
        `unknown_effects` also takes Missions that hold the only record of a `once` call whose outcome is unknown.
        """
        wanted = check_wanted(older_than, user, confirm, unknown_effects)
        return await pruning.prune(self._stores, self.org, wanted, confirm)
