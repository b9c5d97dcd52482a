"""One agent that reads 4 KB a turn in a window of 32,768 tokens: what it stores, and what its worker holds.

    python benchmarks/long_run.py [--turns N]

It runs a `perdure worker` process on an embedded stack in a temporary home. The model is scripted.
It exits with 1 if a target is missed.
"""

import argparse
import asyncio
import json
import random
import string
import sys
import time
from dataclasses import dataclass, field

import psutil
from rig import Rig, history_sizes, rig, table_bytes

from perdure import App, Limits, tool
from perdure.domain.agents.toolset import FIRST_TURN_WITH_PLANNING
from perdure.testing import Call, Failure, ModelRequest

WINDOW = 32_768
RESULT_BYTES = 4096
SHORT_TURNS = 200
MOST_STORED = 3_000_000
MOST_HISTORY = 4096
MOST_GROWTH = 1.05


@tool(effect="read")
def read_page(number: int) -> str:
    """Read a page."""
    # Random letters, so that no store gains by compressing them.
    return "".join(random.Random(number).choices(string.ascii_letters + " " * 10, k=RESULT_BYTES))


app = App("long-run", tools=[read_page], limits=Limits(max_turns=100_000))


@dataclass
class Reader:
    """The scripted agent. It checks each request against the one before."""

    bench: Rig
    turns: int
    previous: list[str] = field(default_factory=list[str])
    breaks: set[int] = field(default_factory=set[int])
    """The turns whose request did not begin with the whole of the one before."""
    largest: int = 0
    memory: dict[int, int] = field(default_factory=dict[int, int])

    def __call__(self, request: ModelRequest) -> Call | Failure | str:
        self.bench.model.requests.clear()
        sent = [json.dumps(part) for part in (request.body["tools"], *request.messages)]
        if sent[: len(self.previous)] != self.previous:
            self.breaks.add(request.turn)
        self.previous, self.largest = sent, max(self.largest, sum(map(len, sent)) // 4)
        if self.largest + request.body["max_tokens"] > WINDOW:
            return Failure(400, "the scripted model was sent more than its window")
        assert self.bench.worker
        self.memory[request.turn] = psutil.Process(self.bench.worker.pid).memory_info().rss
        return Call("read_page", number=request.turn) if request.turn <= self.turns else "Done"


@dataclass(frozen=True)
class Run:
    reader: Reader
    seconds: float
    compactions: set[int]
    histories: list[int]
    postgres: int
    blobs: int


async def stored(bench: Rig) -> tuple[int, int]:
    """The bytes of Perdure's tables on disk, with indexes and dead rows, and of its blobs."""
    blobs = sum(path.stat().st_size for path in (bench.folder / "home/blobs").rglob("*") if path.is_file())
    return await table_bytes(bench.database_url), blobs


async def run(bench: Rig, id: str, turns: int) -> Run:
    reader = Reader(bench, turns)
    bench.model.on("task", reader).on("compact", "Scripted notes on the pages so far. " * 50)
    before, began = await stored(bench), time.monotonic()
    handle = await bench.client.start("Read every page", app=app, id=id)
    if (mission := await handle.result()).status != "completed":
        raise RuntimeError(f"the Mission ended as {mission.status}: {mission.error}")
    seconds, after = time.monotonic() - began, await stored(bench)
    events = [event async for event in handle.events(follow=False) if event.type == "context.compacted"]
    compactions = {int(str(event.data["turn"])) for event in events}
    histories = await history_sizes(bench.temporal_address, id)
    return Run(reader, seconds, compactions, histories, after[0] - before[0], after[1] - before[1])


def report(short: Run, long: Run) -> bool:
    turns, memory = long.reader.turns, long.reader.memory
    early, late = memory[turns // 4], memory[turns]
    total, history = short.postgres + short.blobs + sum(short.histories), sum(long.histories) / turns
    # The tools change once, when the agent is given `request_plan`.
    stray = long.reader.breaks - long.compactions - {FIRST_TURN_WITH_PLANNING}
    rows = [
        (
            f"Stored for {SHORT_TURNS} turns",
            f"{total / 1e6:.2f} MB: Postgres {short.postgres / 1e6:.2f}, blobs {short.blobs / 1e6:.2f}, "
            f"history {sum(short.histories) / 1e6:.2f}",
            f"{MOST_STORED / 1e6:g} MB",
            total <= MOST_STORED,
        ),
        (
            f"History for each of {turns:,} turns",
            f"{history:,.0f} bytes, in {len(long.histories)} runs of at most {max(long.histories) / 1e6:.2f} MB",
            f"{MOST_HISTORY:,} bytes",
            history <= MOST_HISTORY,
        ),
        (
            f"Worker's memory at turn {turns:,}, to that at turn {turns // 4:,}",
            f"{late / early:.3f}: {late / 1e6:.0f} MB, from {early / 1e6:.0f}",
            f"{MOST_GROWTH:g}",
            late / early <= MOST_GROWTH,
        ),
        (
            "Requests that do not begin with the one before, but for compactions and the offer of `request_plan`",
            f"{len(stray)}, with {len(long.compactions)} compactions",
            "0",
            not stray and bool(long.compactions),
        ),
    ]
    print("The model is scripted.\n\n| Figure | Measured | Target | Met |\n|---|---|---|---|")
    for name, measured, target, met in rows:
        print(f"| {name} | {measured} | {target} | {'yes' if met else 'NO'} |")
    print(f"\nThe largest prompt had {long.reader.largest:,} tokens. A turn took {long.seconds / turns * 1000:.0f} ms.")
    return all(met for *_, met in rows)


async def main(turns: int) -> bool:
    async with rig("long_run:app", LLM_CONTEXT_WINDOW=str(WINDOW)) as bench:
        return report(await run(bench, "short-run", SHORT_TURNS), await run(bench, "long-run", turns))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--turns", type=int, default=2000, help="turns of the long run (default: 2000)")
    turns: int = parser.parse_args().turns
    if not 100 <= turns < 100_000:
        parser.error("--turns must be from 100 to 99999")
    sys.exit(0 if asyncio.run(main(turns)) else 1)
