"""What a trial runs its cases on: checking it, naming its code, and pricing calls on its models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ...adapters.config.profiles import of_app
from ...adapters.config.settings import Settings
from ...adapters.postgres.releases import channels
from ...authoring.agents import tools_of_agent
from ...authoring.app import App, given_name, queue_of, tools_of_app
from ...authoring.models import DEFAULT_PROFILE, ModelProfile
from ...domain.base import DEFAULT_ORG, fingerprint
from ...domain.errors import InvalidInput, NotFound
from ...domain.llm.replies import Reply
from ...domain.missions.request import task_queue
from ...domain.releases.channels import STABLE
from ...domain.trials.budget import CallGroup
from ...domain.trials.order import TrialOrder, TrialSpec
from ...domain.trials.view import Candidate
from ..stores import Stores

_OTHER_MODEL = "candidate"


@dataclass(frozen=True)
class TrialCode:
    """The App on which a trial runs, and where its workers are."""

    app: App | str | None
    workspace: Path | None = None
    profiles: Mapping[str, ModelProfile] | None = None
    """Known only if the trial's starter hosts the App."""

    @classmethod
    def hosted(cls, app: App, workspace: Path | None, model: str | None, settings: Settings) -> Self:
        """A `model` that is no profile gets one. The others stay, so that a rubric's judge is not the candidate."""
        if model and model not in of_app(settings, app):
            app = replace(app, models={**app.models, _OTHER_MODEL: ModelProfile(model=model)})
        return cls(app, workspace, of_app(settings, app))

    @property
    def hash(self) -> str | None:
        """Of all that a model sees of a hosted App, and of its models' names."""
        if not (self.profiles and isinstance(app := self.app, App)):
            return None
        tools = [*tools_of_app(app), *(tool for agent in app.agents for tool in tools_of_agent(agent))]
        parts = [app.definition, *(agent.spec for agent in app.agents), *(tool.spec for tool in tools)]
        models = {name: profile.model for name, profile in self.profiles.items()}
        return fingerprint([models, *(part.model_dump(mode="json", exclude_defaults=True) for part in parts)])

    def task_queue(self, org: str, id: str) -> str:
        """A hosted App has one of its own, so that it gets no live Mission, and no deployed worker gets its trial's."""
        if code := self.hash:
            return task_queue(given_name(self.app), contents=f"trial {org}/{id} {code}")
        return queue_of(self.app, self.workspace)

    def profile_of(self, model: str | None) -> str | None:
        return _OTHER_MODEL if model and self.profiles and model not in self.profiles else model

    def priced(self, groups: Sequence[CallGroup], model: str | None) -> list[CallGroup]:
        """The same calls on the candidate's models. If those are out of sight, only unchanged ones have a price."""
        if not self.profiles:
            return [group.model_copy(update={"cost": None}) if model else group for group in groups]
        return [_priced(group, self.profiles, self.profile_of(model)) for group in groups]


def _priced(group: CallGroup, profiles: Mapping[str, ModelProfile], chosen: str | None) -> CallGroup:
    from ...adapters.llm.catalog import listing_of
    from ...adapters.llm.prices import Prices

    if not chosen or group.operation == "score":
        of_operation = (name for name, profile in profiles.items() if group.operation in profile.operations)
        is_named = group.profile != DEFAULT_PROFILE and group.profile in profiles
        chosen = group.profile if is_named else next(of_operation, DEFAULT_PROFILE)
    prices = Prices(profiles[chosen], listing_of(profiles[chosen]))
    # A price may depend on the size of one call.
    usual = Reply(
        input_tokens=group.input_tokens // group.calls,
        output_tokens=group.output_tokens // group.calls,
        cached_tokens=group.cached_tokens // group.calls,
    )
    cost = None if prices.missing else prices.cost(usual)
    return group.model_copy(update={"cost": cost and cost * group.calls})


async def spec_of(stores: Stores, org: str, code: TrialCode, order: TrialOrder) -> TrialSpec:
    """Raises for a slip that would otherwise fail every case."""
    app = given_name(code.app) or ""
    if order.channel not in (None, STABLE):
        known = sorted({STABLE, *(each.name for each in await channels.latest(stores.db, app, [org, DEFAULT_ORG]))})
        if order.channel not in known:
            raise NotFound(f"the App has no channel {order.channel!r}: choose from {', '.join(known[:20])}")
    if order.agents and isinstance(code.app, App):
        own = (f"{agent.name}@{agent.version}" for agent in code.app.agents if agent.version)
        published = (f"{agent}@{version}" for agent, version in await channels.published(stores.db, app))
        if missing := {*order.agents} - {*(known := sorted({*own, *published}))}:
            raise NotFound(f"the App has no {min(missing)}: choose from {', '.join(known[-20:]) or 'no versions'}")
    candidate = Candidate(
        app=given_name(code.app),
        code=code.hash,
        release=order.release and await _release(stores, org, order.release),
        channel=order.channel,
        agents=order.agents,
        model=order.model,
    )
    return TrialSpec(
        candidate=candidate,
        profile=code.profile_of(order.model),
        rubrics=order.rubrics,
        live_reads=order.live_reads,
        stand_ins=order.stand_ins,
    )


async def _release(stores: Stores, org: str, start: str) -> str:
    found = await channels.starting_with(stores.db, org, start) if set(start) <= set("0123456789abcdef") else []
    if len(found) > 1:
        raise InvalidInput(f"the hashes of several releases start with {start}: give more of it")
    if not found:
        raise NotFound(f"org {org!r} has no release {start!r}: `perdure releases list` shows their hashes")
    return found[0].hash
