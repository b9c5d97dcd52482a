"""Reading a Mission's model calls, transcripts and notes, for inspection."""

import json
from typing import Any, cast

from ...domain.base import JsonObject
from ...domain.errors import NotFound
from ...domain.llm.call_record import ModelCall, ModelCallDetails, PromptRecord, omissions
from ...domain.llm.compaction import Compaction, arrange
from ...domain.llm.messages import Message, alternating
from ...domain.missions.request import AttemptKey
from ...domain.missions.view import BoardNote
from ...domain.secrets import in_strings
from . import attempts, documents, notes, secrets
from .database import Database, MissionRow

_LISTED = """number, operation, task, attempt, profile, model, tries, time, error,
             input_tokens, output_tokens, cached_tokens, cache_write_tokens, cost, replies AS model_calls"""


async def calls(db: Database, mission: MissionRow) -> list[ModelCall]:
    async with db.session(mission) as session:
        rows = await session.fetch(
            f"SELECT {_LISTED} FROM perdure.model_calls WHERE org = $1 AND mission = $2 ORDER BY number"
        )
    return [ModelCall.model_validate({**row, "usage": dict(row)}) for row in rows]


async def transcript(db: Database, mission: MissionRow, key: AttemptKey, turn: int | None) -> list[JsonObject]:
    async with db.session(mission) as session:
        lines = await attempts.transcript(session, key, *((0, 2**31 - 1) if turn is None else (turn, turn)))
    return in_strings([line.message.record() for line in lines], (await secrets.load(db, mission)).redact)


async def board(db: Database, mission: MissionRow, after: int) -> list[BoardNote]:
    async with db.session(mission) as session:
        found = await notes.after(session, after)
    redact = (await secrets.load(db, mission)).redact
    return [note.model_copy(update={"text": redact(note.text)}) for note in found]


async def details(db: Database, mission: MissionRow, number: int) -> ModelCallDetails:
    async with db.session(mission) as session:
        row = await session.row(
            f"""SELECT {_LISTED}, sent, options, reply FROM perdure.model_calls
                WHERE org = $1 AND mission = $2 AND number = $3::numeric""",
            number,
        )
    if row is None:
        raise NotFound(f"Mission {mission.id!r} has no model call {number}: `perdure calls {mission.id}` lists them")
    sent = PromptRecord.model_validate(row["sent"])
    found = await documents.get_all(db, mission, [sent.compaction, sent.messages, *sent.rounds, sent.tools])
    compaction = Compaction.model_validate(found.get(sent.compaction or "", {}))
    parts = [cast(list[str], found[ref]) for ref in (sent.messages, *sent.rounds) if ref]
    messages = [Message.load(each) for part in parts for each in part]
    left_out = list(sent.left_out)
    if sent.until:
        key = AttemptKey(mission=mission.key, task=row["task"], number=row["attempt"])
        async with db.session(mission) as session:
            lines = await attempts.transcript(session, key, compaction.start[0], sent.until[0], brief=True)
            # What the brief lacks is missing from every later request too.
            opening = await session.value(
                """SELECT sent FROM perdure.model_calls WHERE org = $1 AND mission = $2 AND key = $3
                   AND reply IS NOT NULL ORDER BY number DESC""",
                key.turn(1),
            )
        messages = arrange([line for line in lines if line.position < sent.until], compaction) + messages
        left_out += [*PromptRecord.model_validate(opening).left_out, *compaction.left_out]
    messages = alternating(messages)
    request: dict[str, Any] = {**row["options"], "messages": [message.record() for message in messages]}
    if sent.tools:
        request["tools"] = json.loads(cast(str, found[sent.tools]))
    shown = {"request": request, "reply": row["reply"]}
    return ModelCallDetails.model_validate(
        {**row, "usage": dict(row), "api": sent.api, "window": sent.window, "estimated_tokens": sent.tokens}
        | {"left_out": left_out + omissions(messages, compaction)}
        | in_strings(shown, (await secrets.load(db, mission)).redact)
    )
