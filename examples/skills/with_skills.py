"""An agent reads the refund rules only when a request calls for them."""

import asyncio
from pathlib import Path

import perdure


@perdure.tool(effect="read")
def days_late(order: str) -> int:
    """How many days late an order arrived."""
    return {"A-1": 9}.get(order, 0)


app = perdure.App(tools=[days_late], skills=[Path(__file__).parent / "skills"])

if __name__ == "__main__":
    print(asyncio.run(perdure.run("What do we owe on order A-1?", app=app)).answer)
