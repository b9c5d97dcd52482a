"""What idle readers of events cost a service, as a ratio to a few of them in the same run.

    python benchmarks/readers.py [--readers N] [--missions N]

`perdure serve` runs as a process on an embedded stack in a temporary home. The Missions wait for a person, and the
readers are spread over them. The model is scripted.
"""

import argparse
import asyncio
import resource
import socket
import subprocess
import sys
import time

import asyncpg
import psutil
from rig import rig, wait_for

from perdure import App
from perdure.testing import Call

FEW, SECONDS = 20, 15

app = App("readers")


async def reader(port: int, key: str, id: str) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """One that has had all the events so far."""
    stream, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(
        f"GET /v1/missions/{id}/events HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer {key}\r\n\r\n".encode()
    )
    await stream.readuntil(b"event: task.waiting")
    return stream, writer


async def idle(server: psutil.Process, db: asyncpg.Connection) -> tuple[float, float, int, float]:
    """The share of a core, Postgres's transactions a second, its connections, and the service's megabytes."""
    commits = "SELECT xact_commit FROM pg_stat_database WHERE datname = current_database()"
    await asyncio.sleep(3)
    cpu, before = sum(server.cpu_times()[:2]), await db.fetchval(commits)
    await asyncio.sleep(SECONDS)
    cpu, made = sum(server.cpu_times()[:2]) - cpu, await db.fetchval(commits) - before
    connections = await db.fetchval("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()")
    return cpu / SECONDS, made / SECONDS, connections, server.memory_info().rss / 1e6


async def main(count: int, missions: int) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (count + 1000, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    async with rig("readers:app") as bench:
        bench.model.on("task", Call("ask_user", question="Sure?"), "Done")
        handles = [await bench.client.start("Wait for me", app=app) for _ in range(missions)]
        [question], *_ = [(await handle.wait()).interactions for handle in handles]
        key, db, log = (await bench.client.keys.create()).secret, await asyncpg.connect(bench.database_url), "serve.log"
        command = [sys.executable, "-m", "perdure.cli", "serve", "--no-worker", "--port", str(port)]
        with (bench.folder / log).open("wb") as file, subprocess.Popen(command, stderr=file) as server:
            try:
                await wait_for(lambda: b"Serving at" in (bench.folder / log).read_bytes())
                readers, figures = [], []
                for wanted in (FEW, count):
                    while len(readers) < wanted:
                        batch = range(len(readers), min(len(readers) + 50, wanted))
                        readers += await asyncio.gather(*(reader(port, key, handles[n % missions].id) for n in batch))
                    figures.append(await idle(psutil.Process(server.pid), db))
                began = time.perf_counter()
                heard = asyncio.gather(*(each.readuntil(b"interaction.answered") for each, _ in readers[::missions]))
                answering = asyncio.create_task(handles[0].answer(question.id, "yes"))
                await heard
                took = time.perf_counter() - began
                await answering
            finally:
                server.kill()
    print(f"{count:,} readers of {missions:,} Missions, to {FEW} readers:")
    names = ("Share of a core", "Transactions a second", "Connections to Postgres", "Resident megabytes")
    for name, few, many in zip(names, *figures, strict=True):
        print(f"{name}: {many:.2f} to {few:.2f}, {many / few:.1f}x")
    print(f"From an answer until its Mission's readers all have the event: {took * 1000:.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--readers", type=int, default=5000)
    parser.add_argument("--missions", type=int, default=200)
    given = parser.parse_args()
    asyncio.run(main(given.readers, given.missions))
