"""Three `perdure worker` processes with homes of their own, each replaced when it is gone, as a supervisor would."""

import asyncio
import json
import multiprocessing
import os
import signal
import sys
from collections import Counter

from fault_workers import WorkerProcess

_FORKS = multiprocessing.get_context("forkserver")
# Importing the libraries takes seconds, for each of the dozens of workers that replace the killed ones.
_FORKS.set_forkserver_preload(
    ["perdure.worker", "perdure.client", "perdure.cli.app", "perdure.cli.missions.hosting", "boto3"]
)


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
    def __init__(self, folder, app):
        self._folder, self._app = folder, app
        self._started = []
        self._killed = set()
        self._freezes = Counter()
        self._slots = [None] * 3

    @property
    def serving(self):
        awake = (worker for worker in self._slots if worker and worker.alive and not self._freezes[worker])
        return [worker for worker in awake if "is ready" in worker.output]

    async def keep_up(self):
        self._folder.mkdir()
        try:
            while True:
                self._slots = [worker if worker and worker.alive else self._start() for worker in self._slots]
                await asyncio.sleep(1)
        finally:
            await asyncio.gather(*(self.kill(worker) for worker in self._started if worker.alive))

    def _start(self):
        home = self._folder / str(len(self._started) + 1)
        log = home.with_suffix(".log")
        process = _FORKS.Process(target=_serve, args=({**os.environ, "PERDURE_HOME": str(home)}, log, self._app))
        process.start()
        self._started.append(WorkerProcess(process.pid, lambda: process.exitcode, log))
        return self._started[-1]

    def with_pid(self, pid):
        return next(worker for worker in reversed(self._started) if worker.pid == pid)

    async def kill(self, worker):
        self._killed.add(worker)
        await worker.kill()

    async def freeze(self, worker, seconds):
        """Two lanes may have caught the same worker, and the later of them thaws it."""
        self._freezes[worker] += 1
        worker.send(signal.SIGSTOP)
        try:
            await asyncio.sleep(seconds)
        finally:
            self._freezes[worker] -= 1
            if not self._freezes[worker]:
                worker.thaw()

    def stories(self):
        """A worker that starts during an outage says so and exits. One that was ready has no reason to."""
        return [
            {
                "log": f"workers/{number}.log",
                "gave_up": not worker.alive and worker not in self._killed and "is ready" in worker.output,
                "output": worker.output,
            }
            for number, worker in enumerate(self._started, 1)
        ]
