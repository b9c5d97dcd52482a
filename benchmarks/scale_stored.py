"""`list` and `show` with many finished Missions stored, as a ratio to 1,000.

    python benchmarks/scale_stored.py [--missions N]

Two Missions are really run: one completes after a `once` call, and one fails after it. SQL then copies their rows, in
every table that has any, into two databases of one server. Temporal is given no copies. The failed Missions, and
those of one App and of one user, are all among the oldest 1,000, which is the hard case for a list of the newest.
Each request goes to the two databases in turn. The model is scripted. It exits with 1 if a target is missed.
"""

import argparse
import asyncio
import hashlib
import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import asyncpg
from rig import Rig, rig
from scale_meter import completed, table, verdict

from perdure import App, Client, Limits, Settings, tool
from perdure.testing import Call, Failure

FEW, PAGE, MOST = 1000, 50, 2
SDK_ROUNDS, CLI_ROUNDS = 40, 3
EPOCH = datetime(2020, 1, 1, tzinfo=UTC)

_TABLES = """
    SELECT table_name, array_agg(column_name::text ORDER BY ordinal_position) FROM information_schema.columns
    WHERE table_schema = 'perdure' AND table_name IN (SELECT tablename FROM pg_tables WHERE schemaname = 'perdure')
    GROUP BY 1 HAVING table_name = 'missions' OR bool_or(column_name = 'mission')"""

_COPIES = f"""
    CREATE TEMPORARY TABLE copies AS SELECT n, 'm-' || left(md5(n::text), 12) AS new_id,
        CASE WHEN n <= {FEW} AND n % 10 = 0 THEN 'failed' ELSE 'completed' END AS original,
        CASE WHEN n <= {FEW} AND n % 10 = 1 THEN 'retired' ELSE 'scale-stored' END AS new_app,
        CASE WHEN n <= {FEW} AND n % 10 = 2 THEN 'gone' ELSE 'user-' || n % 500 END AS new_user,
        '{EPOCH.isoformat()}'::timestamptz + n * interval '1 minute' AS began
    FROM generate_series(1, $1) n"""

# Each Mission has one effect, so its number can be the Mission's own.
_REPLACED = {
    "mission": "new_id",
    "missions.id": "new_id",
    "uid": "md5(new_id)",
    "lineage": "md5(new_id)",
    "conversation": "'chat-' || (n - 1) / 5",
    "conversation_turns.key": "new_id || key",
    "conversation_turns.position": "n * 10 + position",
    "user_id": "new_user",
    "missions.app": "new_app",
    "created_at": "began",
    "ended_at": "began + interval '1 minute'",
    "effects.id": "n + 2",
    "claims.effect": "n + 2",
    "tool_calls.effect": "n + 2",
}


@tool(effect="once")
def refund(order: str) -> str:
    """Refund an order."""
    return f"Refunded {order}"


app = App("scale-stored", tools=[refund], limits=Limits(max_attempts=1, max_plan_versions=1))


@dataclass
class Store:
    size: int
    url: str
    client: Client
    chance: random.Random

    def any_id(self) -> str:
        return f"m-{hashlib.md5(str(self.chance.randint(1, self.size)).encode()).hexdigest()[:12]}"

    async def show(self) -> int:
        return len((await self.client.handle(self.any_id()).status()).tasks)

    async def list(self, **wanted: object) -> int:
        return len(await self.client.list(**wanted))

    async def command(self, *words: str) -> int:
        env = os.environ | {"PERDURE_DATABASE_URL": self.url}
        command = [sys.executable, "-m", "perdure.cli", *words, "--json"]
        found = json.loads(subprocess.run(command, env=env, capture_output=True, check=True).stdout)
        return len(found if isinstance(found, list) else found["tasks"])


# Each request, with how many Missions or Tasks it must find.
REQUESTS: dict[str, tuple[Callable[[Store], Awaitable[int]], int]] = {
    "list": (lambda store: store.list(), PAGE),
    "list, a page halfway down": (lambda store: store.list(before=EPOCH + timedelta(minutes=store.size // 2)), PAGE),
    "list, completed": (lambda store: store.list(status="completed"), PAGE),
    "list, failed": (lambda store: store.list(status="failed"), PAGE),
    "list, the usual App": (lambda store: store.list(app=app.name), PAGE),
    "list, a retired App": (lambda store: store.list(app="retired"), PAGE),
    "list, one user": (lambda store: store.list(user="gone"), PAGE),
    "list, the usual App's failed": (lambda store: store.list(app=app.name, status="failed"), PAGE),
    "list, one conversation": (lambda store: store.list(conversation="chat-7"), 5),
    "list, waiting for a person": (lambda store: store.list(waiting_on="person"), 0),
    "list, with no worker": (lambda store: store.list(waiting_on="no_worker"), 0),
    "show, at random": (Store.show, 1),
    "`perdure list`": (lambda store: store.command("list"), PAGE),
    "`perdure show`": (lambda store: store.command("show", store.any_id()), 1),
}


async def run_originals(bench: Rig) -> None:
    bench.model.on("task", Call("refund", order="A-1"), "The order is refunded.")
    await completed(await bench.client.start("Refund order A-1", app=app, id="completed"))
    bench.model.on("task", Call("refund", order="A-2"), Failure(400))
    failed = await (await bench.client.start("Refund order A-2", app=app, id="failed")).result()
    assert failed.status == "failed"
    # A database is copied only while nobody is connected to it.
    bench.kill_worker()
    await bench.client.close()


async def fill(bench: Rig, name: str, size: int) -> tuple[Store, int, int]:
    """A database with that many copies, and its rows and bytes."""
    url, rows = bench.database_url.replace("/perdure?", f"/{name}?"), 0
    db = await asyncpg.connect(bench.database_url)
    await db.execute(f"CREATE DATABASE {name} TEMPLATE perdure")
    await db.close()
    db = await asyncpg.connect(url)
    await db.execute(_COPIES.replace("$1", str(size)))
    # Checking each row's foreign key would take longer than writing it.
    await db.execute("SET session_replication_role = replica; SET work_mem = '256MB'; ANALYZE copies")
    for relation, columns in await db.fetch(_TABLES):
        values = (_REPLACED.get(f"{relation}.{each}") or _REPLACED.get(each) or f't."{each}"' for each in columns)
        id, order = ("id", "n") if relation == "missions" else ("mission", "new_id")
        status = await db.execute(
            f"""INSERT INTO perdure.{relation} OVERRIDING SYSTEM VALUE SELECT {", ".join(values)}
                FROM copies JOIN perdure.{relation} t ON t.{id} = copies.original ORDER BY {order}"""
        )
        rows += int(status.split()[-1])
    await db.execute("RESET session_replication_role")
    await db.execute("DELETE FROM perdure.missions WHERE org = 'default' AND id IN ('completed', 'failed')")
    # Autovacuum would have done this long before so many Missions had run, and must not do it during the timing.
    await db.execute("VACUUM ANALYZE")
    stored = await db.fetchval("SELECT pg_database_size(current_database())")
    await db.close()
    client = await Client.connect(settings=Settings(perdure_database_url=url))
    return Store(size, url, client, random.Random(size)), rows, stored


async def medians(name: str, stores: list[Store]) -> list[float]:
    (request, expected), times = REQUESTS[name], [list[float]() for _ in stores]
    for _ in range(CLI_ROUNDS if name.startswith("`") else SDK_ROUNDS):
        for store, taken in zip(stores, times, strict=True):
            began = time.perf_counter()
            if (found := await request(store)) != expected:
                raise RuntimeError(f"{name} found {found}, not {expected}")
            taken.append((time.perf_counter() - began) * 1000)
    return [statistics.median(taken) for taken in times]


async def main(size: int) -> bool:
    async with rig("scale_stored:app") as bench:
        await run_originals(bench)
        (few, *_), (many, count, stored) = await fill(bench, "few", FEW), await fill(bench, "many", size)
        async with few.client, many.client:
            found = {name: await medians(name, [few, many]) for name in REQUESTS}
    rows = [
        (name, f"{small:.1f} ms", f"{large:.1f} ms", f"{large / small:.2f}", MOST, verdict(large / small <= MOST))
        for name, (small, large) in found.items()
    ]
    print("The model is scripted, and the Missions are copies.\n")
    table(("Request", f"{FEW:,} Missions", f"{size:,}", "Ratio", "Target", "Met"), rows)
    print(f"\nThe larger database has {count:,} rows, in {stored / 1e6:,.0f} MB.")
    return all(row[-1] == "yes" for row in rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--missions", type=int, default=100_000, help="in the larger database (default: 100000)")
    missions: int = parser.parse_args().missions
    if missions < FEW:
        parser.error(f"--missions must be {FEW} or more")
    sys.exit(0 if asyncio.run(main(missions)) else 1)
