"""What recall costs among 100,000 records, as a ratio to 10,000 in the same run, and what it misses.

    python benchmarks/recall.py [--records N]

Each size has a Postgres of its own. The text is made up: 8 to 30 words a record, drawn by Zipf's law from 50,000.
It exits with 1 if a ratio is over its target.
"""

import argparse
import asyncio
import itertools
import math
import random
import statistics
import sys
import time
from collections import Counter
from contextlib import AsyncExitStack
from unittest.mock import patch

import asyncpg
from rig import Rig, rig

from perdure.domain.memory import similarity

MOST = 3.0
QUERIES, PLANTED = 200, 200
WORDS = [f"w{rank}" for rank in range(1, 50_001)]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))

rng = random.Random(7)


def drawn(count: int) -> list[str]:
    return rng.choices(WORDS, cum_weights=ZIPF, k=count)


KINDS = {
    "One of the 10 commonest words": lambda texts: rng.sample(WORDS[:10], 1),
    "Three of the 100 commonest words": lambda texts: rng.sample(WORDS[:100], 3),
    "Three words by Zipf's law": lambda texts: drawn(3),
    "Four words of a record": lambda texts: rng.sample(rng.choice(texts), 4),
    "Four words of a record, and two others": lambda texts: rng.sample(rng.choice(texts), 4) + drawn(2),
    "A brief's 40 words": lambda texts: drawn(40),
}


class Store:
    def __init__(self, bench: Rig, size: int) -> None:
        self.bench, self.memory = bench, bench.client.memory
        self.texts = [drawn(rng.randint(8, 30)) for _ in range(size - PLANTED)]
        self.texts += [[*text, "again"] for text in rng.sample(self.texts, PLANTED)]
        self.sets = [{*text} for text in self.texts]
        counts = Counter(word for words in self.sets for word in words)
        self.rarity = {word: math.log(1 + (size - n + 0.5) / (n + 0.5)) for word, n in counts.items()}

    async def fill(self) -> None:
        began = time.perf_counter()
        await self.memory.import_records({"text": " ".join(text)} for text in self.texts)
        print(f"Imported {len(self.texts):,} records in {time.perf_counter() - began:.0f} s")
        # What autovacuum would do within minutes, and otherwise in the middle of the measurement.
        connection = await asyncpg.connect(self.bench.database_url)
        await connection.execute("VACUUM ANALYZE")
        size = await connection.fetchval(
            "SELECT pg_total_relation_size('perdure.memories') + pg_total_relation_size('perdure.memory_keys')"
        )
        print(f"They take {size / 1e6:.0f} MB")
        await connection.close()

    async def seconds(self, query: list[str]) -> float:
        began = time.perf_counter()
        await self.memory.search(" ".join(query))
        return time.perf_counter() - began

    async def finds_the_best(self, query: list[str]) -> bool:
        """Whether the ten results have one that matches as well as the best that reading every record finds."""
        wanted = {*query}

        def match(words: set[str]) -> float:
            return sum(self.rarity[word] for word in wanted & words)

        found = await self.memory.search(" ".join(query))
        return max((match({*each.text.split()}) for each in found), default=0) >= max(map(match, self.sets)) - 1e-9

    async def duplicates(self) -> None:
        with patch.object(similarity, "overlap", wraps=similarity.overlap) as overlap:
            began, groups = time.perf_counter(), await self.memory.duplicates()
        seconds = time.perf_counter() - began
        planted = sum(each.text.endswith("again") for group in groups for each in group)
        print(
            f"Near-copies among {len(self.texts):,}: {planted} of {PLANTED} found in {seconds:.1f} s"
            f", comparing {overlap.call_count:,} of {math.comb(len(self.texts), 2):,} pairs"
        )


async def main(records: int) -> int:
    async with AsyncExitStack() as exits:
        stores: list[Store] = []
        for size in (records // 10, records):
            bench = await exits.enter_async_context(rig("large_app:small"))
            bench.kill_worker()
            stores.append(store := Store(bench, size))
            await store.fill()
        ratios: list[float] = []
        for kind, make in KINDS.items():
            times = [[await store.seconds(make(store.texts)) for store in stores] for _ in range(QUERIES)]
            small, large = (statistics.median(column) * 1000 for column in zip(*times, strict=True))
            best = sum([await stores[1].finds_the_best(make(stores[1].texts)) for _ in range(100)])
            ratios.append(large / small)
            print(f"{kind}: {large:.1f} ms to {small:.1f}, {large / small:.2f}x. The best match is found in {best}%")
        for store in stores:
            await store.duplicates()
    return int(max(ratios) > MOST)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--records", type=int, default=100_000, help="records in the larger store")
    sys.exit(asyncio.run(main(parser.parse_args().records)))
