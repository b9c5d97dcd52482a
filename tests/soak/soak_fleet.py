"""`perdure worker` processes with homes of their own, each replaced when it is gone, as a supervisor would."""

import asyncio
import json
import os
import signal
import sys
from contextlib import asynccontextmanager

from fault_workers import WorkerProcess
from forks import forks

WORKERS = 4
_PRELOADED = ("pytest", "perdure.testing", "perdure.cli.app", "perdure.cli.missions.hosting", "boto3")


def _serve(env, log, app):
    from perdure.cli import main

    os.environ.clear()
    # `user` tells the scripted model which process is asking.
    os.environ.update(env, LLM_OPTIONS=json.dumps({"user": str(os.getpid())}))
    with log.open("a") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    sys.argv = ["perdure", "worker", "--app", app]
    main()


class Fleet:
    def __init__(self, folder, app, routes):
        self._folder, self._app, self._routes = folder, app, routes
        self._started = []
        self._ready, self._killed, self._frozen = set(), set(), set()
        self._slots = [None] * len(routes)
        self._is_stopped = False

    @property
    def serving(self):
        return [each for each in self._slots if each in self._ready and each not in self._frozen and each.alive]

    async def keep_up(self):
        self._folder.mkdir()
        try:
            while True:
                for slot, worker in enumerate(self._slots):
                    if worker and worker not in self._ready and "is ready" in worker.output:
                        self._ready.add(worker)
                    # One that could not start, in an outage, is not replaced at once.
                    if worker and not worker.alive and worker not in self._ready:
                        self._slots[slot] = None
                    elif not (worker and worker.alive) and not self._is_stopped:
                        self._slots[slot] = self._start(self._routes[slot])
                await asyncio.sleep(0.4)
        finally:
            await asyncio.gather(*(self.kill(worker) for worker in self._started if worker.alive))

    def _start(self, route):
        home = self._folder / str(len(self._started) + 1)
        log, env = home.with_suffix(".log"), {**os.environ, **route.env, "PERDURE_HOME": str(home)}
        process = forks(*_PRELOADED).Process(target=_serve, args=(env, log, self._app))
        process.start()
        self._started.append(WorkerProcess(process.pid, lambda: process.exitcode, log))
        return self._started[-1]

    def with_pid(self, pid):
        return next(worker for worker in reversed(self._started) if worker.pid == pid)

    def route_of(self, worker):
        return self._routes[self._slots.index(worker)]

    def was_killed(self, worker):
        return worker in self._killed

    async def kill(self, worker):
        self._killed.add(worker)
        await worker.kill()

    @asynccontextmanager
    async def stopped(self):
        self._is_stopped = True
        try:
            await asyncio.gather(*(self.kill(worker) for worker in self._started if worker.alive))
            yield
        finally:
            self._is_stopped = False

    async def freeze(self, worker, seconds):
        self._frozen.add(worker)
        worker.send(signal.SIGSTOP)
        try:
            await asyncio.sleep(seconds)
        finally:
            self._frozen.remove(worker)
            worker.thaw()

    def stories(self):
        """A worker that starts during an outage says so and exits. One that was ready has no reason to."""
        return [
            {
                "log": f"workers/{number}.log",
                "pid": worker.pid,
                "gave_up": not worker.alive and worker not in self._killed and worker in self._ready,
                "output": worker.output,
            }
            for number, worker in enumerate(self._started, 1)
        ]
