"""Perdure beside its peers, on the same servers and a scripted model that answers at once.

    python benchmarks/compare.py [--rounds N] [--only RUNTIME] [WORK ...]

The peers' own environment must be in build/peers, as `make bench` leaves it. In each round every runtime does the
work once, and the order rotates. It exits with 1 if a target is missed. `--only` checks no target.
"""

import asyncio
import sys
from statistics import median

from peers.contestants import DBOS, LANGGRAPH, OURS, PLAIN, QUICK, TEMPORAL, TUNED, Contestant, contestants, new_id
from peers.figures import Figures, Target, Work, read_options
from peers.work import CHAINS
from rig import wait_for

ONE = "One agent, 20 turns: ms a turn"
SHORT = "One agent, 1 turn: ms in all"
MANY = "50 agents of 20 turns: turns a second"
LONG = "200 turns of 4 KB: ms a turn"
STORED = "200 turns of 4 KB: MB stored"
DAG = "Four chains: time / critical path"
REPEATED = "Effects repeated by a kill in a tool"

RUNTIMES = [QUICK, PLAIN, TEMPORAL, DBOS, LANGGRAPH, TUNED]


async def one(runtime: Contestant) -> dict[str, float]:
    return {ONE: await runtime.time("agent", "[look_up x20]", [new_id()], 20) / 20 * 1000}


async def short(runtime: Contestant) -> dict[str, float]:
    return {SHORT: await runtime.time("agent", "[look_up x1]", [new_id()], 1) * 1000}


async def many(runtime: Contestant) -> dict[str, float]:
    return {MANY: 50 * 20 / await runtime.time("agent", "[look_up x20]", [new_id() for _ in range(50)], 20)}


async def long(runtime: Contestant) -> dict[str, float]:
    id, before = new_id(), await runtime.tables()
    seconds = await runtime.time("agent", "[read_page x200]", [id], 200)
    return {LONG: seconds / 200 * 1000, STORED: (await runtime.tables() - before + await runtime.histories(id)) / 1e6}


async def chains(runtime: Contestant) -> dict[str, float]:
    return {DAG: await runtime.time("chains", "Follow the chains", [new_id()]) / max(map(sum, CHAINS))}


async def kill(runtime: Contestant) -> dict[str, float]:
    ids = [new_id()]
    runtime.receipts.write_text("")
    runtime.send("agent", "[pay x1]", ids)
    async with asyncio.timeout(60):
        await wait_for(runtime.receipts.read_text)
    await runtime.kill()
    await runtime.start()
    await runtime.time("resume", "[pay x1]", ids)
    return {REPEATED: len(runtime.receipts.read_text().split()) - 1}


# Each with its number of rounds. The kill comes last, as a new process would have to warm up again.
WORKS: dict[str, tuple[Work, int]] = {
    "one": (one, 15),
    "short": (short, 9),
    "chains": (chains, 3),
    "many": (many, 3),
    "long": (long, 3),
    "kill": (kill, 1),
}


async def measure(works: list[str], only: list[str], rounds: int | None) -> Figures:
    names = [name for name in RUNTIMES if name in only]
    figures = Figures(names, more_is_better=[MANY])
    async with contestants(names) as runtimes:
        for runtime in runtimes * 2:
            await one(runtime)
        for name in works:
            work, usual = WORKS[name]
            await figures.measure(work, runtimes, rounds or usual)
    return figures


def targets(figures: Figures) -> list[Target]:
    def at_most(what: str, value: float, target: float) -> Target:
        return Target(what, f"{value:.2f}", f"at most {target:g}", value <= target)

    found: list[Target] = []
    medians = {row: {name: median(values) for name, values in each.items()} for row, each in figures.rows.items()}
    if list(figures.runtimes) != RUNTIMES:
        return found
    if of := medians.get(ONE):
        found.append(at_most("One agent with a quick tool, to the Temporal peer", of[QUICK] / of[TEMPORAL], 0.7))
        found.append(at_most("One agent, to the Temporal peer", of[PLAIN] / of[TEMPORAL], 0.9))
    if of := medians.get(MANY):
        what, ratio = "50 agents with a quick tool, to the Temporal peer", of[QUICK] / of[TEMPORAL]
        found.append(Target(what, f"{ratio:.2f}", "at least 1.5", ratio >= 1.5))
    if of := medians.get(LONG):
        best = min(value for name, value in of.items() if name not in OURS)
        found.append(at_most("200 turns with a quick tool, to the fastest peer", of[QUICK] / best, 1))
        found.append(at_most("200 turns, to the fastest peer", of[PLAIN] / best, 1))
    for row, target in ((STORED, 3), (DAG, 1.2), (REPEATED, 0)):
        if of := medians.get(row):
            found.append(at_most(row, max(of[QUICK], of[PLAIN]), target))
    return found


if __name__ == "__main__":
    options = read_options(__doc__, list(WORKS), RUNTIMES, "peers.svg")
    measured = asyncio.run(measure(options.works, options.only or RUNTIMES, options.rounds))
    met = measured.report(targets(measured))
    if not options.only:
        measured.draw(options.chart, list(measured.rows))
    sys.exit(0 if met else 1)
