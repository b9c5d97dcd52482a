"""Admission: a request becomes a Mission, with one org, one App and one release."""

import asyncio
import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import cast

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from ...adapters.llm import Models
from ...adapters.logs import log
from ...adapters.postgres import artifacts, conversations, documents, effects, journal, missions, reading
from ...adapters.postgres.database import Database, LostText, MissionRow, Session
from ...adapters.postgres.earlier import turns as earlier_turns
from ...adapters.postgres.platform import queue
from ...adapters.postgres.waits import notifications
from ...adapters.redaction import redact
from ...domain.base import JsonObject
from ...domain.errors import InvalidInput, Refused, Unavailable
from ...domain.llm.earlier_turns import EarlierTurns
from ...domain.missions import changes as c
from ...domain.missions.artifacts import Artifact
from ...domain.missions.plan import InvalidPlan, Node, Plan, Task, check_size, outline, plan_faults
from ...domain.missions.request import STORED, MissionKey, Request, key_of, read_order
from ...domain.missions.revision import carry_over
from ...domain.payloads.attempt import NeedsRegularActivity
from ...domain.payloads.mission import Admission, Admitted, Arrival, Forwarded, SkippedFiring
from ...domain.releases.release import Release
from ...domain.repositories.review import Leases
from ...domain.schedules.firing import SkipFiring, read_firing
from ...domain.text import abridge, headline
from ...domain.tools.sandbox import Sandbox
from ...services.missions import liveness, start
from ...services.releases import channels
from ...services.schedules import firing as firings
from ...services.stores import Stores
from ..repositories.base_commit import BaseCommit, find_base_commit, leases_of
from ..runtime.endings import EndStep
from ..runtime.environment import AppEnvironment
from ..runtime.vault import Vault
from ..runtime.worker_state import WorkerState
from . import materials
from .lifecycle_hooks import enter_mission

_TURNS = 100
_TURN_CHARACTERS = 16_000
_CALL_CHARACTERS = 4000
_LOCAL_SECONDS = 3.0
_NAMES = {"id", "for_each", "depends_on", "impacts", "agent"}
_ORIGINAL_DAMAGED = "Postgres has lost a text of the Mission that this one goes on from: start that request again"


async def admit(worker: WorkerState, arrival: Arrival) -> Admission | NeedsRegularActivity:
    """A local activity does the plain case. Any trouble goes to a regular one, which another worker may take."""
    given: JsonObject = arrival.input if isinstance(arrival.input, dict) else {}
    if not activity.info().is_local:
        return await _admit(worker, arrival, given)
    if STORED in given:
        with suppress(Exception):
            async with asyncio.timeout(_LOCAL_SECONDS):
                return await _admit(worker, arrival, given)
    return NeedsRegularActivity()


def _require_regular_activity() -> None:
    """What must not be cut short, such as hooks and git, needs an activity that heartbeats."""
    if activity.info().is_local:
        raise EndStep(NeedsRegularActivity())


async def _admit(worker: WorkerState, arrival: Arrival, given: JsonObject) -> Admission:
    firing = None
    try:
        key = key_of(arrival.workflow_id)
        firing = read_firing(key.id, given)
        if STORED in given:
            row = await missions.find(worker.db, key)
            if row is None:
                about = {"org": key.org, "mission": key.id}
                log(logging.ERROR, "Postgres has no request for a Mission, as after a restore: start it again", **about)
                raise InvalidInput(
                    f"no request is stored for the id {key.id!r}. Give the request itself: the smallest input is "
                    '{"request": "..."}. If the SDK started this, give it and the worker one PERDURE_DATABASE_URL'
                )
            if row.identity != given[STORED]:
                raise Refused(f"the id {key.id!r} belongs to a different request: choose another id")
        elif firing:
            row = await firings.reserve(worker.stores, key, firing, arrival.task_queue, activity.info().started_time)
            if isinstance(row, SkipFiring):
                return SkippedFiring(skipped=row.reason)
        else:
            request = read_order(key, arrival.input, arrival.task_queue)
            try:
                row, _ = await start.reserve(worker.stores, key, request, arrival.task_queue)
            except missions.Busy:
                id = f"start-{arrival.chain}"
                live, _ = await start.converse(worker.stores, key.org, request, arrival.task_queue, id)
                return Forwarded(forwarded_to=live.id)
        row = await _take_over(worker.stores, row, arrival.chain)
    except (InvalidInput, Refused) as error:
        if firing:
            # A firing's result is not encrypted, and an error may quote anything.
            log(logging.WARNING, "a schedule's firing was refused", workflow=arrival.workflow_id, error=error)
            return SkippedFiring(skipped="it was refused: the worker's log gives the cause")
        benign = ApplicationErrorCategory.BENIGN
        raise ApplicationError(
            redact(str(error))[:2000], type="MissionRefused", non_retryable=True, category=benign
        ) from None
    worker.stores.telemetry.bind(row)
    request = await missions.request_of(worker.db, row)
    if not row.release and not row.ended_at:
        try:
            row = await _pin(worker.db, worker.env, row, request, must_queue=not worker.intake.admit(key))
        except LostText:
            # Only an original's reference can be without a text here, and a recovery would carry it over again.
            await liveness.close(
                worker.stores, row, _ORIGINAL_DAMAGED, c.Ended(status="failed", error=_ORIGINAL_DAMAGED)
            )
            row = await worker.db.mission(key)
    if row.queued_at:
        worker.intake.note_queued()
    release = await missions.release_of(worker.db, row) or worker.env.plain_release
    if "mission" in release.hooks:
        _require_regular_activity()
        await enter_mission(await worker.open_mission(row), worker.env)
        row = await worker.db.mission(key)
    return Admitted(
        mission=key,
        app=row.app,
        headline=row.title,
        limits=missions.limits_of(release, request),
        oversight=release.oversight.model_copy(update={"answerers": {}}),
        hooks=tuple(release.hooks),
        has_journal=row.step > 0,
        searchable=await worker.stores.temporal.has_search_attributes(),
        inline=STORED not in given and not firing,
        queued=row.queued_at is not None,
        first_turn=_takes_first_turn(worker.gateway.models, row, release, request),
        trial=request.trial is not None,
        scheduled=firing is not None,
    )


def _takes_first_turn(models: Models, row: MissionRow, release: Release, request: Request) -> bool:
    """Whether the direct route would lead to the default agent, with nothing to open or close around its attempt."""
    has_choice = release.routes or release.catalogue(request.agents)
    is_plain = not (row.step or row.base or row.trial or has_choice or "agent" in release.hooks)
    return is_plain and models.of_operation("task").model.profile.early_turn


async def _take_over(stores: Stores, row: MissionRow, chain: str) -> MissionRow:
    if row.namespace != await stores.temporal.namespace_id():
        raise Refused(f"the id {row.id!r} belongs to a Mission in another Temporal namespace: choose another id")
    if not row.chain:
        row = await missions.bind(stores.db, row.key, chain)
    if row.chain == chain or row.ended_at or row.recovering:
        return row
    # Temporal runs one workflow for an id at a time, so the one that owned this Mission has closed.
    _require_regular_activity()
    latest = await stores.temporal.describe(row.key.workflow_id)
    if not latest or latest.run_id != activity.info().workflow_run_id:
        # Unless it is this one that has closed, and its step has outlived it, as when a recovery replaces a run.
        raise Unavailable("this run of the Mission's workflow has been replaced")
    await liveness.close(stores, row, "its workflow was closed in Temporal")
    return await stores.db.mission(row.key)


async def _pin(db: Database, env: AppEnvironment, row: MissionRow, request: Request, *, must_queue: bool) -> MissionRow:
    release, workspace = None, env.workspace and str(env.workspace)
    if request.hosted and "@" not in row.task_queue:
        workspace = None
    if request.hosted and not row.app and "+" not in row.task_queue:
        release = env.plain_release
    timezone = request.timezone or env.timezone
    turns = await earlier_turns.latest_rows(db, row, _TURNS)
    history = [(turn.role, turn.text) for turn in turns]
    earlier: EarlierTurns | None = None
    origin = request.origin if request.origin and request.origin.relation != "follow_up" else None
    first: list[c.Change] = []
    undone: list[str] | None = None
    original = origin and await db.mission(MissionKey(org=row.org, id=origin.mission))
    if recording := await missions.recording_of(db, row, request):
        workspace, history, earlier = None, [*recording.history], recording.earlier_turns
    elif origin and original and original.release and original.history:
        release, workspace = release if origin.moved else await missions.release_of(db, original), original.workspace
        history = cast(list[tuple[str, str]], await documents.get(db, original, original.history))
        if original.earlier_turns:
            earlier = EarlierTurns.model_validate(await documents.get(db, original, original.earlier_turns))
        async with db.session(original) as session:
            undone = await effects.undone_tasks(session)
        first = carry_over(await reading.state_of(db, original), origin.task, *undone)
    elif turns:
        earlier = await earlier_turns.with_work(db, row, turns, _TURNS, timezone)
    leases, base, shadows = None, BaseCommit(), None
    try:
        if request.release and not release:
            release = await missions.stored_release(db, row.org, request.release)
        if not release:
            release, shadows = await channels.choose_for(db, env.installed, row, request)
        if request.target:
            request.target.check(release.catalogue(None), release.published)
        if (leases := leases_of(release, request, recording.workspace if recording else workspace)) and workspace:
            _require_regular_activity()
            base = await find_base_commit(db, env.home, row, request, leases, Path(workspace), original)
    except InvalidInput as error:
        release = release or env.installed.release
        first = [c.Ended(status="failed", cause=await documents.put(db, row, str(error)))]
    if not recording and materials.takes_long(request, release):
        _require_regular_activity()
    db.releases.put(release.hash, release)
    vault = Vault(db, row)
    await (vault.inherit() if history or origin or recording else vault.open(row))
    asked, *said = await vault.hide([request.request, *(text for _, text in history)])
    history = [(role, abridge(text, _TURN_CHARACTERS)) for (role, _), text in zip(history, said, strict=True)]
    is_planned = any(isinstance(change, c.PlanAdopted | c.Ended) for change in first)
    if request.plan and not is_planned:
        first += await _given_plan(db, row, vault, request.plan, release.catalogue(request.agents), leases)
    if (target := request.target) and not is_planned:
        task = Task(id="answer", instruction=asked, agent=target.name if target.kind == "agent" else "")
        first.append(c.PlanAdopted(version=1, reason="direct", nodes=await outlines(db, row, vault, [task], leases)))
    if request.job and not is_planned:
        first.append(c.PlanAdopted(version=1, reason="direct", nodes=()))
    if request.guidance:
        number = 1 + sum(isinstance(change, c.Guided) for change in first)
        guidance = await documents.put(db, row, await vault.hide(request.guidance))
        first.append(c.Guided(number=number, text=guidance, task=origin and origin.task))
    if earlier:
        earlier = (await vault.hide_turns(earlier)).within(_TURN_CHARACTERS, _CALL_CHARACTERS)
    folder = env.workspace if workspace == str(env.workspace) else None
    if recording:
        known = materials.recorded(recording.materials, release)
    else:
        known = await materials.gather(db, row, vault, request, release, folder, follows_others=bool(history))
    texts: JsonObject = {"asked": asked, "history": [[*turn] for turn in history]}
    for column, model in {"earlier_turns": earlier, "materials": known}.items():
        if body := model and model.model_dump(mode="json", exclude_defaults=True):
            texts[column] = body
    staged = {column: await documents.stage(db, row.org, body) for column, body in texts.items()}
    text = staged["asked"].ref
    async with db.locked(row.key) as tx:
        await documents.add(tx, [*staged.values()])
        if tx.mission.release or tx.mission.ended_at:
            return tx.mission
        if original and undone is not None:
            await _check_no_more_undone(Session(tx.connection, original), undone)
        await missions.pin(tx, release)
        tx.update(
            workspace=workspace or None,
            **asdict(base),
            **{column: document.ref for column, document in staged.items()},
            timezone=timezone,
            shadows=shadows or None,
            sandbox=_sandbox_of(release, original),
            title=headline(asked[:4000]),
            working_since=tx.mission.now,
        )
        if recording:
            tx.update(clock_offset=recording.time - tx.mission.now)
        about = request.model_dump(mode="json", include={"app", "user", "origin"})
        if must_queue:
            about["queued"] = True
        tx.emit("mission.started", about | {"conversation": row.conversation, "release": release.hash}, request=text)
        if origin:
            kept = [change.task for change in first if isinstance(change, c.TaskCompleted)]
            await missions.inherit(tx, origin.mission, kept)
            await notifications.inherit(tx, origin.mission, kept)
            if origin.relation == "fork":
                await conversations.branch(tx, history)
        if not origin or origin.relation == "fork":
            await conversations.add_turn(tx, "request", "user", text)
        # A retry or a fork has its original's files already, as its Tasks left them.
        inherited = {file.name for file in await artifacts.in_folder(tx)} if origin else set[str]()
        for file in (*request.files, *(() if original and original.materials else known.earlier_files)):
            if file.sha256 and file.name not in inherited:
                await artifacts.add(tx, Artifact(name=file.name, sha256=file.sha256, size=file.size, kind="input"))
        await journal.append(tx, first)
        if must_queue and not tx.mission.ended_at:
            queue.join(tx)
        return tx.mission


def _sandbox_of(release: Release, original: MissionRow | None) -> str | None:
    """A retry or a fork gets no more than its original had, even on another release."""
    sandbox = release.sandbox
    if original and original.sandbox:
        sandbox = sandbox.within(Sandbox.model_validate_json(original.sandbox))
    elif original and original.release == release.hash:
        # That release is older than sandboxes, and says nothing about them.
        return None
    return sandbox.model_dump_json(exclude_defaults=True)


async def outlines(
    db: Database, row: MissionRow, vault: Vault, tasks: Sequence[Task], leases: Leases | None
) -> tuple[Node, ...]:
    """Store Tasks, and give what the workflow holds of each."""
    # An id cannot hold a marker, and it goes into Temporal as it is.
    if ids := [shown for task in tasks if (shown := vault.secrets.redact(task.id)) != task.id]:
        raise InvalidPlan([f"the id {id!r} holds a secret: choose another" for id in ids[:20]])
    given = [task.model_dump(mode="json", exclude_defaults=True) for task in tasks]
    texts = await vault.hide([{name: value for name, value in each.items() if name not in _NAMES} for each in given])
    specs = [each | hidden for each, hidden in zip(given, texts, strict=True)]
    safe = [
        task if spec == was else Task.model_validate(spec) for task, spec, was in zip(tasks, specs, given, strict=True)
    ]
    refs = await documents.put_all(db, row, specs)
    return tuple(outline(task, ref, leases) for task, ref in zip(safe, refs, strict=True))


async def _check_no_more_undone(original: Session, undone: list[str]) -> None:
    """An undo that comes later finds the new Mission's claims. After an earlier one, admission is tried again."""
    await effects.lock_against_undo(original)
    if not set(await effects.undone_tasks(original)) <= set(undone):
        raise Unavailable(f"an effect of Mission {original.mission.id!r} has just been undone")


async def _given_plan(
    db: Database, row: MissionRow, vault: Vault, plan: Plan, agents: Collection[str], leases: Leases | None
) -> list[c.Change]:
    try:
        if faults := plan_faults(plan, agents=agents):
            raise InvalidPlan(faults)
        nodes = await outlines(db, row, vault, plan.tasks, leases)
        check_size(nodes)
    except InvalidPlan as error:
        return [c.Ended(status="failed", cause=await documents.put(db, row, await vault.hide(str(error))))]
    goal = [c.GoalRestated(text=await documents.put(db, row, await vault.hide(plan.goal)))] if plan.goal else []
    return [*goal, c.PlanAdopted(version=1, reason="given", nodes=nodes)]
