"""The request that starts a Mission, its checks, and the ids of workflows and task queues."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

from pydantic import ConfigDict, Field, JsonValue, ValidationError, field_validator

from ..agents.specs import TOOL_NAME
from ..base import (
    DEFAULT_ORG,
    Frozen,
    Id,
    JsonObject,
    Text,
    check_id,
    digest,
    faults_of,
    fingerprint,
    storable_json,
    to_json,
)
from ..checks import checked
from ..errors import InvalidInput
from ..memory.ideas import Job
from ..releases.release import Limits
from ..repositories.review import Leases, Review
from ..schemas import check_schema
from ..text import clip, storable
from ..trials.marker import Trial
from ..trials.scoring import Scoring
from .plan import InvalidPlan, Plan, parse_plan, plan_faults

MAX_TEXT = 16_000_000
MAX_CONTEXT = 2**20
MAX_NAME = 256
# Temporal accepts longer ones, and then cannot store them in Postgres or MySQL.
MAX_WORKFLOW_ID = 255
# This leaves room for the rest of an attempt's id.
_MAX_ORG_AND_MISSION = 230

STORED = "stored_request"
"""The one key of a workflow's input whose request is in Postgres. Its value is the request's identity."""

# A start that is sent again after a deploy means the same Mission, so the release is among these.
_INCIDENTAL = {"org", "hosted", "traceparent", "release"}


class MissionKey(Frozen):
    org: str
    id: str

    @property
    def workflow_id(self) -> str:
        return self.id if self.org == DEFAULT_ORG else f"{self.org}/{self.id}"

    def check_length(self) -> None:
        if len(self.org) + len(self.id) > _MAX_ORG_AND_MISSION:
            raise InvalidInput(
                f"the org and the Mission's id have over {_MAX_ORG_AND_MISSION} characters together: use a shorter id"
            )


def short_task_id(task: str) -> str:
    """What stands for a Task in a workflow id that would be too long. No real id holds a tilde."""
    return f"~{digest(task)[:16]}"


class AttemptKey(Frozen):
    mission: MissionKey
    task: str
    number: int

    @property
    def path(self) -> str:
        # Ids hold no slash, so with the org always present this cannot be another workflow's id.
        return f"{self.mission.org}/{self.mission.id}/{self.task}/{self.number}"

    @property
    def workflow_id(self) -> str:
        if len(self.path) <= MAX_WORKFLOW_ID:
            return self.path
        # The Mission's id stays whole, because a restore finds its attempts by it.
        return f"{self.mission.org}/{self.mission.id}/{short_task_id(self.task)}/{self.number}"

    def turn(self, number: int) -> str:
        """The key of the model call that makes one of its turns."""
        return f"task/{self.task}/{self.number}/{number}"


class Attachment(Frozen):
    """A file that came with the request. One without a hash was in the shared workspace already."""

    name: str
    sha256: str | None = None
    size: int = 0


class Origin(Frozen):
    """The Mission from which this one was made."""

    mission: str
    relation: Literal["retry", "fork", "follow_up"]
    task: str | None = None
    moved: bool = False
    """A retry that has the current release, and not its original's."""


class Target(Frozen):
    """The one agent or tool that a Mission was started to invoke. A tool is called with no model."""

    kind: Literal["agent", "tool"]
    name: str
    arguments: JsonObject = Field(default={})
    caller: str | None = None
    """The org that invokes it under a grant."""

    @field_validator("arguments", mode="before")
    @classmethod
    def _storable(cls, value: object) -> object:
        return _bounded(value)

    @staticmethod
    def check_tool(name: object) -> str:
        if not (isinstance(name, str) and TOOL_NAME.fullmatch(name)):
            raise InvalidInput(f"{clip(ascii(name), 60)} is not a tool's name: give one that the App publishes")
        return name

    def check(self, agents: Collection[str], published: Collection[str]) -> None:
        known, lacks = (agents, "has no agent") if self.kind == "agent" else (published, "does not publish the tool")
        if self.name not in known:
            remedy = f"choose from {clip(', '.join(known), 500)}" if known else f"add it to the App's {self._list}"
            raise InvalidInput(f"the App {lacks} {self.name!r}: {remedy}")

    @property
    def _list(self) -> str:
        return "`agents`" if self.kind == "agent" else "`publish`"


def _bounded(value: object) -> JsonValue:
    clean = storable_json(value)
    if len(to_json(clean)) > MAX_CONTEXT:
        raise ValueError("it is over 1 MiB: pass ids, and let the tools load the rest")
    return clean


class Order(Frozen):
    """What any caller may ask for. This is the `Mission` workflow's input."""

    model_config = ConfigDict(extra="forbid")

    request: Text = Field(description="What the Mission is to do.")
    org: Id | None = Field(default=None, description="Must agree with the workflow id's `ORG/` prefix.")
    user: Text | None = Field(default=None, max_length=MAX_NAME, description="For whom it runs.")
    conversation: Id | None = Field(default=None, description="Later Missions in it see the earlier turns.")
    context: JsonObject = Field(default={}, description="Reaches tools as `ctx.context`, never the model.")
    plan: Plan | None = Field(default=None, description="Skips routing and first planning.")
    output: JsonObject | None = Field(default=None, description="A JSON Schema that the answer must satisfy.")
    limits: JsonObject = Field(default={}, description="Fields of `Limits` that replace the App's.")
    agents: tuple[str, ...] | None = Field(
        default=None, max_length=10_000, description="The only agents that it may use. `NAME@VERSION` picks a version."
    )
    channel: Id | None = Field(default=None, description="Where its agents' versions come from. By default `stable`.")
    timezone: Text | None = Field(
        default=None, max_length=64, description="That of the date which models are told. By default the worker's."
    )
    traceparent: Text | None = Field(default=None, max_length=MAX_NAME, description="The W3C trace that it joins.")

    @field_validator("request")
    @classmethod
    def _says_something(cls, request: str) -> str:
        return check_text(request)

    @field_validator("agents")
    @classmethod
    def _agents(cls, agents: tuple[str, ...] | None) -> tuple[str, ...] | None:
        picked: dict[str, str] = {}
        for each in agents or ():
            name, at, version = each.partition("@")
            if picked.setdefault(check_id(name, "agent name"), at and check_id(version, "agent version")) != version:
                raise ValueError(f"{name!r} is given with two versions: keep one")
        return agents and tuple(sorted(set(agents)))

    @field_validator("traceparent", mode="before")
    @classmethod
    def _may_be_a_trace(cls, given: object) -> str | None:
        # W3C Trace Context has a receiver start a new trace, and never refuse the work.
        return given if isinstance(given, str) and len(given) <= MAX_NAME else None

    @field_validator("context", "output", mode="before")
    @classmethod
    def _storable(cls, value: object) -> object:
        return _bounded(value)

    @field_validator("plan", mode="before")
    @classmethod
    def _plan(cls, value: object) -> Plan | None:
        return None if value is None else parse_plan(value)

    @field_validator("limits")
    @classmethod
    def _limits(cls, limits: JsonObject) -> JsonObject:
        return Limits.model_validate(limits).model_dump(exclude_unset=True)


class Request(Order):
    """An order as it is stored, with the parts that only the SDK can vouch for."""

    app: str | None = None
    files: tuple[Attachment, ...] = ()
    origin: Origin | None = None
    guidance: Text | None = None
    target: Target | None = None
    release: str | None = None
    """The stored release that it gets, in place of the current one."""
    job: Job | Scoring | None = None
    schedule: str | None = None
    """The schedule that started it, or its original."""
    hosted: bool = False
    """Its starter hosts a worker. Another that shares the task queue must lend it no workspace or tools."""
    review: Review | None = None
    leases: Leases | None = None
    """These two come from its plan, and outlast that: a follow-up goal has them too."""
    trial: Trial | None = None
    """An older Perdure refuses a field that it does not know, so it can never run this as a real Mission."""

    @property
    def essence(self) -> JsonObject:
        return self.model_dump(mode="json", exclude=_INCIDENTAL)

    @property
    def identity(self) -> str:
        """Equal for two starts that mean the same Mission."""
        return fingerprint(self.model_dump(mode="json", exclude=_INCIDENTAL, exclude_defaults=True))


def make_request(*, known: Collection[str] | None = None, **fields: Any) -> Request:
    """Check what a caller gave. `known` are the App's agents, where the App is at hand."""
    request = checked(Request, fields)
    if request.agents is not None:
        allowed = dict.fromkeys(name.partition("@")[0] for name in request.agents)
        if known is not None and (unknown := [name for name in allowed if name not in known]):
            raise InvalidInput(f"the App has no agent {unknown[0]!r}: choose from {clip(', '.join(known), 500)}")
        known = allowed
    if request.plan and (faults := plan_faults(request.plan, agents=known)):
        raise InvalidPlan(faults)
    plan = request.plan
    return request.model_copy(update={"review": plan.review, "leases": plan.leases}) if plan else request


def invocation(target: Mapping[str, Any], text: str | None, **fields: Any) -> Request:
    """A Mission of one Task that is never planned anew. A tool's call is not attempted twice either."""
    is_tool = target["kind"] == "tool"
    limits = {"max_plan_versions": 1} | ({"max_attempts": 1} if is_tool else {})
    text = f"Call the tool {target['name']}" if is_tool else check_text(text)
    return make_request(request=text, target=target, limits=limits, **fields)


def key_of(workflow_id: str) -> MissionKey:
    org, slash, id = workflow_id.rpartition("/")
    key = MissionKey(org=check_id(org, "org") if slash else DEFAULT_ORG, id=check_id(id, "workflow id"))
    if key.workflow_id != workflow_id:
        raise InvalidInput(f"the default org takes no prefix: use the workflow id {id!r}")
    return key


def read_order(key: MissionKey, given: JsonValue, queue: str) -> Request:
    """The request in a workflow's input. Its App is the one that the task queue names."""
    try:
        order = Order.model_validate(given if isinstance(given, dict) else {"request": given})
    except ValidationError as error:
        raise InvalidInput(
            f'the input is not valid ({"; ".join(faults_of(error))}). The smallest is {{"request": "..."}}'
        ) from None
    if order.org and order.org != key.org:
        wanted = MissionKey(org=order.org, id=key.id).workflow_id
        raise InvalidInput(f"a Mission of org {order.org!r} needs that org in its workflow id: use {wanted!r}")
    if order.output:
        check_schema(order.output)
    app = re.match(r"perdure\.([^@+]+)", queue)
    return make_request(**dict(order), app=app and app[1])


def text_or_files(text: str, files: Sequence[str]) -> str:
    """The request of a chat message, which may consist of its attachments alone."""
    return check_text(text if text.strip() or not files else f"I have attached {', '.join(files)}.")


def check_text(text: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise InvalidInput("the text is empty: give some")
    if len(text) > MAX_TEXT:
        raise InvalidInput(f"the text is over {MAX_TEXT:,} characters: attach long material as a file")
    return storable(text)


def check_name(name: str | None) -> str | None:
    if name and len(name) > MAX_NAME:
        raise InvalidInput(f"a person's name takes at most {MAX_NAME} characters: use their id")
    return name and storable(name)


def retry_id(mission: str) -> str:
    """Derived from the original's, so that retrying a Mission twice gives one retry."""
    match = re.fullmatch(r"(.+)\.retry-(\d{1,6})", mission)
    base, number = (match[1], int(match[2]) + 1) if match else (mission, 1)
    return f"{base if len(base) <= 110 else base[:100] + digest(base)[:10]}.retry-{number}"


def mission_of_message(conversation: str, message: str) -> str:
    """The id of the Mission that a message starts, if it starts one."""
    return f"m-{digest(f'{conversation}/{message}')[:12]}"


def own_conversation(mission: str) -> str:
    """The conversation of a Mission that names none, so that a follow-up can still see its turns."""
    return f"chat-{digest(mission)[:12]}"


def task_queue(app: str | None, workspace: str = "", contents: str = "") -> str:
    """`perdure[.APP][@WORKSPACE][+CONTENTS]`, where the last two are hashes."""
    return (
        (f"perdure.{app}" if app else "perdure")
        + (f"@{digest(workspace)[:12]}" if workspace else "")
        + (f"+{digest(contents)[:12]}" if contents else "")
    )
