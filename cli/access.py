"""Keys and grants at the command line."""

import re
from datetime import UTC, datetime
from typing import Any

from ..client import Client
from ..domain.service import Grant, Key
from .console import columns, note, out, out_json, sender, text
from .inputs import app_spec, load_app
from .pruning import parse_age


async def create_key(org: str, scopes: list[str] | None, name: str | None, lasts: str | None, as_json: bool) -> None:
    given: dict[str, Any] = {"scopes": re.findall(r"[^\s,]+", " ".join(scopes).lower())} if scopes else {}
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
    return (
        f"valid until {key.expires_at.astimezone():%Y-%m-%d %H:%M}" if key.expires_at > datetime.now(UTC) else "expired"
    )


async def list_keys(org: str, as_json: bool) -> None:
    async with await Client.connect(org=org) as client:
        keys = await client.keys.list()
    rows = [[k.id, k.name, ",".join(k.scopes), f"{k.created_at.astimezone():%Y-%m-%d}", _state(k)] for k in keys]
    table(keys if as_json else None, "ID NAME SCOPES MADE STATE", rows, f"Org {org} has no keys.")


async def revoke_key(org: str, id: str, as_json: bool) -> None:
    async with await Client.connect(org=org) as client:
        key = await client.keys.revoke(id.strip())
    return out_json(key) if as_json else out(f"{key.id} is revoked.")


def _what(grant: Grant) -> str:
    return f"the {grant.kind} {grant.name}"


async def give_grant(
    org: str, to: str, spec: str | None, agent: str | None, tool: str | None, by: str | None, as_json: bool
) -> None:
    app = load_app(app_spec(spec))
    async with await Client.connect(org=org) as client:
        grant = await client.grants.give(to, app=app, agent=agent, tool=tool, by=sender(by))
    return out_json(grant) if as_json else out(f"Org {to} may call {_what(grant)} of org {org}.")


async def list_grants(org: str, as_json: bool) -> None:
    async with await Client.connect(org=org) as client:
        grants = await client.grants.list()
    rows = [[each.org, each.to, each.app or "-", _what(each), f"{each.time.astimezone():%Y-%m-%d}"] for each in grants]
    table(grants if as_json else None, "FROM TO APP WHAT SINCE", rows, f"Org {org} has given and received no grants.")


async def revoke_grant(org: str, to: str, spec: str | None, agent: str | None, tool: str | None) -> None:
    spec = app_spec(spec)
    app = spec if spec and ":" not in spec else load_app(spec)
    async with await Client.connect(org=org) as client:
        await client.grants.revoke(to, app=app, agent=agent, tool=tool)
    out(f"Org {to} can no longer call {agent or tool}.")


def table(data: object, heads: str, rows: list[list[str]], nothing: str) -> None:
    if data is not None:
        out_json(data)
    elif rows:
        cells = ([text(" ".join(cell.split())) for cell in row] for row in rows)
        out(*columns([[text(head, "dim") for head in heads.split()], *cells]))
    else:
        note(nothing)
