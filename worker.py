"""The composition root: settings, then adapters, then a Temporal worker."""

import asyncio
import logging
import os
import secrets
import socket
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial
from importlib.metadata import version
from typing import Any, Self

from pydantic import BaseModel
from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client as TemporalClient
from temporalio.worker import UnsandboxedWorkflowRunner
from temporalio.worker import Worker as TemporalWorker

from .activities.agents import evaluation, turns
from .activities.effects import undo
from .activities.llm.gateway import ModelGateway
from .activities.missions import admission, journal, lifecycle_hooks, signals, stages
from .activities.platform import webhooks
from .activities.repositories import integration
from .activities.runtime.definition import as_activity
from .activities.runtime.environment import AppEnvironment
from .activities.runtime.worker_state import WorkerState
from .activities.tools import gateway
from .activities.workers.presence import Presence
from .activities.workflow_calls import watching
from .adapters.config.profiles import of_app
from .adapters.config.settings import Settings
from .adapters.config.timezones import host_timezone
from .adapters.garbage import collected_rarely
from .adapters.llm import Models
from .adapters.local_files import StrPath, find_workspace
from .adapters.logs import log, notify
from .adapters.postgres import attempts, workers
from .adapters.postgres.platform.encrypting import encrypt_stored
from .adapters.postgres.workflow_calls import calls as workflow_calls
from .adapters.sandbox import clean_up_after_crash
from .adapters.stack import Stack
from .adapters.temporal.connection import RPC_TIMEOUT, is_open
from .adapters.temporal.isolated_worker import IsolatedWorker
from .authoring.app import App, queue_of
from .domain.base import build_models, expect
from .domain.errors import PerdureError, SettingsError
from .domain.missions.request import MissionKey, task_queue
from .domain.platform.load import STEPS
from .domain.workflow_calls.payloads import watcher_id
from .services.platform.catching_up import keep_catching_up
from .services.platform.intake import Intake
from .services.platform.outbox import delivering
from .services.releases.channels import check_versions
from .services.releases.installed import Installed, install
from .services.stores import Stores
from .services.trials.driver import TrialDriver
from .services.trials.model_check import check_answers
from .workflows.attempt import AttemptWorkflow
from .workflows.mission import MissionWorkflow
from .workflows.webhook_delivery import DeliveryWorkflow
from .workflows.workflow_call import WatcherWorkflow

WORKFLOWS = [MissionWorkflow, AttemptWorkflow, DeliveryWorkflow, WatcherWorkflow]

# Histories hold these names, so a function may be renamed and its name here may not.
ACTIVITIES = {
    "perdure.admit": admission.admit,
    "perdure.commit": journal.commit,
    "perdure.audit": journal.audit,
    "perdure.quote": journal.quote,
    "perdure.route": stages.route,
    "perdure.plan": stages.plan,
    "perdure.evaluate": evaluation.evaluate,
    "perdure.integrate": integration.integrate,
    "perdure.aggregate": stages.aggregate,
    "perdure.take_turn": turns.take_turn,
    "perdure.call_tool": gateway.call_tool,
    "perdure.leave_attempt": lifecycle_hooks.leave_attempt,
    "perdure.leave_mission": lifecycle_hooks.leave_mission,
    "perdure.undo": undo.undo,
    "perdure.receive": signals.receive,
    "perdure.classify": signals.classify,
    "perdure.forward": signals.forward,
    "perdure.deliver": webhooks.deliver,
    "perdure.look_at_workflow": watching.look,
}

_CLOSING_SECONDS = 5
# They share one core, so more at once only makes each slower, until they miss their time-out.
_WORKFLOW_TASKS = 16
# A live poller asks again at least once a minute.
_POLLER_SILENCE = timedelta(seconds=70)


class Worker:
    """Serves an App's Missions for as long as its `async with` block lasts.

    On leaving the block it takes no new work, gives what is under way 30 seconds, and lets `once` calls
    finish. Whatever remains is taken up by the next worker.

    Args:
        app: The App to serve. By default, one with only the built-in tools.
        deps: Any object, such as a connection pool. Tools and stages get it as `ctx.deps`.
        workspace: A folder that all its Missions share. By default each has its own.
        temporal: The host's own Temporal client, in place of a new connection.
        settings: In place of those from the environment.
        options: Further arguments for Temporal's `Worker`, such as `max_concurrent_activities`.
    """

    _drain = timedelta(seconds=30)
    _state: WorkerState

    def __init__(
        self,
        app: App | None = None,
        *,
        deps: object = None,
        workspace: StrPath | None = None,
        temporal: TemporalClient | None = None,
        settings: Settings | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._app = app or App()
        expect(self._app, App)
        self._deps = deps
        self._workspace = find_workspace(workspace)
        self._temporal = temporal
        self._settings = settings or Settings()
        self._profiles = of_app(self._settings, self._app)
        self._options = options or {}
        self._exits = AsyncExitStack()
        self._presence: Presence | None = None

    @property
    def task_queues(self) -> list[str]:
        """The task queues that it polls."""
        own = [queue_of(self._app, self._workspace), queue_of(self._app.name, self._workspace)]
        return list(dict.fromkeys([*own, queue_of(self._app, None), task_queue(self._app.name)]))

    @property
    def healthy(self) -> bool:
        """Whether it is running, and has reached Postgres and Temporal within the last 15 seconds."""
        return self._presence is not None and self._presence.is_healthy

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as exits:
            exits.enter_context(collected_rarely())
            state = self._state = await self._assemble(exits)
            stores = state.stores
            await encrypt_stored(stores.db)
            deployment = await workers.check_blobs(stores.db)
            mark = f"/perdure-{deployment[:8]}"
            name = self._options.get("identity") or f"{os.getpid()}@{socket.gethostname()}"
            identity = f"{name}/{secrets.token_hex(3)}{mark}"
            async with stores.temporal.client() as client:
                for queue in self.task_queues:
                    await _check_peers(client, queue, mark)
            await stores.guard.serve(state.forget)
            exits.callback(asyncio.create_task(stores.guard.watch()).cancel)
            namespace, release = await stores.temporal.namespace_id(), state.env.installed.release.hash
            presence = Presence(stores, workers.PulsingWorker(identity, namespace, self.task_queues, release))
            await exits.enter_async_context(presence.kept())
            exits.push_async_callback(_let_once_calls_finish, state)
            build_models()
            outbox = f"perdure-webhooks-{deployment[:8]}"
            delivery_worker = partial(self._temporal_worker, client, state, presence, outbox)
            await exits.enter_async_context(delivering(stores, outbox, delivery_worker))
            for queue in self.task_queues:
                await exits.enter_async_context(self._temporal_worker(client, state, presence, queue))
            exits.push_async_callback(_let_ended_workflows_close, state)
            exits.callback(asyncio.create_task(state.intake.run(stores, self.task_queues)).cancel)
            trials = TrialDriver(stores, state.env.installed, state.gateway.models, self.task_queues)
            exits.callback(asyncio.create_task(trials.run()).cancel)
            exits.callback(asyncio.create_task(stores.telemetry.watch()).cancel)
            exits.callback(asyncio.create_task(keep_catching_up(stores.db)).cancel)
            self._exits, self._presence = exits.pop_all(), presence
        return self

    async def __aexit__(self, *_: object) -> None:
        self._presence = None
        await self._exits.aclose()

    async def _assemble(self, exits: AsyncExitStack) -> WorkerState:
        app = self._app
        await asyncio.to_thread(clean_up_after_crash, self._settings.perdure_home)
        installed = await install(app, self._settings, exits)
        models = await Models.open(self._profiles, Stack(self._settings.perdure_home, notify))
        exits.push_async_callback(models.close)
        stores = await Stores.open(self._settings, self._temporal)
        exits.push_async_callback(stores.close)
        stores.telemetry.start()
        for warning in filter(None, [self._settings.secrets_warning(), *await check_versions(stores.db, installed)]):
            log(logging.WARNING, warning)
        env = AppEnvironment(
            installed=installed,
            plain_release=Installed(App()).release,
            output=self._output_type(),
            deps=self._deps,
            workspace=self._workspace,
            home=stores.settings.perdure_home,
            timezone=stores.settings.perdure_timezone or host_timezone(),
            public_url=stores.settings.perdure_public_url,
        )
        intake = Intake(self._options.get("max_concurrent_activities") or STEPS)
        calls = ModelGateway(models, env, stores, self._own_missions())
        return WorkerState(stores=stores, env=env, gateway=calls, intake=intake)

    def _output_type(self) -> type[BaseModel] | None:
        return self._app.output

    def _own_missions(self) -> set[str] | None:
        """None for a worker that serves every Mission on its queues."""
        return None

    def _temporal_worker(
        self, client: TemporalClient, state: WorkerState, presence: Presence, queue: str
    ) -> TemporalWorker:
        options: dict[str, Any] = {
            # Authors write no workflow code, and Perdure's own is replayed in the sandbox by its tests.
            "workflow_runner": UnsandboxedWorkflowRunner(),
            "graceful_shutdown_timeout": self._drain,
            "max_concurrent_activities": STEPS,
            # These two decide how soon a cancel reaches a call, and how soon a dead worker's Mission moves on.
            "max_heartbeat_throttle_interval": timedelta(milliseconds=100),
            "sticky_queue_schedule_to_start_timeout": timedelta(seconds=2),
            **self._options,
            # A survivor finds this worker's steps by it.
            "identity": presence.identity,
        }
        if not options.get("deployment_config"):
            # Only a label. Without one, Temporal blocks the event loop while it hashes every loaded module.
            options.setdefault("build_id", f"perdure-{version('perdure')}-{state.env.installed.release.hash[:12]}")
        # With no cache, a second workflow task evicts the first in the middle of its local activity.
        is_uncached = options.get("max_cached_workflows") == 0
        options.setdefault("max_concurrent_workflow_tasks", 1 if is_uncached else _WORKFLOW_TASKS)
        activities = [as_activity(state, presence, name, step) for name, step in ACTIVITIES.items()]
        return IsolatedWorker(client, task_queue=queue, workflows=WORKFLOWS, activities=activities, **options)


class RunWorker(Worker):
    """The worker that one run hosts for its own Mission. It takes no other App's or workspace's calls."""

    _drain = timedelta(seconds=1)
    queue: str | None = None
    """The task queue of a Mission that the run joins."""
    output: type[BaseModel] | None = None
    """The Mission's own output type, whose validators a schema cannot carry."""

    @property
    def task_queues(self) -> list[str]:
        served = super().task_queues
        # An App without a name moves to another queue whenever it is edited, and must still reach its Mission.
        if (
            self.queue
            and self.queue not in served
            and _without_version(self.queue) not in map(_without_version, served)
        ):
            raise SettingsError(
                f"that Mission runs on the task queue {self.queue}, which this App and workspace do not serve: "
                "give the --app, --workspace and other flags, such as --mcp or --shell, with which it was started"
            )
        return [self.queue or served[0]]

    def _output_type(self) -> type[BaseModel] | None:
        return self.output or self._app.output

    @cached_property
    def _hosted(self) -> set[str]:
        return set()

    def _own_missions(self) -> set[str]:
        return self._hosted

    def hosts(self, id: str) -> None:
        """Name the run's own Mission, which a wrong model setting fails at once."""
        self._hosted.add(id)

    async def wait_closed(self, org: str, id: str) -> None:
        """Serve an ended Mission until it has dealt with the messages that were queued for it."""
        with suppress(PerdureError, TimeoutError):
            async with asyncio.timeout(60):
                await _closed(self._state, MissionKey(org=org, id=id).workflow_id)


class TrialWorker(Worker):
    """Hosts a candidate's code for one trial. It polls only that trial's task queue, so it gets no live Mission."""

    _drain = timedelta(seconds=1)
    queue: str

    @property
    def task_queues(self) -> list[str]:
        return [self.queue]

    async def check_model(self, profile: str) -> None:
        served = self._state.gateway.models.named(profile)
        assert served
        await check_answers(served.model)


def _without_version(queue: str) -> tuple[str, str]:
    return queue.partition("+")[:2]


async def _closed(state: WorkerState, workflow_id: str) -> None:
    while is_open(await state.stores.temporal.describe(workflow_id)):
        await asyncio.sleep(0.02)


async def _let_once_calls_finish(state: WorkerState) -> None:
    """One that is cut off becomes unknown, and costs a person's time."""
    for effect in list(state.running.effects.values()):
        seconds = max(0, effect.until - time.monotonic()) + 1
        log(logging.WARNING, "waiting for a `once` call before stopping", at_most_seconds=round(seconds))
        await asyncio.wait([effect.task], timeout=seconds)


async def _let_ended_workflows_close(state: WorkerState) -> None:
    """Readers see a Mission end a moment before its workflows do. Left now, they would show as running."""
    with suppress(PerdureError, TimeoutError):
        async with asyncio.timeout(_CLOSING_SECONDS):
            for key in list(state.ended):
                async with state.db.reading(key) as session:
                    stopped = await attempts.stopped(session)
                watchers = map(watcher_id, await workflow_calls.keys(state.db, key.org, [key.id]))
                for id in [key.workflow_id, *(attempt.workflow_id for attempt in stopped), *watchers]:
                    await _closed(state, id)


async def _check_peers(client: TemporalClient, queue: str, mark: str) -> None:
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=queue),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
    )
    for poller in (await client.workflow_service.describe_task_queue(request, timeout=RPC_TIMEOUT)).pollers:
        recent = datetime.now(UTC) - poller.last_access_time.ToDatetime(UTC) < _POLLER_SILENCE
        if recent and "/perdure-" in poller.identity and not poller.identity.endswith(mark):
            raise SettingsError(
                f"the worker {poller.identity} polls the task queue {queue} with another database: give both the "
                "same PERDURE_DATABASE_URL, or each its own Temporal namespace. If it has just stopped, wait a minute"
            )


if __name__ == "__main__":
    import sys

    # The command sits above this module, so it is run, not imported.
    os.execv(sys.executable, [sys.executable, "-m", "perdure.cli", "worker", *sys.argv[1:]])
