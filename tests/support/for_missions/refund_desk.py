"""The App of examples/trial and its scripted clerk, for the tests of trials."""

import asyncio
import json
import sys
from pathlib import Path

from harness import worker

EXAMPLE = Path(__file__).parents[3] / "examples" / "trial"

sys.path.append(str(EXAMPLE))
from desk import ORDERS, PAYMENTS, app, look_up, refund, stricter  # noqa: E402
from try_a_prompt import clerk  # noqa: E402

sys.path.remove(str(EXAMPLE))
# Other tests write an App into a `desk.py` of their own.
del sys.modules["desk"]

__all__ = ["ORDERS", "app", "clerk", "look_up", "refund", "stricter"]


async def handled(client, *orders, app=app, **options):
    """Real Missions, each with its order as its id."""
    async with worker(app):
        handles = [await client.start(f"Where is my order {id}?", app=app, id=id, **options) for id in orders]
        ended = await asyncio.gather(*(handle.result() for handle in handles))
    assert [each.error for each in ended if each.status != "completed"] == []


def payments():
    return [json.loads(line)["order"] for line in PAYMENTS.read_text().splitlines()] if PAYMENTS.exists() else []
