"""The work and output of the `keys` and `grants` commands."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from ...client import Client
from ...domain.platform.access import Grant, Key
from ..inputs import app_or_name, app_spec, load_app, parse_age, parse_words
from ..output.console import Lines, note, out, out_json, sender, table
from ..output.render import minute


async def create_key(org: str, scopes: list[str] | None, name: str | None, lasts: str | None, as_json: bool) -> None:
    given: dict[str, Any] = {"scopes": [word.lower() for word in parse_words(scopes)]} if scopes else {}
    time = None if lasts is None else parse_age(lasts, "--lasts")
    async with await Client.connect(org=org) as client:
        key = await client.keys.create(name=name, lasts=time, **given)
    if as_json:
        return out_json(key)
    out(key.secret)
    return note(f"That is {key.id} of org {org}, with the scopes {', '.join(key.scopes)}. It cannot be shown again.")


def _state(key: Key) -> str:
    if key.revoked_at or not key.expires_at:
        return "revoked" if key.revoked_at else "valid"
    return f"valid until {minute(key.expires_at)}" if key.expires_at > datetime.now(UTC) else "expired"


def keys(found: Sequence[Key]) -> Lines:
    rows = [[k.id, k.name, ",".join(k.scopes), f"{k.created_at.astimezone():%Y-%m-%d}", _state(k)] for k in found]
    return table(("ID", "NAME", "SCOPES", "MADE", "STATE"), rows)


def _what(grant: Grant) -> str:
    return f"the {grant.kind} {grant.name}"


async def give_grant(
    org: str, to: str, spec: str | None, agent: str | None, tool: str | None, by: str | None, as_json: bool
) -> None:
    app = load_app(app_spec(spec))
    async with await Client.connect(org=org) as client:
        grant = await client.grants.give(to, app=app, agent=agent, tool=tool, by=sender(by))
    return out_json(grant) if as_json else out(f"Org {to} may call {_what(grant)} of org {org}.")


def grants(found: Sequence[Grant]) -> Lines:
    rows = [[each.org, each.to, each.app or "-", _what(each), f"{each.time.astimezone():%Y-%m-%d}"] for each in found]
    return table(("FROM", "TO", "APP", "WHAT", "SINCE"), rows)


async def revoke_grant(org: str, to: str, spec: str | None, agent: str | None, tool: str | None) -> None:
    app = app_or_name(app_spec(spec))
    async with await Client.connect(org=org) as client:
        await client.grants.revoke(to, app=app, agent=agent, tool=tool)
    out(f"Org {to} can no longer call {agent or tool}.")
