"""Signals become messages: checked, stored and, for free text, classified."""

from typing import cast

from pydantic import ValidationError

from ...adapters import stalls
from ...adapters.postgres import artifacts, conversations, documents, interactions, missions, reading
from ...adapters.postgres.attempts import CallRow
from ...adapters.postgres.database import Database, MissionRow
from ...adapters.redaction import redact
from ...authoring.stages import read_as
from ...domain.base import JsonObject, Ref, digest, faults_of
from ...domain.errors import InvalidInput, NotFound, Refused
from ...domain.interactions.answers import Answer, Question, term_id
from ...domain.interactions.kinds import KINDS
from ...domain.interactions.vague_terms import meaning_of
from ...domain.llm import conversation_prompts, prompts
from ...domain.llm.fitting import Sectioned
from ...domain.missions.changes import MessageKind
from ...domain.missions.request import Attachment, MissionKey, Origin, Request
from ...domain.missions.steering import Sender, Signal, refusal
from ...domain.missions.verdicts import Meaning
from ...domain.missions.view import picture, references
from ...domain.payloads.attempt import CallKey
from ...domain.payloads.signals import Forward, RawSignal, SignalInput, SteeringMessage, Unclassified
from ...domain.text import abridge, clip, headline
from ...domain.trials.marker import Stop, cannot_go_on
from ...domain.trials.replaying import as_given
from ...services.missions import start
from ..agents.background import conversation_of
from ..agents.selection import assignment
from ..runtime.endings import CallFailed
from ..runtime.mission import MissionContext
from ..runtime.vault import Vault
from ..runtime.worker_state import WorkerState
from ..tools.call import PendingCall
from ..trials import answers
from ..trials.stopping import stop
from ..waits.notify import receive_notification
from .edits import check_edit

_SURE_ENOUGH = 0.7
# Messages apply in order, so all that comes after free text waits for the model too.
_CLASSIFY_SECONDS = 30
_EARLIER_TURNS, _MOST_APPROVALS = 6, 10

_CLASSIFIER = """A user has sent a message to a Mission that is working for them. Decide what they mean by it, \
and reply with one JSON object such as {"kind": "guide", "confidence": 0.9}. The kinds:
- cancel: abandon the whole Mission ("please cancel", "never mind, forget it")
- pause: stop for now
- resume: carry on after a pause
- guide: how to do the work ("stop using tables", "keep it short"). Add "task" if it is for one Task only
- revise_goal: a change to what is wanted ("only the March orders")
- status: a question about progress
- answer: an answer to one of the open questions. Add "interaction" with its id
- follow_up: a further goal, for after this one
A yes, a no or a correction to one of the open approvals is guide, and not cancel or resume.
Go by the meaning, not by single words. If you are in doubt, it is guide."""


async def receive(worker: WorkerState, received: SignalInput) -> SteeringMessage:
    if received.unchecked:
        return await _check_edit(worker, received.mission, received.unchecked)
    raw = received.mail
    message = SteeringMessage(id=raw.id, kind=raw.kind, sent_as=raw.kind, fault=raw.fault)
    if raw.fault:
        return message
    row = await worker.db.mission(received.mission)
    vault = Vault(worker.db, row)
    await vault.open(row)
    if raw.recorded:
        return await _answer_in_trial(await worker.open_mission(row), message, cast(str, raw.payload))
    try:
        if row.trial and raw.kind == "message":
            raise Refused(cannot_go_on(row.id))
        if raw.kind == "notify":
            return await receive_notification(worker.stores, row, raw)
        signal = _signal(raw)
        message = message.model_copy(
            update={"id": signal.id or raw.id, "task": signal.task, "by": signal.by, "undo": signal.undo}
        )
        if signal.sender:
            await _sender(worker.db, row, signal.sender)
            message = message.model_copy(update={"sender": signal.sender})
        if signal.undo and row.status in ("failed", "cancelled") and row.release:
            fault = await reading.why_not_to_undo(worker.db, row)
            return message.model_copy(update={"undoes_ended": True, "fault": fault})
        if raw.kind == "answer":
            return await _answer(worker.db, row, vault, message, signal, expired=raw.expired)
        if raw.kind in ("guide", "revise_goal", "message"):
            kind = "follow_up" if signal.follow_up else raw.kind
            text = await _text(worker.db, row, vault, signal)
            return message.model_copy(
                update={"kind": await _taken_as(worker.db, row, kind), "sent_as": kind, "text": text}
            )
    except (InvalidInput, NotFound, Refused) as error:
        return message.model_copy(update={"fault": headline(redact(str(error)), 400)})
    return message


async def _answer_in_trial(mission: MissionContext, message: SteeringMessage, id: str) -> SteeringMessage:
    """The original's answer, or else the cancel that stops the Mission."""
    found = await answers.answer_for(mission, id)
    if not isinstance(found, Stop):
        signal = Signal(interaction=id, text=as_given(found.answer), by=found.by)
        try:
            return await _answer(mission.db, mission.row, mission.vault, message, signal, expired=found.expired)
        except (InvalidInput, Refused) as error:
            found = answers.refused(str(error))
    await stop(mission, found)
    return message.model_copy(update={"kind": "cancel", "sent_as": "cancel", "by": "trial"})


async def _check_edit(worker: WorkerState, key: MissionKey, message: SteeringMessage) -> SteeringMessage:
    mission = await worker.open_mission(await worker.db.mission(key))

    async def open_call(at: CallKey, row: CallRow) -> PendingCall:
        work = await assignment(mission, at.turn.attempt, worker.gateway, worker.assignments)
        return PendingCall(mission, worker.env, worker.stores.telemetry, at, row, work)

    return await check_edit(mission, open_call, message)


async def _taken_as(db: Database, row: MissionRow, kind: MessageKind) -> MessageKind:
    """A Mission with a job has no plan to revise: a new one would run Tasks whose results nothing reads."""
    return "guide" if kind == "revise_goal" and (await missions.request_of(db, row)).job else kind


def _signal(raw: RawSignal) -> Signal:
    try:
        signal = Signal.model_validate(raw.payload if isinstance(raw.payload, dict) else {"text": raw.payload})
    except ValidationError as error:
        raise InvalidInput(
            f'the signal has the wrong shape ({"; ".join(faults_of(error))}): send "text" or {{"text": "..."}}'
        ) from None
    for field, kind in {"task": "guide", "undo": "cancel", "interaction": "answer", "follow_up": "message"}.items():
        if getattr(signal, field) and raw.kind != kind:
            raise InvalidInput(f"only the signal `{kind}` takes `{field}`: send `{raw.kind}` without it")
    return signal


async def _sender(db: Database, row: MissionRow, ref: Ref) -> Sender:
    try:
        return Sender.model_validate(await documents.get(db, row, ref))
    except ValidationError:
        raise InvalidInput("`sender` is set by the SDK alone: send the signal without it") from None


async def _text(db: Database, row: MissionRow, vault: Vault, signal: Signal) -> Ref:
    text = await documents.get(db, row, signal.ref) if signal.ref else signal.text
    if not isinstance(text, str) or not text.strip():
        raise InvalidInput('the signal has no text: send "text" or {"text": "..."}')
    hidden = await vault.hide(text)
    return signal.ref if signal.ref and hidden == text else await documents.put(db, row, hidden)


async def _answer(
    db: Database, row: MissionRow, vault: Vault, message: SteeringMessage, signal: Signal, *, expired: bool = False
) -> SteeringMessage:
    async with db.session(row) as session:
        # A repeat, or a signal that a reset applies again, must not answer whatever has been asked since.
        if await reading.receipt(session, message.id):
            return message.model_copy(update={"kind": "answer"})
    if signal.ref:
        # The SDK has checked and stored this answer already.
        async with db.session(row) as session:
            asked = await interactions.find(session, signal.interaction or "")
        if not (asked and asked.answered and asked.answered.answer == signal.ref):
            raise Refused("no such answer is stored: send the answer itself")
        answered = asked.answered
    else:
        taken = await interactions.take_answer(db, row, signal.interaction, signal.text, signal.by, expired=expired)
        asked, answered = taken.row, taken.answered
        if answered.by != signal.by and not expired:
            # Somebody else gave the same answer first, and it is their message that applies it.
            return message.model_copy(update={"kind": "answer"})
    answer = Answer.model_validate(await documents.get(db, row, answered.answer))
    said, unchecked = answer.text, answer.arguments is not None and asked.status == "open" and not answered.expired
    amendment = None
    if asked.ask.task is None and asked.ask.question:
        question = Question.model_validate(await documents.get(db, row, asked.ask.question))
        amendment = f"Asked: {question.prompt}\nThe user answered: {said}"
        release = await missions.release_of(db, row)
        for term in release.vocabulary if release else ():
            if term_id(term.term) == asked.ask.id:
                amendment = f'By "{term.term}" the user means: {meaning_of(term, said)}'
    elif answered.action in ("approve_plan", "reject_plan") and said:
        amendment = f"About the plan, the user said: {said}"
    text = await documents.put(db, row, await vault.hide(amendment)) if amendment else None
    read = {"kind": "answer", "answered": answered, "text": text, "task": None, "unchecked": unchecked}
    return message.model_copy(update=read)


async def classify(worker: WorkerState, unclassified: Unclassified) -> SteeringMessage:
    db, message = worker.db, unclassified.message
    row = await db.mission(unclassified.mission)
    mission, state = await worker.open_mission(row), await reading.state_of(db, row)
    texts = await mission.documents([*references(state), message.text])
    view, text = (picture(row.id, state, texts, mission.pinned.asked), cast(str, texts[message.text or ""]))
    # Only a question can be answered this way. What a model reads into a message never approves anything.
    questions = {item.id: clip(item.prompt, 1000) for item in view.interactions if KINDS[item.kind].takes_text}
    situation: JsonObject = {
        "goal": abridge(view.goal or "", 4000),
        "status": view.status,
        "tasks": [{"id": task.id, "title": task.title, "status": task.status} for task in view.tasks[:100]],
        "open_questions": dict(questions),
    }
    if approvals := [item for item in view.interactions if not KINDS[item.kind].takes_text]:
        situation["open_approvals"] = [clip(item.prompt, 500) for item in approvals[:_MOST_APPROVALS]]
    earlier = (await conversation_of(mission)).earlier
    said = Sectioned(
        conversation_prompts.as_section(earlier.latest(_EARLIER_TURNS).within(1000, 200)),
        prompts.records("the Mission's state", "The Mission", "mission", [situation]),
        prompts.passage("the message", "The message", abridge(text, 8000)),
    )
    turns = [("system", prompts.joined(_CLASSIFIER, prompts.AS_DATA)), ("user", said)]
    call = worker.gateway.call(mission, "classify", f"classify/{message.id}")
    try:
        async with stalls.timeout(_CLASSIFY_SECONDS):
            meaning = read_as(Meaning, await call.text(turns, Meaning.model_json_schema()))
    except (CallFailed, InvalidInput, TimeoutError):
        meaning = Meaning(kind="guide")
    if meaning.confidence < _SURE_ENOUGH:
        meaning = Meaning(kind="guide")
    if meaning.kind == "answer":
        id = meaning.interaction if meaning.interaction in questions or len(questions) != 1 else next(iter(questions))
        if id in questions:
            try:
                signal = Signal(interaction=id, text=text, by=message.by)
                return await _answer(db, row, mission.vault, message, signal)
            except Refused as error:
                return message.model_copy(update={"kind": "answer", "fault": headline(redact(str(error)), 400)})
        meaning = Meaning(kind="guide")
    task = (
        meaning.task if meaning.kind == "guide" and meaning.task and not refusal(state, "guide", meaning.task) else None
    )
    return message.model_copy(update={"kind": await _taken_as(db, row, meaning.kind), "task": task})


async def forward(worker: WorkerState, order: Forward) -> None:
    """Start a follow-up goal, or queue it with the Mission that the conversation has by now."""
    row, follow_up = await worker.db.mission(order.mission), order.follow_up
    [text] = await documents.texts(worker.db, row, [follow_up.text])
    mission = await worker.open_mission(row)
    sender = await _sender(worker.db, row, follow_up.sender) if follow_up.sender else mission.pinned.request
    async with worker.db.session(row) as session:
        left = {each.name: Attachment(**dict(each)) for each in await artifacts.in_folder(session)}
    request = Request(
        **mission.pinned.request.model_dump(include={"app", "limits", "hosted", "review", "leases"}),
        # As the Mission has left them.
        files=tuple(left.get(file.name, file) if file.sha256 else file for file in mission.pinned.request.files),
        **sender.model_dump(include={*Sender.model_fields}),
        # A Mission that is already live would not know this one's markers.
        request=mission.vault.reveal(text),
        conversation=row.conversation,
        origin=Origin(mission=row.id, relation="follow_up"),
    )
    id = f"after-{digest(f'{row.id}/{follow_up.message}')[:16]}"
    key, _ = await start.converse(worker.stores, row.org, request, row.task_queue, id, follow_up=True)
    async with worker.db.locked(order.mission) as tx:
        if await conversations.add_follow_up_receipt(tx, id, key.id):
            tx.emit("follow_up.started", {"message": follow_up.message, "mission": key.id})
