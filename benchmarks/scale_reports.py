"""`usage` and search over 100,000 Missions, as a ratio to 10,000.

    python benchmarks/scale_reports.py [--missions N]

The Missions are made up, by SQL, in two databases of one server. Both have the same 90 days, 500 users, 3 Apps with a
release a week, 6 agents and 4 models, so the larger has ten times the traffic. A Mission has 4 model calls, and 40
words of 20,000, of which a few are frequent and most are rare. Perdure's own code adds the calls up. SQL writes the
search index, with keys from Perdure's own code, and the last line gives the time of really indexing 1,000 Missions.
Each request goes to the two databases in turn, through the SDK. It exits with 1 if a target is missed.
"""

import argparse
import asyncio
import random
import statistics
import sys
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import date, timedelta

import asyncpg
from rig import embedded_stack
from scale_meter import table, verdict

from perdure import Client, Settings
from perdure.domain.base import to_json
from perdure.domain.search.keys import keys_of

FEW, PAGE, ROUNDS = 10_000, 50, 25
DAYS, USERS, CALLS, WORDS, VOCABULARY, INDEXED = 90, 500, 4, 40, 20_000, 1000
FIRST_DAY = date(2026, 1, 1)
LAST_MONTH = FIRST_DAY + timedelta(DAYS - 30)
FEBRUARY = {"since": date(2026, 2, 1), "until": date(2026, 2, 28)}

# Which Missions have each word that is sought. The rare one is in the oldest, which is the hard case for a list.
PLANTED = {
    "zebra": "n <= 10",
    "refund": "n % 3 = 0",
    "kettle": "n % 4 = 0",
    "teapot": "n % 4 = 1",
    "invoice": "n % 100 = 7",
}

# Some users are far busier than others, and each keeps to one App.
_MADE_UP = f"""
    CREATE TEMPORARY TABLE made_up AS
    SELECT n, 'm-' || left(md5(n::text), 12) AS id, who, 'app-' || who % 3 AS app, began,
           md5('release' || who % 3 || date_trunc('week', began)) AS release
    FROM (SELECT n, floor({USERS} * random() ^ 2)::int AS who,
                 '{FIRST_DAY}T00:00Z'::timestamptz + (n - 1) * interval '{DAYS} days' / $1 AS began
          FROM generate_series(1, $1) n) each_one"""
_MISSIONS = """
    INSERT INTO perdure.missions (org, id, user_id, uid, lineage, conversation, app, title, identity, request,
                                  namespace, task_queue, release, status, created_at, ended_at)
    SELECT 'default', id, ($1::text[])[who + 1], id, id, id, app, 'A made-up request', id, id, '', '', release,
           'completed', began, began FROM made_up"""
_USAGE = f"""
    INSERT INTO perdure.usage_entries
    SELECT 'default', (began AT TIME ZONE 'UTC')::date, ($1::text[])[who + 1], app,
           CASE WHEN call = 1 THEN '' ELSE 'agent-' || who % 3 * 2 + n % 2 END, 'model-' || model, release, n % 50 = 0,
           1, 2000, 200, 500, 0, nullif(model, 3) * 0.001 + 0.001
    FROM made_up, generate_series(1, {CALLS}) call,
         LATERAL (SELECT CASE WHEN call = 1 THEN 0 ELSE 1 + n % 7 / 3 END) chosen (model) ORDER BY n"""
_INDEX = f"""
    INSERT INTO perdure.search_index
    SELECT 'default', id, 0, name, name_keys || ARRAY(
               SELECT ($1::bigint[])[floor({VOCABULARY} ^ random())::int] FROM generate_series(n, n + {WORDS - 1}))
           || array_remove(ARRAY[{{planted}}], NULL)
    FROM made_up JOIN names USING (who) ORDER BY n"""


def word(chance: random.Random, syllables: int = 4) -> str:
    return "".join(chance.choice("bdfgklmnprtv") + chance.choice("aou") for _ in range(syllables))


_chance = random.Random(1)
NAMES = [f"{word(_chance, 2)}.{word(_chance)}@example.com" for _ in range(USERS)]
TEXT = [word(_chance) for _ in range(VOCABULARY)]
A_USER = NAMES[100]


def key(term: str) -> int:
    [found] = keys_of("default", "mission", term, "")
    return found


@dataclass
class Store:
    size: int
    url: str
    client: Client

    async def usage(self, *by: str, **only: object) -> int:
        report = await self.client.usage(by, **only)
        assert only or report.total.model_calls == self.size * CALLS
        return len(report.rows)

    async def search(self, words: str | None = None, **only: object) -> int:
        return len(await self.client.list(search=words, **only))


# Each request, with the fewest and the most rows that it may give, and its target.
REQUESTS: dict[str, tuple[Callable[[Store], Awaitable[int]], int, int, int | None]] = {
    "usage by day": (lambda store: store.usage("day"), DAYS, DAYS, 2),
    "usage by App": (lambda store: store.usage("app"), 3, 3, 2),
    "usage by user": (lambda store: store.usage("user"), 490, USERS, 2),
    "usage by agent": (lambda store: store.usage("agent"), 7, 7, 2),
    "usage by model": (lambda store: store.usage("model"), 4, 4, 2),
    "usage by release": (lambda store: store.usage("release"), 39, 42, 2),
    "usage by day and model": (lambda store: store.usage("day", "model"), 4 * DAYS, 4 * DAYS, 2),
    "usage by user, the last 30 days": (lambda store: store.usage("user", since=LAST_MONTH), 450, USERS, 2),
    "usage by user, one month": (lambda store: store.usage("user", **FEBRUARY), 450, USERS, 2),
    "usage of one user by day": (lambda store: store.usage("day", user=A_USER), 5, DAYS, 2),
    "usage by user and model": (lambda store: store.usage("user", "model"), 1500, 4 * USERS, 2),
    "usage by user and agent": (lambda store: store.usage("user", "agent"), 1400, 3 * USERS, 2),
    "usage by user and model, one month": (lambda store: store.usage("user", "model", **FEBRUARY), 1000, 4 * USERS, 2),
    "usage by user and release": (lambda store: store.usage("user", "release"), 3000, 14 * USERS, None),
    "search, a rare word": (lambda store: store.search("zebra"), 10, 10, 3),
    "search, a common word": (lambda store: store.search("refund"), PAGE, PAGE, 3),
    "search, a word in 1 of 100": (lambda store: store.search("invoice"), PAGE, PAGE, 3),
    "search, two common words that never meet": (lambda store: store.search("kettle teapot"), 0, 0, 3),
    "search, a missing word": (lambda store: store.search("unicorn"), 0, 0, 3),
    "search, part of a name": (lambda store: store.search(user_contains=A_USER[5:12].upper()), 10, PAGE, 3),
    "search, a common word in one month": (lambda store: store.search("refund", before=LAST_MONTH), PAGE, PAGE, 3),
}


async def fill(template: str, name: str, size: int) -> Store:
    url = template.replace("/perdure?", f"/{name}?")
    db = await asyncpg.connect(template)
    await db.execute(f"CREATE DATABASE {name} TEMPLATE perdure")
    await db.close()
    db = await asyncpg.connect(url)
    # No trigger runs, and no foreign key is checked.
    await db.execute("SET session_replication_role = replica; SET maintenance_work_mem = '256MB'; SELECT setseed(0.5)")
    await db.execute(_MADE_UP.replace("$1", str(size)))
    await db.execute("CREATE TEMPORARY TABLE names (who int, name text, name_keys bigint[])")
    named = [(who, name, keys_of("default", "mission", "", name)) for who, name in enumerate(NAMES)]
    await db.copy_records_to_table("names", records=named)
    await db.execute(_MISSIONS, NAMES)
    await db.execute(_USAGE, NAMES)
    index = await db.fetchval("SELECT pg_get_indexdef('perdure.search_keys'::regclass)")
    await db.execute("DROP INDEX perdure.search_keys")
    planted = ", ".join(f"CASE WHEN {which} THEN {key(term)} END" for term, which in PLANTED.items())
    await db.execute(_INDEX.format(planted=planted), [key(each) for each in TEXT])
    await db.execute(index)
    store = Store(size, url, await Client.connect(settings=Settings(perdure_database_url=url)))
    await store.usage()
    # Autovacuum would have done this long before so many Missions had run, and must not do it during the timing.
    await db.execute("VACUUM ANALYZE")
    await db.close()
    return store


async def medians(name: str, stores: list[Store]) -> list[float]:
    (request, fewest, most, _), times = REQUESTS[name], [list[float]() for _ in stores]
    for _ in range(ROUNDS):
        for store, taken in zip(stores, times, strict=True):
            began = time.perf_counter()
            if not fewest <= (found := await request(store)) <= most:
                raise RuntimeError(f"{name} found {found}, not {fewest} to {most}")
            taken.append((time.perf_counter() - began) * 1000)
    return [statistics.median(taken) for taken in times]


async def indexing(store: Store) -> tuple[float, float]:
    """The milliseconds that indexing a Mission of 200 words takes, and how many of them are this process's CPU."""
    chance = random.Random(2)
    texts = [" ".join(TEXT[int(VOCABULARY ** chance.random()) - 1] for _ in range(200)) for _ in range(INDEXED)]
    db = await asyncpg.connect(store.url)
    await db.execute(
        """WITH changed AS (
               UPDATE perdure.missions SET asked = 'text' FROM generate_series(1, $1::int) n
               WHERE org = 'default' AND id = 'm-' || left(md5(n::text), 12) RETURNING org, id, n)
           INSERT INTO perdure.documents SELECT org, id, NULL, 'text', ($2::text[])[n] FROM changed""",
        *(INDEXED, [to_json(f"unicorn {text}") for text in texts]),
    )
    await db.close()
    began, cpu = time.perf_counter(), time.process_time()
    assert await store.search("unicorn") == PAGE
    return (time.perf_counter() - began) * 1000 / INDEXED, (time.process_time() - cpu) * 1000 / INDEXED


async def main(size: int) -> bool:
    async with embedded_stack() as (_, url, _):
        await (await Client.connect()).close()
        few, many = await fill(url, "few", FEW), await fill(url, "many", size)
        async with few.client, many.client:
            found = {name: await medians(name, [few, many]) for name in REQUESTS}
            taken, cpu = await indexing(many)
    rows = []
    for name, (small, large) in found.items():
        most = REQUESTS[name][-1]
        met = verdict(large / small <= most) if most else ""
        rows.append((name, f"{small:.1f} ms", f"{large:.1f} ms", f"{large / small:.2f}", most or "none", met))
    print("The Missions are made up.\n")
    table(("Request", f"{FEW:,} Missions", f"{size:,}", "Ratio", "Target", "Met"), rows)
    print(
        f"\nIndexing a Mission of 200 words in the larger database takes {taken:.1f} ms, with {cpu:.1f} ms of Python."
    )
    return all(row[-1] != verdict(False) for row in rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--missions", type=int, default=100_000, help="in the larger database (default: 100000)")
    missions: int = parser.parse_args().missions
    if missions < FEW:
        parser.error(f"--missions must be {FEW} or more")
    sys.exit(0 if asyncio.run(main(missions)) else 1)
