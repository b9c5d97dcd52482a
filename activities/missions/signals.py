"""Signals become messages: checked, stored and, for free text, classified."""

import asyncio
from typing import cast

from pydantic import ValidationError

from ...adapters.postgres import conversations, documents, interactions, missions, reading
from ...adapters.postgres.database import Database, MissionRow
from ...adapters.redaction import redact
from ...authoring.stages import read_as
from ...domain.base import JsonObject, Ref, digest, faults_of
from ...domain.errors import InvalidInput, NotFound, Refused
from ...domain.interactions.answers import Answer, Question, term_id
from ...domain.interactions.kinds import KINDS
from ...domain.interactions.vague_terms import meaning_of
from ...domain.llm import prompts
from ...domain.llm.fitting import Sectioned
from ...domain.missions.changes import MessageKind
from ...domain.missions.request import Origin, Request
from ...domain.missions.steering import Sender, Signal, refusal
from ...domain.missions.verdicts import Meaning
from ...domain.missions.view import picture, references
from ...domain.payloads.signals import Forward, RawSignal, SignalInput, SteeringMessage, Unclassified
from ...domain.text import abridge, clip, headline
from ...services.missions import start
from ..llm.gateway import ModelGateway
from ..runtime.context import CallFailed, WorkerState
from ..runtime.vault import Vault

_SURE_ENOUGH = 0.7
# Messages apply in order, so all that comes after free text waits for the model too.
_PATIENCE_SECONDS = 30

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
Go by the meaning, not by single words. If you are in doubt, it is guide."""


async def receive(rt: WorkerState, delivery: SignalInput) -> SteeringMessage:
    mail = delivery.mail
    message = SteeringMessage(id=mail.id, kind=mail.kind, sent_as=mail.kind, fault=mail.fault)
    if mail.fault:
        return message
    mission = await rt.db.mission(delivery.mission)
    vault = Vault(rt.db, mission)
    await vault.open(mission)
    try:
        signal = _signal(mail)
        message = message.model_copy(
            update={"id": signal.id or mail.id, "task": signal.task, "by": signal.by, "undo": signal.undo}
        )
        if signal.sender:
            await _sender(rt.db, mission, signal.sender)
            message = message.model_copy(update={"sender": signal.sender})
        if mail.kind == "answer":
            return await _answer(rt.db, mission, vault, message, signal, expired=mail.expired)
        if mail.kind in ("guide", "revise_goal", "message"):
            kind = "follow_up" if signal.follow_up else mail.kind
            text = await _text(rt.db, mission, vault, signal)
            return message.model_copy(
                update={"kind": await _taken_as(rt.db, mission, kind), "sent_as": kind, "text": text}
            )
    except (InvalidInput, NotFound, Refused) as error:
        return message.model_copy(update={"fault": headline(redact(str(error)), 400)})
    return message


async def _taken_as(db: Database, mission: MissionRow, kind: MessageKind) -> MessageKind:
    """A Mission with a job has no plan to revise: a new one would run Tasks whose results nothing reads."""
    return "guide" if kind == "revise_goal" and (await missions.request_of(db, mission)).job else kind


def _signal(mail: RawSignal) -> Signal:
    try:
        signal = Signal.model_validate(mail.payload if isinstance(mail.payload, dict) else {"text": mail.payload})
    except ValidationError as error:
        raise InvalidInput(
            f'the signal has the wrong shape ({"; ".join(faults_of(error))}): send "text" or {{"text": "..."}}'
        ) from None
    for field, kind in {"task": "guide", "undo": "cancel", "interaction": "answer", "follow_up": "message"}.items():
        if getattr(signal, field) and mail.kind != kind:
            raise InvalidInput(f"only the signal `{kind}` takes `{field}`: send `{mail.kind}` without it")
    return signal


async def _sender(db: Database, mission: MissionRow, ref: Ref) -> Sender:
    try:
        return Sender.model_validate(await documents.get(db, mission, ref))
    except ValidationError:
        raise InvalidInput("`sender` is set by the SDK alone: send the signal without it") from None


async def _text(db: Database, mission: MissionRow, vault: Vault, signal: Signal) -> Ref:
    text = await documents.get(db, mission, signal.ref) if signal.ref else signal.text
    if not isinstance(text, str) or not text.strip():
        raise InvalidInput('the signal has no text: send "text" or {"text": "..."}')
    hidden = await vault.hide(text)
    return signal.ref if signal.ref and hidden == text else await documents.put(db, mission, hidden)


async def _answer(
    db: Database, mission: MissionRow, vault: Vault, message: SteeringMessage, signal: Signal, *, expired: bool = False
) -> SteeringMessage:
    async with db.session(mission) as session:
        # A repeat, or a signal that a reset applies again, must not answer whatever has been asked since.
        if await reading.receipt(session, message.id):
            return message.model_copy(update={"kind": "answer"})
    if signal.ref:
        # The SDK has checked and stored this answer already.
        async with db.session(mission) as session:
            row = await interactions.find(session, signal.interaction or "")
        if not (row and row.answered and row.answered.answer == signal.ref):
            raise Refused("no such answer is stored: send the answer itself")
        answered = row.answered
    else:
        row, answered = await interactions.take_answer(
            db, mission, signal.interaction, signal.text, signal.by, expired=expired
        )
    said = Answer.model_validate(await documents.get(db, mission, answered.answer)).text
    amendment = None
    if row.ask.task is None and row.ask.question:
        question = Question.model_validate(await documents.get(db, mission, row.ask.question))
        amendment = f"Asked: {question.prompt}\nThe user answered: {said}"
        release = await missions.release_of(db, mission)
        for term in release.vocabulary if release else ():
            if term_id(term.term) == row.ask.id:
                amendment = f'By "{term.term}" the user means: {meaning_of(term, said)}'
    elif answered.action in ("approve_plan", "reject_plan") and said:
        amendment = f"About the plan, the user said: {said}"
    text = await documents.put(db, mission, await vault.hide(amendment)) if amendment else None
    return message.model_copy(update={"kind": "answer", "answered": answered, "text": text, "task": None})


async def classify(rt: WorkerState, unclassified: Unclassified) -> SteeringMessage:
    db, message = rt.db, unclassified.message
    mission = await db.mission(unclassified.mission)
    scope, state = await rt.scope(mission), await reading.state_of(db, mission)
    texts = await scope.documents([*references(state), message.text])
    view, text = (picture(mission.id, state, texts, scope.pinned.asked), cast(str, texts[message.text or ""]))
    # Only a question can be answered this way. What a model reads into a message never approves anything.
    questions = {item.id: clip(item.prompt, 1000) for item in view.interactions if KINDS[item.kind].takes_text}
    situation: JsonObject = {
        "goal": abridge(view.goal or "", 4000),
        "status": view.status,
        "tasks": [{"id": task.id, "title": task.title, "status": task.status} for task in view.tasks[:100]],
        "open_questions": dict(questions),
    }
    said = Sectioned(
        prompts.records("the Mission's state", "The Mission", "mission", [situation]),
        prompts.passage("the message", "The message", abridge(text, 8000)),
    )
    turns = [("system", prompts.joined(_CLASSIFIER, prompts.AS_DATA)), ("user", said)]
    call = ModelGateway(scope, "classify", f"classify/{message.id}")
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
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
                return await _answer(db, mission, scope.vault, message, signal)
            except Refused as error:
                return message.model_copy(update={"kind": "answer", "fault": headline(redact(str(error)), 400)})
        meaning = Meaning(kind="guide")
    task = (
        meaning.task if meaning.kind == "guide" and meaning.task and not refusal(state, "guide", meaning.task) else None
    )
    return message.model_copy(update={"kind": await _taken_as(db, mission, meaning.kind), "task": task})


async def forward(rt: WorkerState, order: Forward) -> None:
    """Start a follow-up goal, or queue it with the Mission that the conversation has by now."""
    mission, follow_up = await rt.db.mission(order.mission), order.follow_up
    [text] = await documents.texts(rt.db, mission, [follow_up.text])
    scope = await rt.scope(mission)
    sender = await _sender(rt.db, mission, follow_up.sender) if follow_up.sender else scope.pinned.request
    request = Request(
        **scope.pinned.request.model_dump(include={"app", "limits", "files", "hosted", "review", "leases"}),
        **sender.model_dump(include={*Sender.model_fields}),
        # A Mission that is already live would not know this one's markers.
        request=scope.vault.reveal(text),
        conversation=mission.conversation,
        origin=Origin(mission=mission.id, relation="follow_up"),
    )
    id = f"after-{digest(f'{mission.id}/{follow_up.message}')[:16]}"
    key, _ = await start.converse(rt.stores, mission.org, request, mission.task_queue, id, follow_up=True)
    async with rt.db.locked(order.mission) as tx:
        if await conversations.add_follow_up_receipt(tx, id, key.id):
            tx.emit("follow_up.started", {"message": follow_up.message, "mission": key.id})
