"""Workers as real processes, and the traps by which one signals itself at an exact point.

Perdure has no fault hooks. A trap wraps functions from outside, in the worker's own process.
"""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import fault_app
import psutil
import pytest
from fault_polling import eventually
from forks import forks
from scenes import take_first_turns_in_the_mission
from temporalio.worker._activity import _ActivityWorker

import perdure
from perdure.adapters.postgres.database import Database


@dataclass(frozen=True)
class Trap:
    """Springs once, just `before` or `after` a point: a tool's `effect`, or the commit of an event of that type.

    Before a commit, the transaction has made its writes and holds the Mission's lock.
    """

    side: str
    point: str
    where: dict = field(default_factory=dict)
    sends: int = signal.SIGKILL

    def matches(self, point, data):
        return point == self.point and all(data.get(name) == value for name, value in self.where.items())

    def __call__(self):
        locked, record, sprung = Database.locked, fault_app.World.record, []

        def spring(side, happenings):
            if side == self.side and not sprung and any(self.matches(*each) for each in happenings):
                sprung.append(True)
                print(f"sprung {self}", file=sys.stderr, flush=True)
                signal.raise_signal(self.sends)

        @asynccontextmanager
        async def trapped_locked(*arguments, **options):
            async with locked(*arguments, **options) as tx:
                yield tx
                happenings = [(note.type, note.data) for note in tx.notes]
                spring("before", happenings)
            spring("after", happenings)

        def trapped_record(world, tool, *rest):
            spring("before", [("effect", {"tool": tool})])
            record(world, tool, *rest)
            spring("after", [("effect", {"tool": tool})])

        Database.locked, fault_app.World.record = trapped_locked, trapped_record


def break_workflow_code():
    """A bad deploy: the Mission's scheduling raises."""

    def advance(*_):
        raise ZeroDivisionError("a bug in this deploy")

    sys.modules["perdure.workflows.mission"].advance = advance


def act_as_format_1():
    """As far as others can tell: its row asks for no patience, and its workflows allow 8 s without a heartbeat."""
    sys.modules["perdure.domain.workers.silence"].OwnPulses.patience = None
    sys.modules["perdure.workflows.stubs"]._HEARTBEAT = timedelta(seconds=8)


def give_up_on_a_stuck_loop_soon():
    sys.modules["perdure.services.workers.pulse"]._STUCK_SECONDS = 3


def queue_every_mission():
    load = sys.modules["perdure.domain.platform.load"].Load
    load.has_room = load._may_pass = lambda *_, **__: False


def name_the_worker():
    """As a host does that passes `options={"identity": ...}`."""
    made = perdure.Worker.__init__

    def named(worker, app, *, options, **arguments):
        made(worker, app, options={**options, "identity": "shop"}, **arguments)

    perdure.Worker.__init__ = named


def lose_a_task():
    """The first task for a tool call never arrives, as if its connection was cut just then."""
    handle, lost = _ActivityWorker._handle_start_activity_task, []

    async def losing(worker, token, start, running):
        if start.activity_type == "perdure.call_tool" and not lost:
            lost.append(True)
            print("lost a task", file=sys.stderr, flush=True)
        else:
            await handle(worker, token, start, running)

    _ActivityWorker._handle_start_activity_task = losing


def _serve(env, log, prepare, app, options):
    os.environ.clear()
    os.environ.update(env)
    if "FAULT_FIRST_TURN_IN_MISSION" in env:
        take_first_turns_in_the_mission(pytest.MonkeyPatch())
    os.chdir(log.parent)
    with log.open("a") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    if prepare:
        prepare()

    async def serve():
        stop = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
        workspace = app.pop("workspace", None)
        async with perdure.Worker(fault_app.build(env["FAULT_APP"], **app), workspace=workspace, options=options):
            print("serving", file=sys.stderr, flush=True)
            await stop.wait()

    asyncio.run(serve())


class WorkerProcess:
    def __init__(self, pid, poll, log):
        self.pid = pid
        self._poll = poll
        self._log = log

    @classmethod
    def fork(cls, env, log, prepare, app, *, cached):
        options = {
            "graceful_shutdown_timeout": timedelta(seconds=20),
            # Each poll that a frozen worker left open swallows one task until that times out.
            "max_concurrent_activity_task_polls": 1,
            "max_concurrent_workflow_task_polls": 2,
            **({} if cached else {"max_cached_workflows": 0}),
        }
        process = forks("pytest", "perdure.testing").Process(
            target=_serve, args=(env, log, prepare, app, options), daemon=True
        )
        process.start()
        return cls(process.pid, lambda: process.exitcode, log)

    @classmethod
    def command(cls, env, log):
        """`perdure worker`, as an operator starts it."""
        with log.open("a") as output:
            process = subprocess.Popen(
                [Path(sys.executable).with_name("perdure"), "worker", "--app", "fault_app:app"],
                env=env | {"PYTHONPATH": str(Path(__file__).parent)},
                cwd=log.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        return cls(process.pid, process.poll, log)

    @property
    def output(self):
        return self._log.read_text() if self._log.exists() else ""

    @property
    def alive(self):
        return self._poll() is None

    def send(self, number):
        if self.alive:
            os.kill(self.pid, number)

    async def exit_status(self):
        await eventually(lambda: not self.alive)
        return self._poll()

    async def kill(self):
        self.send(signal.SIGKILL)
        await self.exit_status()

    async def stop(self):
        """Let it finish all that it has begun, and leave."""
        self.send(signal.SIGTERM)
        assert await self.exit_status() == 0

    async def caught_by(self, trap):
        """Wait until the trap has killed or frozen it."""
        if trap.sends == signal.SIGKILL:
            assert await self.exit_status() == -signal.SIGKILL
        else:
            await self.frozen()
        assert f"sprung {trap}" in self.output

    async def frozen(self):
        await eventually(lambda: psutil.Process(self.pid).status() == psutil.STATUS_STOPPED)

    def thaw(self):
        self.send(signal.SIGCONT)
