"""Webhooks and their deliveries at the command line."""

import re
from typing import Any

from ..client import Client
from ..domain.webhooks import Delivery
from .access import table
from .console import note, out, out_json


async def create(org: str, url: str, events: list[str] | None, as_json: bool) -> None:
    async with await Client.connect(org=org) as client:
        made = await client.webhooks.create(url.strip(), events=re.findall(r"[^\s,]+", " ".join(events or "*")))
    if as_json:
        return out_json(made)
    out(made.secret)
    return note(f"That is the secret of {made.id} of org {org}, for {', '.join(made.events)}. It is not shown again.")


async def list_webhooks(org: str, as_json: bool) -> None:
    async with await Client.connect(org=org) as client:
        found = await client.webhooks.list()
    rows = [[each.id, ",".join(each.events), each.url] for each in found]
    table(found if as_json else None, "ID EVENTS URL", rows, f"Org {org} has no webhooks.")


async def delete(org: str, id: str) -> None:
    async with await Client.connect(org=org) as client:
        await client.webhooks.delete(id)
    out(f"{id} is deleted.")


def _row(each: Delivery) -> list[str]:
    last = [str(part) for one in each.tries[-1:] for part in (one.status, one.error) if part]
    return [each.id, f"{each.mission}/{each.sequence}", each.type, each.status, str(len(each.tries)), " ".join(last)]


async def deliveries(org: str, as_json: bool, **wanted: Any) -> None:
    async with await Client.connect(org=org) as client:
        found = await client.webhooks.deliveries(**wanted)
    table(found if as_json else None, "ID EVENT TYPE STATUS TRIES LAST", [*map(_row, found)], "No delivery matches.")


async def redeliver(org: str, id: str, as_json: bool) -> None:
    async with await Client.connect(org=org) as client:
        delivery = await client.webhooks.redeliver(id)
    return out_json(delivery) if as_json else out(f"{id} is pending again. Any running worker sends it.")
