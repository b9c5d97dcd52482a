"""Ways to catch a Mission at a chosen moment, and an outside world that counts what is done to it."""

import asyncio
import threading
import weakref
from contextlib import asynccontextmanager

from harness import database, events, eventually, plain_temporal, until, worker
from temporalio.service import RPCError, RPCStatusCode

from perdure import ToolContext, tool
from perdure.adapters.llm import Model
from perdure.domain.missions.request import MissionKey
from perdure.testing import Call

REQUEST = "Sort out the late orders"

_gates = weakref.WeakSet()


class Gate:
    """Holds a scripted reply or a tool call until it is opened, and then gives `then`."""

    def __init__(self, then=None):
        self.then = then
        self.arrivals = []
        self._opened = threading.Event()
        _gates.add(self)

    def __call__(self, request):
        self.arrivals.append(request)
        request.hold(self._opened)
        return self.then(request) if callable(self.then) else self.then

    def wait(self, caller=None):
        self.arrivals.append(caller)
        self._opened.wait()
        return self.then

    def open(self):
        self._opened.set()

    async def reached(self, times=1):
        await eventually(lambda: len(self.arrivals) >= times)
        return self.arrivals[times - 1]


class Bank:
    """Records each time that its `refund` tool really runs."""

    def __init__(self):
        self.runs = []
        self.keys = []
        self._lock = threading.Lock()

    @property
    def orders(self):
        return [order for order, _ in self.runs]

    def tool(self, *fates, effect="once", **options):
        """`fates` are for the first runs: an exception to raise, a `Gate` to wait at, or None to succeed."""

        @tool(effect=effect, **options)
        def refund(order: str, cents: int = 100, *, ctx: ToolContext) -> str:
            """Refund an order."""
            with self._lock:
                self.runs.append((order, cents))
                self.keys.append(ctx.idempotency_key)
                number = len(self.runs)
            fate = fates[number - 1] if number <= len(fates) else None
            if isinstance(fate, Gate):
                fate = fate.wait(ctx)
            if fate:
                raise fate
            return f"receipt-{number}"

        return refund


def refund(order, **arguments):
    return Call("refund", order=order, **arguments)


def echo(request):
    """A scripted result that shows what the agent's tool calls returned."""
    return " | ".join(request.results) or "nothing was called"


def take_first_turns_in_the_mission(patch):
    """The default, which the scripted model turns off. With one slot, a script sees no turn before its route."""
    patch.setenv("LLM_EARLY_TURN", "true")
    patch.setattr(Model, "has_one_slot", True)


@asynccontextmanager
async def serving(app=None, **arguments):
    async with worker(app, **arguments):
        try:
            yield
        finally:
            # A worker waits for its `once` calls before it leaves.
            for gate in list(_gates):
                gate.open()


@asynccontextmanager
async def running(client, app=None, *, cached=True, **start):
    async with serving(app, cached=cached):
        yield await client.start(REQUEST, app=app, **start)


async def ended(handle, status="completed"):
    mission = await asyncio.wait_for(handle.result(), 60)
    assert mission.status == status, mission.error
    return mission


async def asked(handle, count=1, *, besides=None):
    """The open Interactions once there are `count` of them, or the only one."""

    def fresh(mission):
        return [each for each in mission.interactions if not besides or each.id != besides.id]

    mission = await until(handle, lambda mission: mission.ended_at or len(fresh(mission)) == count)
    assert not mission.ended_at, f"it ended as {mission.status} without asking: {mission.answer or mission.error}"
    return fresh(mission)[0] if count == 1 else fresh(mission)


async def asked_past_deadline(handle):
    """The only open Interaction, once no `once` call can take effect any more and so "not-happened" is believed."""
    doubt = await asked(handle)
    async with database() as connection:
        await eventually(lambda: connection.fetchval("SELECT max(deadline) < clock_timestamp() FROM perdure.effects"))
    return doubt


async def logged(handle, type, count=1):
    """The data of the events of one type, once there are at least `count`."""

    async def probe():
        found = await events(handle, type)
        return len(found) >= count and [event.data for event in found]

    return await eventually(probe)


async def types(handle, *wanted):
    return [event.type for event in await events(handle, *wanted)]


async def at_rest(handle):
    """The Mission, once Temporal holds no work for it or its attempts. Nothing more happens by itself."""
    temporal, last = await plain_temporal(), None

    async def probe():
        nonlocal last
        mission = await handle.status()
        ids = [f"{mission.org}/{mission.id}/{task.id}/{task.attempts}" for task in mission.tasks if task.attempts]
        own, lengths = MissionKey(org=mission.org, id=mission.id).workflow_id, []
        for id in [own, *ids]:
            try:
                raw = (await temporal.get_workflow_handle(id).describe()).raw_description
            except RPCError as error:
                # An attempt has no workflow while its Mission takes the first turn.
                if id == own or error.status != RPCStatusCode.NOT_FOUND:
                    raise
                continue
            starting = any(not child.run_id for child in raw.pending_children)
            if raw.pending_activities or raw.HasField("pending_workflow_task") or starting:
                last = None
                return None
            lengths.append(raw.workflow_execution_info.history_length)
        steady, last = lengths == last, lengths
        return steady and mission

    return await eventually(probe)


async def bare(handle):
    """The Mission's workflow, as an operator with no Perdure code sees it."""
    return (await plain_temporal()).get_workflow_handle(handle.id)
