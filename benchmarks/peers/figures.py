"""What the comparisons share: their options, rounds in a rotating order, the tables and the chart."""

import argparse
import asyncio
import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from rig import print_cpu

from .contestants import HERE, PEERS_PYTHON, Contestant

Work = Callable[[Contestant], Awaitable[dict[str, float]]]
"""Has one runtime do something once, and gives a figure for each row."""


@dataclass(frozen=True)
class Target:
    what: str
    measured: str
    wanted: str
    met: bool


@dataclass
class Figures:
    runtimes: Sequence[str]
    more_is_better: Collection[str] = ()
    rows: dict[str, dict[str, list[float]]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))
    """For each row and runtime, what every round measured."""

    async def measure(self, work: Work, runtimes: list[Contestant], rounds: int) -> None:
        for number in range(rounds if runtimes else 0):
            first = number % len(runtimes)
            for runtime in runtimes[first:] + runtimes[:first]:
                # What the one before has left for the servers to finish is not this one's cost.
                await asyncio.sleep(0.3)
                before, process = runtime.cpu(), runtime.process
                for row, figure in (await work(runtime)).items():
                    self.rows[row][runtime.name].append(figure)
                    print(f"{row}, {runtime.name}: {figure:.3g}", file=sys.stderr)
                if runtime.process is process:
                    print_cpu(before, runtime.cpu())

    def report(self, targets: Sequence[Target]) -> bool:
        """Print both tables. True if every target is met."""
        print("The model is scripted. Each cell is a median and its range, and the best of a row is in bold.\n")
        print(f"| Work | {' | '.join(self.runtimes)} |\n{'|---' * (len(self.runtimes) + 1)}|")
        for row, each in self.rows.items():
            best = (max if row in self.more_is_better else min)(map(median, each.values()))
            print(f"| {row} | {' | '.join(_cell(each.get(name), best) for name in self.runtimes)} |")
        print("\n| Figure | Measured | Target | Met |\n|---|---|---|---|")
        for target in targets:
            print(f"| {target.what} | {target.measured} | {target.wanted} | {'yes' if target.met else 'NO'} |")
        return all(target.met for target in targets)

    def draw(self, picture: Path, rows: Sequence[str]) -> None:
        panels = [
            {
                "title": row,
                "more_is_better": row in self.more_is_better,
                "runs": {name: runs for name in self.runtimes if (runs := self.rows[row].get(name))},
            }
            for row in rows
        ]
        subprocess.run([PEERS_PYTHON, HERE / "chart.py", picture], input=json.dumps(panels), text=True, check=True)
        print(f"\nThe chart is in {picture}")


def read_options(about: str | None, works: Sequence[str], runtimes: Sequence[str], chart: str) -> argparse.Namespace:
    """`works` of the result are those that were chosen, in their usual order."""
    parser = argparse.ArgumentParser(description=about, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("works", nargs="*", metavar="WORK", help=f"any of {', '.join(works)} (default: all)")
    parser.add_argument("--rounds", type=int, choices=range(1, 51), metavar="N", help="rounds of each work")
    parser.add_argument("--only", action="append", choices=runtimes, help="a runtime to run (default: all)")
    parser.add_argument("--chart", type=Path, default=HERE.parents[1] / "build" / chart, help="where to draw")
    options = parser.parse_args()
    if unknown := set(options.works) - set(works):
        parser.error(f"there is no work {min(unknown)!r}: choose from {', '.join(works)}")
    if not PEERS_PYTHON.exists():
        parser.error("the peers are not installed: run `make bench`")
    options.works = [name for name in works if name in (options.works or works)]
    return options


def _cell(values: list[float] | None, best: float) -> str:
    if not values:
        return ""
    middle = f"**{best:.3g}**" if median(values) == best else f"{median(values):.3g}"
    return middle + (f" ({min(values):.3g}-{max(values):.3g})" if min(values) != max(values) else "")
