"""Perdure beside its peers, on a scripted model that has a real one's pace, while the caller reads the text.

    python benchmarks/paced.py [--rounds N] [--only RUNTIME] [WORK ...]

The model takes 0.5 s to its first token, and then streams 100 tokens at 50 a second. An agent makes 6 such calls and
5 tool calls, so it cannot take less than 15 s. The peers' own environment must be in build/peers, as `make bench`
leaves it. It exits with 1 if a target is missed in any round.
"""

import asyncio
import sys
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from statistics import median

from peers.contestants import DBOS, LANGGRAPH, PLAIN, ROUTED, TEMPORAL, Contestant, contestants, model_calls, new_id
from peers.figures import Figures, Target, Work, read_options

RUNTIMES = [PLAIN, ROUTED, LANGGRAPH, TEMPORAL, DBOS]
TOOL_CALLS = 5
REQUESTS = 3

FIRST = "One request: seconds to the first text"
GAP = "The same: seconds between pieces of text"


def whole(count: int) -> str:
    return f"{count:,} agents: seconds"


def first_text(count: int) -> str:
    return f"{count:,} agents: seconds to the first text"


def again(count: int) -> str:
    return f"{count:,} agents: model calls made again"


async def one(runtime: Contestant) -> dict[str, float]:
    """The median of a few requests, one after another."""
    heard = [(await runtime.do("stream", "[paced]", [new_id()]))["heard"][0] for _ in range(REQUESTS)]
    gaps = [later - earlier for moments in heard for earlier, later in pairwise(moments)]
    return {FIRST: median(moments[0] for moments in heard), GAP: median(gaps)}


async def agents(count: int, runtime: Contestant) -> dict[str, float]:
    calls = model_calls()
    done = await runtime.do("stream", f"[paced] [look_up x{TOOL_CALLS}]", [new_id() for _ in range(count)], TOOL_CALLS)
    routing_calls = count if runtime.name == PLAIN else 0
    return {
        whole(count): done["seconds"],
        first_text(count): median(moments[0] for moments in done["heard"]),
        again(count): model_calls() - calls - count * (TOOL_CALLS + 1) - routing_calls,
    }


# Each with the runtimes that do it, and its number of rounds.
WORKS: dict[str, tuple[Work, Sequence[str], int]] = {
    "one": (one, RUNTIMES, 3),
    "50": (partial(agents, 50), [PLAIN, LANGGRAPH, TEMPORAL, DBOS], 3),
    "200": (partial(agents, 200), [PLAIN, LANGGRAPH, TEMPORAL, DBOS], 3),
    "1000": (partial(agents, 1000), [PLAIN], 1),
}


async def measure(works: list[str], only: list[str], rounds: int | None) -> Figures:
    names = [name for name in RUNTIMES if name in only and any(name in WORKS[work][1] for work in works)]
    figures = Figures(names)
    async with contestants(names) as runtimes:
        for runtime in runtimes:
            await runtime.do("stream", "[look_up x2]", [new_id() for _ in range(5)], 2)
        for name in works:
            work, takers, usual = WORKS[name]
            await figures.measure(work, [each for each in runtimes if each.name in takers], rounds or usual)
    return figures


def targets(figures: Figures) -> list[Target]:
    found: list[Target] = []
    for row, ours, most in (
        (FIRST, PLAIN, 1.4),
        (FIRST, ROUTED, 1.2),
        (whole(50), PLAIN, 1.15),
        (first_text(50), PLAIN, 3),
        (whole(200), PLAIN, 1),
    ):
        if {ours, LANGGRAPH} <= (of := figures.rows.get(row, {})).keys():
            ratios = [mine / theirs for mine, theirs in zip(of[ours], of[LANGGRAPH], strict=True)]
            each = ", ".join(f"{ratio:.2f}" for ratio in ratios)
            found.append(Target(f"{row}, {ours} to LangGraph", each, f"at most {most:g}", max(ratios) <= most))
    for row in map(again, (50, 200, 1000)):
        if counts := figures.rows.get(row, {}).get(PLAIN):
            found.append(Target(row, ", ".join(f"{count:.0f}" for count in counts), "0", not any(counts)))
    return found


if __name__ == "__main__":
    options = read_options(__doc__, list(WORKS), RUNTIMES, "paced.svg")
    measured = asyncio.run(measure(options.works, options.only or RUNTIMES, options.rounds))
    met = measured.report(targets(measured))
    charted = [row for row in (FIRST, first_text(50), whole(50), whole(200)) if row in measured.rows]
    if charted and not options.only:
        measured.draw(options.chart, charted)
    sys.exit(0 if met else 1)
