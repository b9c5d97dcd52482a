"""What an App with 1,000 tools and 200 agents costs, as a ratio to one with ten tools in the same run.

    python benchmarks/large_app.py [--missions N]

Both run in one worker's process on an embedded stack in a temporary home, in turn. The model is scripted.
It exits with 1 if a first prompt is over its target.
"""

import argparse
import asyncio
import json
import statistics
import sys
import time
from itertools import islice, product

from rig import rig

from perdure import Agent, App, Limits, Tool, Worker, tool
from perdure.testing import Call

MOST = 1.5
TURNS = 20
REQUEST = "Find the late orders of our retail customers, and tell me what each one is worth"

VERBS = ["find", "list", "count", "export", "check", "compare", "rank", "trace", "audit", "summarise"]
THINGS = ["orders", "invoices", "parcels", "customers", "refunds", "tickets", "suppliers", "quotes", "rates", "stock"]
UNITS = ["retail", "wholesale", "online", "export", "repair", "rental", "outlet", "partner", "trade", "public"]


def made_up(unit: str, verb: str, thing: str) -> Tool[..., str]:
    def function(query: str, limit: int = 20, include_closed: bool = False) -> str:
        return f"{query}: three of them"

    function.__doc__ = f"{verb.title()} the {thing} of the {unit} business that match a query, the newest first."
    return tool(effect="read", name=f"{verb}_{unit}_{thing}")(function)


def app_with(tools: int, agents: int) -> App:
    roles = islice(product(("junior", "senior"), UNITS, THINGS), agents)
    return App(
        f"with-{tools}",
        tools=[made_up(*words) for words in islice(product(UNITS, VERBS, THINGS), tools)],
        agents=[
            Agent(
                f"{grade}-{unit}-{thing}",
                description=f"The {grade} desk for questions about the {thing} of the {unit} business.",
                instructions=f"You look after {thing} in the {unit} business. Give figures and their source.",
            )
            for grade, unit, thing in roles
        ],
        limits=Limits(max_turns=TURNS),
    )


small, large = app_with(10, 0), app_with(1000, 200)


async def main(missions: int) -> int:
    async with rig("large_app:small") as bench:
        bench.kill_worker()
        turns = [Call("find_retail_orders", query=f"late {number}") for number in range(TURNS - 1)]
        bench.model.on("task", *turns, "Three are late.")
        bench.model.on("select", {"agent": "senior-retail-orders", "confidence": 0.9})
        sizes: dict[App, dict[str, int]] = {}
        times: dict[App, list[float]] = {small: [], large: []}
        async with Worker(small), Worker(large):
            for app in [small, large] * (missions + 1):
                bench.model.requests.clear()
                began = time.perf_counter()
                mission = await (await bench.client.start(REQUEST, app=app)).result()
                times[app].append((time.perf_counter() - began) / TURNS * 1000)
                assert mission.status == "completed", mission.error
                assert "find_retail_orders" in bench.model.received("task")[0].tools
                assert mission.tasks[0].agent == ("senior-retail-orders" if app is large else None)
                sizes[app] = {each.operation: len(json.dumps(each.body)) for each in reversed(bench.model.requests)}
    ratios = {operation: sizes[large][operation] / size for operation, size in sizes[small].items()}
    for operation, ratio in ratios.items():
        print(
            f"First {operation} request: {sizes[large][operation]:,} bytes to {sizes[small][operation]:,}, {ratio:.2f}x"
        )
    print(f"The large App's one select request: {sizes[large]['select']:,} bytes")
    # The first of each warms the worker up.
    slow, fast = (statistics.median(times[app][1:]) for app in (large, small))
    print(f"A turn, with its share of the Mission's start: {slow:.0f} ms to {fast:.0f}, {slow / fast:.2f}x")
    return int(max(ratios.values()) > MOST)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--missions", type=int, default=7, help="Missions of each App")
    sys.exit(asyncio.run(main(parser.parse_args().missions)))
