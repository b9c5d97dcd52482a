"""`perdure replay`: checking that the installed code replays stored histories and can serve live Missions."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack
from datetime import timedelta

from temporalio.client import Client, WorkflowHistory
from temporalio.service import RPCError, RPCStatusCode
from temporalio.worker import Replayer, UnsandboxedWorkflowRunner

from ...adapters import redaction
from ...adapters.config.settings import Settings
from ...adapters.postgres import missions
from ...adapters.postgres.database import Database, MissionRow
from ...adapters.postgres.platform import pruning
from ...adapters.postgres.releases import channels
from ...adapters.temporal import histories
from ...adapters.temporal.connection import RPC_TIMEOUT, Temporal, is_open
from ...authoring.app import App, queue_of
from ...domain.base import Frozen, build_models
from ...domain.errors import SettingsError
from ...domain.text import clip
from ..stores import Stores
from .channels import check_versions
from .installed import Installed, install

# Longer than Temporal's list of workflows lags behind them.
_FRESH = timedelta(minutes=5)


class DivergedHistory(Frozen):
    """A history that the installed workflow code does not reproduce."""

    org: str
    mission: str
    live: bool
    workflow_id: str
    run_id: str
    error: str


class UnservableMission(Frozen):
    """A live Mission whose release has something that the installed App does not."""

    org: str
    mission: str
    release: str
    faults: tuple[str, ...]


class ReplayReport(Frozen):
    passed: bool = True
    missions: int = 0
    histories: int = 0
    left_out: int = 0
    """Missions past the limit, whose histories were not replayed."""
    live_left_out: int = 0
    diverged: tuple[DivergedHistory, ...] = ()
    live_checked: int = 0
    live_of_other_apps: int = 0
    stranded: tuple[UnservableMission, ...] = ()
    refusal: str | None = None
    """Why a worker with this App would not start."""
    warnings: tuple[str, ...] = ()


async def replay(app: App, settings: Settings, workflows: Sequence[type], org: str | None, limit: int) -> ReplayReport:
    async with AsyncExitStack() as exits:
        installed = await install(app, settings, exits)
        # The deployment's database must not be migrated to code that is only being tried.
        stores = await Stores.open(settings, migrate=False)
        exits.push_async_callback(stores.close)
        db, temporal = stores.db, stores.temporal
        if not await channels.has_schema(db):
            return ReplayReport(warnings=(f"Perdure has never used the database at {db.place}.",))
        rows, total = await channels.to_replay(db, await temporal.namespace_id(), org, limit)
        live = [row for row in rows if not row.ended_at and row.release]
        own = [row for row in live if _is_of(app, row)]
        stranded = await _stranded(db, temporal, installed, own)
        refusal, warnings = None, []
        try:
            warnings = await check_versions(db, installed)
        except SettingsError as error:
            refusal = str(error)
        count, diverged = await _diverged(db, temporal, workflows, rows[:limit])
    return ReplayReport(
        passed=not (diverged or stranded or refusal),
        missions=len(rows[:limit]),
        histories=count,
        left_out=max(0, total - limit),
        live_left_out=len(rows[limit:]),
        diverged=tuple(diverged),
        live_checked=len(own),
        live_of_other_apps=len(live) - len(own),
        stranded=tuple(stranded),
        refusal=refusal,
        warnings=tuple(warnings),
    )


def _is_of(app: App, row: MissionRow) -> bool:
    # An App without a name changes its queue with every edit, so only the one with nothing in it can be told apart.
    return row.app == app.name and ("+" not in row.task_queue or "+" in queue_of(app, None))


async def _stranded(
    db: Database, temporal: Temporal, installed: Installed, rows: list[MissionRow]
) -> list[UnservableMission]:
    faults: dict[str, tuple[str, ...]] = {}
    found: list[UnservableMission] = []
    for row in rows:
        hash = row.release or ""
        if hash not in faults and (release := await missions.release_of(db, row)):
            faults[hash] = tuple(installed.faults(release))
        # The row of a terminated Mission says `running` until something that may write has looked at it.
        if faults.get(hash) and is_open(await temporal.describe(row.key.workflow_id)):
            found.append(UnservableMission(org=row.org, mission=row.id, release=hash, faults=faults[hash]))
    return found


async def _diverged(
    db: Database, temporal: Temporal, workflows: Sequence[type], rows: list[MissionRow]
) -> tuple[int, list[DivergedHistory]]:
    owners = {row.key.workflow_id: row for row in rows}
    for org in {row.org for row in rows}:
        attempts = await pruning.attempts(db, org, [row.id for row in rows if row.org == org])
        owners |= {attempt.workflow_id: owners[attempt.mission.workflow_id] for attempt in attempts}
    fresh = [id for id, row in owners.items() if row.now - (row.ended_at or row.now) < _FRESH]
    runs = await histories.runs(temporal, list(owners), fresh)
    runs.sort(key=lambda run: (bool(owners[run.workflow_id].ended_at), run.workflow_id))
    count, found = 0, list[DivergedHistory]()
    build_models()
    async with temporal.client() as client:
        replayer = Replayer(
            workflows=workflows,
            namespace=client.namespace,
            data_converter=client.data_converter,
            workflow_runner=UnsandboxedWorkflowRunner(),
            # This lifts the two-second deadlock limit, which a busy CI machine can pass.
            debug_mode=True,
        )
        async with replayer.workflow_replay_iterator(_fetch(client, runs)) as results:
            async for result in results:
                count, history = count + 1, result.history
                if error := result.replay_failure:
                    row = owners[history.workflow_id]
                    where = {"org": row.org, "mission": row.id, "workflow_id": history.workflow_id}
                    told = clip(redaction.redact(str(error)), 1000)
                    found.append(DivergedHistory(**where, run_id=history.run_id, live=not row.ended_at, error=told))
    return count, found


async def _fetch(client: Client, runs: Sequence[histories.WorkflowRun]) -> AsyncIterator[WorkflowHistory]:
    for run in runs:
        try:
            history = await client.get_workflow_handle(run.workflow_id, run_id=run.run_id).fetch_history(
                rpc_timeout=RPC_TIMEOUT
            )
        except RPCError as error:
            # Retention or `prune` may have taken it since it was listed.
            if error.status is RPCStatusCode.NOT_FOUND:
                continue
            raise
        # Until a worker has run some of a workflow there is nothing to reproduce.
        if any(event.HasField("workflow_task_completed_event_attributes") for event in history.events):
            yield history
