"""What Missions that wait cost, and how soon one of them goes on.

    python benchmarks/scale_waiting.py [--on person|timer|event] [--missions N]

Each Mission is given a plan of one Task, which asks a question, sleeps for three days, or waits that long for an event.
After the wait come one turn and the aggregation. All of them are really run, by one worker. That keeps 1,000 workflows
in memory and a Mission has two, so all but the last 500 Missions are evicted, and are replayed when their wait ends.
A sleep is ended by moving its Mission's clock. The model is scripted. It exits with 1 if a target is missed.
"""

import argparse
import asyncio
import random
import statistics
import sys
import time
from datetime import timedelta

import asyncpg
import psutil
from rig import Rig, rig
from scale_meter import Spent, completed, side_by_side, spent, table, verdict

from perdure import App, MissionHandle, Plan, Task, sleep, wait_for_event
from perdure.testing import Call, pass_time

SAMPLE, IDLE_SECONDS = 15, 10
MOST_SHARE, MOST_MEGABYTES, MOST_SLOWER = 0.02, 500, 3
PLAN = Plan(tasks=[Task(id="wait", instruction="Wait before you go ahead")])
CALLS = {
    "person": Call("ask_user", question="Shall I?"),
    "timer": Call("sleep", days=3),
    "event": Call("wait_for_event", name="go", days=3),
}
WAITS = "SELECT true FROM perdure.events WHERE org = 'default' AND mission = $1 AND type = 'task.waiting'"

app = App("scale-waiting", tools=[sleep, wait_for_event])


async def bring_to_wait(bench: Rig, id: str, db: asyncpg.Pool) -> MissionHandle:
    handle = await bench.client.start("Wait first", app=app, id=id, plan=PLAN)
    # `status` would do, but it asks Temporal too, and so takes time from the other Missions.
    while not await db.fetchval(WAITS, id):
        await asyncio.sleep(0.2)
    bench.model.requests.clear()
    return handle


async def resume(handle: MissionHandle, on: str) -> float:
    """Milliseconds from the end of the wait to the result."""
    mission = await handle.wait() if on == "person" else await handle.status()
    if mission.ended_at:
        raise RuntimeError(f"{mission.id} did not wait")
    began = time.perf_counter()
    if on == "person":
        await handle.answer(mission.interactions[0].id, "Yes")
    elif on == "event":
        await handle.notify("go")
    else:
        await pass_time(handle, timedelta(days=3))
    await completed(handle)
    return (time.perf_counter() - began) * 1000


async def idle(bench: Rig, seconds: float) -> tuple[Spent, float]:
    """What is spent in a second, and the worker's resident megabytes."""
    assert bench.worker
    await asyncio.sleep(2)
    before = await spent(bench)
    await asyncio.sleep(seconds)
    after = await spent(bench)
    return after.since(before, after.seconds - before.seconds), psutil.Process(bench.worker.pid).memory_info().rss / 1e6


async def main(count: int, on: str) -> bool:
    async with rig("scale_waiting:app") as bench, asyncpg.create_pool(bench.database_url, min_size=1, max_size=2) as db:
        bench.model.on("task", CALLS[on], "Done").on("aggregate", "Done")
        _, *alone = [await resume(await bring_to_wait(bench, f"alone-{number}", db), on) for number in range(8)]
        (empty, least), began = await idle(bench, IDLE_SECONDS / 2), time.monotonic()
        handles = await side_by_side(lambda number: bring_to_wait(bench, f"waiting-{number}", db), range(count), 24)
        took = time.monotonic() - began
        full, resident = await idle(bench, IDLE_SECONDS)
        size = min(SAMPLE, count // 2)
        sample = random.Random(count).sample(handles[size:], size)
        samples = {f"{size} at random": sample, f"the {size} oldest": handles[:size]}
        times = {name: [await resume(handle, on) for handle in chosen] for name, chosen in samples.items()}
    idles, fits = full.worker <= MOST_SHARE, resident <= MOST_MEGABYTES
    rows = [
        ("The worker's share of a core", f"{empty.worker:.3f}", f"{full.worker:.3f}", MOST_SHARE, verdict(idles)),
        ("Temporal's", f"{empty.temporal:.3f}", f"{full.temporal:.3f}", "", ""),
        ("Postgres's", f"{empty.postgres:.3f}", f"{full.postgres:.3f}", "", ""),
        (
            "The worker's resident memory",
            f"{least:.0f} MB",
            f"{resident:.0f} MB",
            f"{MOST_MEGABYTES} MB",
            verdict(fits),
        ),
    ]
    only = statistics.median(alone)
    for name, found in times.items():
        ratio = (median := statistics.median(found)) / only
        measured = f"{median:.0f} ms, {ratio:.2f}x; at most {max(found):.0f} ms"
        met = verdict(ratio <= MOST_SLOWER)
        rows.append(
            (
                f"From the wait's end to the result, the median of {name}",
                f"{only:.0f} ms",
                measured,
                f"{MOST_SLOWER}x",
                met,
            )
        )
    print("The model is scripted.\n")
    table(("Figure", "None waiting", f"{count:,} waiting", "Target", "Met"), rows)
    print(f"\nBringing them all to their wait took {took:.0f} s.")
    return all(row[-1] != "NO" for row in rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--missions", type=int, default=2000, help="Missions that wait (default: 2000)")
    parser.add_argument("--on", choices=CALLS, default="person", help="what they wait for (default: person)")
    arguments = parser.parse_args()
    if arguments.missions < 2:
        parser.error("--missions must be 2 or more")
    sys.exit(0 if asyncio.run(main(arguments.missions, arguments.on)) else 1)
