"""Starting a Mission's workflow, and signalling it. Text is stored first, and a reference is sent."""

from functools import partial

from temporalio.client import Client
from temporalio.exceptions import WorkflowAlreadyStartedError

from ...adapters.config.timezones import check_timezone
from ...adapters.postgres import artifacts, conversations, documents, missions, reading
from ...adapters.postgres.database import MissionRow
from ...adapters.postgres.restores import gaps
from ...adapters.telemetry import callers_traceparent
from ...domain.base import to_json
from ...domain.errors import Refused, Unavailable
from ...domain.missions.artifacts import Artifact
from ...domain.missions.chat import attachment_note
from ...domain.missions.request import STORED, MissionKey, Request, mission_of_message
from ...domain.missions.steering import Sender
from ...domain.schedules.firing import read_firing
from ...domain.trials.marker import cannot_go_on
from ...domain.trials.recording import Recording
from ..stores import Stores
from . import liveness
from .workflow import start_workflow

_ROUNDS = 5


async def live_mission(stores: Stores, org: str, conversation: str) -> MissionRow | None:
    for row in await conversations.missions(stores.db, org, conversation, live=True):
        await liveness.check(stores, row)
    return next(iter(await conversations.missions(stores.db, org, conversation, live=True)), None)


async def reserve(
    stores: Stores, key: MissionKey, request: Request, task_queue: str, recording: Recording | None = None
) -> tuple[MissionRow, bool]:
    """The Mission with this id, and whether it is new. Postgres decides, since Temporal lets an id be reused."""
    key.check_length()
    check_timezone(request.timezone or "UTC")
    namespace = await stores.temporal.namespace_id()
    request = request.model_copy(update={"traceparent": callers_traceparent(request.traceparent)})
    claim = partial(missions.reserve, stores.db, key, request, namespace, task_queue, stores.most_live, recording)
    try:
        created = await claim()
    except missions.Busy as busy:
        await live_mission(stores, key.org, busy.conversation)
        created = await claim()
    row = await stores.db.mission(key)
    if row.request_lost:
        if row.identity != request.identity:
            raise _taken(key)
        row = await gaps.give_request(stores.db, row, request)
    if row.identity != request.identity:
        first = await missions.request_of(stores.db, row)
        raise _taken(key, ", ".join(name for name, value in first.essence.items() if value != request.essence[name]))
    return row, created


def _taken(key: MissionKey, differs: str = "request") -> Refused:
    return Refused(
        f"the id {key.id!r} already belongs to a different request (they differ in: {differs}): choose another id, "
        "or join that Mission by its id alone"
    )


async def launch(
    stores: Stores, key: MissionKey, request: Request, task_queue: str, recording: Recording | None = None
) -> bool:
    """Start a Mission, or join the one that this request started before. True if it is new."""
    async with stores.starts.taken(key.org):
        return await _launch(stores, key, request, task_queue, recording)


async def _launch(
    stores: Stores, key: MissionKey, request: Request, task_queue: str, recording: Recording | None
) -> bool:
    row, created = await reserve(stores, key, request, task_queue, recording)
    if row.chain:
        return created
    try:
        async with stores.temporal.client() as client:
            chain = await _start(client, row, request)
    except Refused:
        await missions.unreserve(stores.db, key)
        raise
    await missions.bind(stores.db, key, chain)
    return created


async def _start(client: Client, row: MissionRow, request: Request) -> str:
    key, order = row.key, {STORED: row.identity}
    try:
        return await start_workflow(client, row)
    except WorkflowAlreadyStartedError:
        # It may be a duplicate of this start, a Mission sent straight to Temporal, a firing, or the host's own.
        history = client.get_workflow_handle(key.workflow_id).fetch_history_events(page_size=1)
        started = (await anext(history)).workflow_execution_started_event_attributes
        given = await client.data_converter.decode(started.input.payloads[:1])
        is_firing = bool(request.schedule and given and read_firing(key.id, given[0]))
        is_same = is_firing or given in ([order], [{"request": request.request}])
        if started.workflow_type.name != "Mission" or not is_same:
            raise _taken(key) from None
        return started.first_execution_run_id


async def post(stores: Stores, row: MissionRow, signal: str, text: str | None, **fields: object) -> bool:
    """Signal a Mission. False if its workflow has closed."""
    payload = {name: value for name, value in fields.items() if value}
    if text is not None:
        payload["ref"] = await documents.put(stores.db, row, text)
    return await stores.temporal.signal(row.key.workflow_id, signal, payload)


async def post_after_end(stores: Stores, row: MissionRow, signal: str, text: str | None, **fields: object) -> None:
    """An ended Mission can still take a follow-up goal, or be undone. A new run does that, and nothing else."""
    payload = fields if text is None else {"ref": await documents.put(stores.db, row, text), **fields}
    async with stores.temporal.client() as client:
        await start_workflow(client, row, title=f"A message after the end of: {row.title}", signal=(signal, payload))


async def _hand_files(stores: Stores, row: MissionRow, request: Request, message: str) -> str:
    """Make a message's files the artifacts of a live Mission. Gives the words that tell its agents of them."""
    if not row.ended_at and request.user != row.user_id:
        # They would be stored as the other user's, and outlast their sender's erasure.
        raise Refused(
            f"conversation {row.conversation!r} has a live Mission of another user: send the files when that has ended"
        )
    async with stores.db.locked(row.key) as tx:
        # A message that is sent again must not put back a file that has been edited since.
        if not tx.mission.ended_at and not await reading.receipt(tx, message):
            for file in request.files:
                if file.sha256:
                    await artifacts.add(tx, Artifact(name=file.name, sha256=file.sha256, size=file.size, kind="input"))
    stored = [file.name for file in request.files if file.sha256]
    others = [file.name for file in request.files if not file.sha256]
    notes = [attachment_note(stored)] if stored else []
    notes += [f"[Attached, in the workspace: {to_json(others)}]"] if others else []
    return "\n".join(notes)


async def converse(
    stores: Stores, org: str, request: Request, task_queue: str, id: str, *, follow_up: bool = False
) -> tuple[MissionKey, bool]:
    """Give a message to its conversation's live Mission, or else start one with it. True if it started one."""
    conversation, text, db = request.conversation or "", request.request, stores.db
    check_timezone(request.timezone or "UTC")
    # A follow-up's files are those of the Mission that it follows, and the next one finds them by itself.
    files = () if follow_up else request.files
    message = to_json([text, *(file.model_dump() for file in files)]) if files else text
    fresh = mission_of_message(conversation, id)
    gone = ""
    for _ in range(_ROUNDS):
        live = await live_mission(stores, org, conversation)
        if live and live.trial:
            raise Refused(cannot_go_on(live.id))
        wanted = live.id if live else fresh
        target = await conversations.direct_message(db, org, conversation, request.user, id, message, wanted, gone)
        key = MissionKey(org=org, id=target)
        row = await missions.find(db, key)
        if target == fresh:
            stored = await missions.request_of(db, row) if row and not row.request_lost else None
            try:
                await launch(stores, key, stored or request, task_queue)
                return key, True
            except missions.Busy:
                pass
        elif row:
            if not row.chain:
                # Whoever reserved it has yet to start its workflow, or died before they could.
                await launch(stores, key, await missions.request_of(db, row), row.task_queue)
            sender = await documents.put(db, row, request.model_dump(mode="json", include={*Sender.model_fields}))
            said = f"{text}\n\n{await _hand_files(stores, row, request, id)}" if files else text
            if await post(stores, row, "message", said, id=id, by=request.user, sender=sender, follow_up=follow_up):
                return key, False
            async with db.session(row) as session:
                if await reading.receipt(session, id):
                    return key, False
        gone = target
    raise Unavailable(f"conversation {conversation!r} is just changing Missions: send the message again")
