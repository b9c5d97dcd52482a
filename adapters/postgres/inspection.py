"""Reading a Mission's model calls, transcripts and notes, for inspection."""

import json
from collections.abc import Callable
from itertools import groupby
from typing import Any, cast

from ...domain.agents.loop_guard import is_failure
from ...domain.agents.transcripts import AttemptVerdict, Transcript, TranscriptMessage, TranscriptTurn
from ...domain.base import JsonObject
from ...domain.errors import NotFound
from ...domain.llm.call_record import ModelCall, ModelCallDetails, PromptRecord, omissions
from ...domain.llm.compaction import Compaction, Line, arrange
from ...domain.llm.messages import Message, alternating
from ...domain.missions.request import AttemptKey
from ...domain.missions.view import BoardNote
from ...domain.secrets import in_strings
from . import attempts, documents, notes, secrets
from .database import Database, MissionRow, Session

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


async def attempt_numbers(session: Session, task: str) -> list[int]:
    sql = "SELECT attempt FROM perdure.attempts WHERE org = $1 AND mission = $2 AND task = $3 ORDER BY attempt"
    return [number for (number,) in await session.fetch(sql, task)]


async def turns(db: Database, mission: MissionRow, key: AttemptKey, first: int) -> Transcript:
    """An attempt from that turn on."""
    redact = (await secrets.load(db, mission)).redact
    async with db.session(mission) as session:
        # First, so that a verdict never comes without the last turn.
        attempt = await attempts.get(session, key)
        messages = await _messages(session, key, first, redact)
        rows = await session.fetch(
            f"""SELECT {_LISTED}, key FROM perdure.model_calls
                WHERE org = $1 AND mission = $2 AND task = $3 AND attempt = $4 ORDER BY reply IS NOT NULL, number""",
            *(key.task, key.number),
        )
        compactions = await _compactions(session, key)
    # Of several calls for one turn, the last that was answered stands.
    writers = {row["key"]: row["number"] for row in rows}
    of_turns = {key.turn(number) for number in range(1, max(messages, default=0) + 1)}
    others = sorted((row for row in rows if row["key"] not in of_turns), key=lambda row: row["number"])
    verdict = AttemptVerdict(status="stopped") if attempt.closed else None
    if outcome := attempt.outcome:
        [text] = await documents.texts(db, mission, [outcome.text])
        verdict = AttemptVerdict(status=outcome.status, text=redact(text), shortfall=outcome.shortfall)
    return Transcript(
        mission=mission.id,
        attempt=key.number,
        turns=tuple(
            TranscriptTurn(
                number=number,
                messages=tuple(own),
                call=writers.get(key.turn(number)),
                compaction=compactions.get(number),
            )
            for number, own in messages.items()
        ),
        other_calls=tuple(ModelCall.model_validate({**row, "usage": dict(row)}) for row in others),
        verdict=verdict,
    )


async def _messages(
    session: Session, key: AttemptKey, first: int, redact: Callable[[str], str]
) -> dict[int, list[TranscriptMessage]]:
    """By turn."""
    lines = await attempts.transcript(session, key, first, 2**31 - 1)
    rows = await session.fetch(
        """SELECT turn, ordinal, tool, arguments FROM perdure.tool_calls
           WHERE org = $1 AND mission = $2 AND task = $3 AND attempt = $4 AND turn >= $5""",
        *(key.task, key.number, first),
    )
    called = {(turn, ordinal): {"tool": tool, "arguments": arguments} for turn, ordinal, tool, arguments in rows}

    def shown(line: Line) -> TranscriptMessage:
        call = called.get(line.position, {}) if line.message.role == "tool" else {}
        texts = in_strings({"message": line.message.record(), **call}, redact)
        return TranscriptMessage.model_validate({**texts, "failed": is_failure(line.mark)})

    return {turn: [*map(shown, own)] for turn, own in groupby(lines, lambda line: line.turn)}


async def _compactions(session: Session, key: AttemptKey) -> dict[int, JsonObject]:
    """By the turn that each made room for."""
    rows = await session.fetch(
        "SELECT data FROM perdure.events WHERE org = $1 AND mission = $2 AND type = 'context.compacted'"
    )
    return {data["turn"]: data for (data,) in rows if (data["task"], data["attempt"]) == (key.task, key.number)}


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
