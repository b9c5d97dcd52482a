"""Who may use a deployment from outside: keys, the grants between orgs, and protocol bindings."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from .base import Frozen
from .errors import Forbidden, InvalidInput
from .plan import Plan
from .release import Limits
from .state import Status

Scope = Literal["read", "start", "approve", "admin"]
Kind = Literal["agent", "tool"]

KEY_PREFIX = "pdk_"
_BUDGETS = ("max_tokens", "max_cost", "max_model_calls", "max_seconds")


class Key(Frozen):
    """An API key, without its secret."""

    id: str
    org: str
    name: str = Field(description="Who is recorded as answering or steering with it, unless the request says.")
    scopes: tuple[Scope, ...]
    created_at: datetime
    expires_at: datetime | None = None
    revoked_at: datetime | None = None

    def allows(self, scope: Scope) -> bool:
        return scope in self.scopes or "admin" in self.scopes


class NewKey(Key):
    """A key as it is made. Its `secret` is stored only as a hash, and cannot be shown again."""

    secret: str = Field(repr=False)


class Grant(Frozen):
    """`org` lets `to` call one agent or tool of an App, as `org`."""

    org: str
    to: str
    app: str | None
    kind: Kind
    name: str
    by: str | None
    time: datetime


class Invocation(Frozen):
    """All that an org sees of a call that it made under a grant."""

    org: str = Field(description="The org that granted it, and in which it runs.")
    id: str
    status: Status
    needs_attention: bool = Field(description="It waits for a person of that org.")
    answer: str | None = None
    error: str | None = None


class Binding(Frozen):
    """An address at which a protocol serves one release."""

    name: str
    release: str
    by: str | None
    time: datetime


def check_remote_plan(plan: Plan) -> None:
    """Whoever can only reach the service must not get to run a program on a worker."""
    gates = [plan.review, *(task.review for task in plan.tasks)]
    if plan.leases or any(gate and gate.verify for gate in gates):
        raise Forbidden("a plan sent to the service cannot have `verify` commands or `leases`: put them in the App")


def check_remote_limits(given: dict[str, object], own: Limits) -> None:
    wanted = own.model_copy(update=given)
    for name in _BUDGETS:
        if (most := getattr(own, name)) is not None and (getattr(wanted, name) or float("inf")) > most:
            raise InvalidInput(f"the App's {name} is {most:g}, and a request to the service can only lower that")
