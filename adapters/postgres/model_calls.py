"""Recording model calls: their tries, their streamed pieces, and the final reply.

A call's row is first written when there is something to tell. The latest try to write owns it, and the pieces
of every earlier one are then declared void, so a reader never has two tries to choose from.
"""

import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from ...domain.base import JsonObject, to_json
from ...domain.errors import Unavailable
from ...domain.llm.call_record import PromptRecord
from ...domain.llm.replies import Reply
from ...domain.llm.tokens import prose_tokens
from ...domain.missions.request import AttemptKey, MissionKey
from .database import Database, Session, Transaction
from .restores.incarnation import compared
from .watch import hint

Piece = Literal["text", "reasoning"]

_TOKENS = ("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens")
_CALL = "org = $1 AND mission = $2 AND key = $3 AND input_hash = $4"
_TAKEN_OVER = "its worker stopped answering, and another try took over"


def _token() -> str:
    return uuid.uuid4().hex[:12]


@dataclass(kw_only=True)
class ModelTry:
    """One request to one model. Tries with the same `key` and `input_hash` belong to one call."""

    key: str
    input_hash: str
    operation: str
    attempt: AttemptKey | None
    profile: str
    model: str
    endpoint: str
    price: Callable[[Reply], float | None]
    sent: PromptRecord
    options: JsonObject = field(default_factory=JsonObject)
    token: str = field(default_factory=_token)
    shown: dict[Piece, str] = field(default_factory=dict[Piece, str])
    """What readers have been given of it."""
    earlier_tokens: list[str] = field(default_factory=list[str])

    def begin_again(self) -> None:
        """Count as another try, so that readers discard what they have of this one."""
        self.earlier_tokens.append(self.token)
        self.token, self.shown = _token(), {}

    def about(self, call: int, number: int) -> JsonObject:
        return {"call": call, "try": number, "operation": self.operation, "task": self.attempt and self.attempt.task}


@dataclass(frozen=True)
class _Row:
    number: int
    tries: int
    token: str
    streaming: bool
    error: str | None
    answered: bool


async def stored_reply(session: Session, key: str, input_hash: str) -> Reply | None:
    reply = await session.value(f"SELECT reply FROM perdure.model_calls WHERE {_CALL}", key, input_hash)
    return Reply.model_validate(reply) if reply is not None else None


async def answered(session: Session, prefix: str) -> list[str]:
    """The keys of the answered calls that begin with `prefix`, without it."""
    rows = await session.fetch(
        """SELECT key FROM perdure.model_calls
           WHERE org = $1 AND mission = $2 AND starts_with(key, $3) AND reply IS NOT NULL""",
        prefix,
    )
    return [key.removeprefix(prefix) for (key,) in rows]


async def receipt(session: Session, key: str, input_hash: str) -> tuple[str, datetime, dict[str, int]]:
    """The model, the time and the tokens of a call that has been answered."""
    row = await session.row(
        f"SELECT model, time, {', '.join(_TOKENS)} FROM perdure.model_calls WHERE {_CALL}", key, input_hash
    )
    if not row:
        raise Unavailable("the record of a model call has been lost, as by a restore of Postgres")
    model, time, *counts = row
    return model, time, {name: count or 0 for name, count in zip(_TOKENS, counts, strict=True)}


def _facts(try_: ModelTry) -> dict[str, Any]:
    sent = try_.sent.model_dump(mode="json", exclude_defaults=True)
    return {name: getattr(try_, name) for name in ("profile", "model", "endpoint", "options", "token")} | {"sent": sent}


async def _first(tx: Transaction, try_: ModelTry, **outcome: object) -> JsonObject | None:
    """Write a call's first try, and give what its events say of it. None if the call has a row already."""
    number, attempt = tx.mission.calls_begun + 1, try_.attempt
    if not await tx.insert(
        "model_calls",
        "ON CONFLICT DO NOTHING RETURNING true",
        key=try_.key,
        input_hash=try_.input_hash,
        number=number,
        operation=try_.operation,
        task=attempt and attempt.task,
        attempt=attempt and attempt.number,
        **_facts(try_),
        **outcome,
    ):
        return None
    tx.update(calls_begun=number)
    return try_.about(number, 1)


async def _find(tx: Transaction, try_: ModelTry) -> _Row | None:
    """A try that has shown text has a row, unless a restore of Postgres has lost both."""
    columns = "number, tries, token, streaming, error, reply IS NOT NULL"
    row = await tx.row(f"SELECT {columns} FROM perdure.model_calls WHERE {_CALL}", try_.key, try_.input_hash)
    return _Row(*row) if row else None


async def _row(tx: Transaction, try_: ModelTry) -> _Row:
    row = await _find(tx, try_)
    assert row, "the call's first try has been written"
    return row


async def _take(tx: Transaction, try_: ModelTry, row: _Row, **outcome: Any) -> JsonObject:
    new = row.token != try_.token
    if new and row.streaming:
        lost = {} if row.token in try_.earlier_tokens else await _count_lost_try(tx, try_, row)
        tx.emit("model.failed", try_.about(row.number, row.tries) | lost | {"error": _TAKEN_OVER})
    values = _facts(try_) | {"tries": row.tries + new, "streaming": False, "error": None} | outcome
    added = (*_TOKENS, "cost", "replies")
    changes = (
        f"{name} = coalesce({name} + ${n}, ${n}, {name})" if name in added else f"{name} = ${n}"
        for n, name in enumerate(values, 5)
    )
    await tx.value(
        f"UPDATE perdure.model_calls SET {', '.join(changes)} WHERE {_CALL}",
        try_.key,
        try_.input_hash,
        *values.values(),
    )
    return try_.about(row.number, row.tries + new)


async def _count_lost_try(tx: Transaction, try_: ModelTry, row: _Row) -> JsonObject:
    """The try that `try_` takes over from will never tell what it cost. Its prompt and its pieces give an estimate."""
    [(sent, model, began)] = await tx.fetch(
        f"SELECT sent, model, time FROM perdure.model_calls WHERE {_CALL}", try_.key, try_.input_hash
    )
    pieces = await tx.fetch(
        """SELECT data FROM perdure.events
           WHERE org = $1 AND mission = $2 AND time >= $3 AND type IN ('model.text', 'model.reasoning')""",
        began,
    )
    written = sum(len(data["text"]) for (data,) in pieces if (data["call"], data["try"]) == (row.number, row.tries))
    spent = Reply(input_tokens=sent["tokens"], output_tokens=prose_tokens(written), estimated=True)
    return await _count_cut_short(tx, try_, spent, try_.price(spent) if model == try_.model else None)


async def _count_cut_short(tx: Transaction, try_: ModelTry, spent: Reply, cost: float | None) -> JsonObject:
    """What its event says of its usage. It counts as a call if the model had begun to reply."""
    calls = int(spent.output_tokens > 0)
    await tx.value(
        f"""UPDATE perdure.model_calls SET input_tokens = input_tokens + $5, output_tokens = output_tokens + $6,
            cost = coalesce(cost + $7, $7, cost), replies = replies + $8, was_priced = $7 IS NOT NULL
            WHERE {_CALL}""",
        *(try_.key, try_.input_hash, spent.input_tokens, spent.output_tokens, cost, calls),
    )
    _add_usage(tx, spent, cost, calls)
    return spent.model_dump(include={*_TOKENS, "estimated"}) | {"cost": cost}


def _emit_pieces(tx: Transaction, about: JsonObject, pieces: Mapping[Piece, str]) -> None:
    for kind in ("reasoning", "text"):
        if text := pieces.get(kind):
            tx.emit(f"model.{kind}", about | {"text": text})


async def stream(tx: Transaction, try_: ModelTry, pieces: Mapping[Piece, str]) -> JsonObject | None:
    """What the try's events say of it. None if it has been overtaken, and must show no more."""
    if tx.mission.ended_at:
        return None
    if not (about := None if try_.shown else await _first(tx, try_, streaming=True)):
        row = await _find(tx, try_)
        if not row or row.answered or (try_.shown and row.token != try_.token):
            return None
        about = try_.about(row.number, row.tries) if try_.shown else await _take(tx, try_, row, streaming=True)
    _emit_pieces(tx, about, pieces)
    return about


@dataclass(frozen=True)
class NextPiece:
    """More of a try that has streamed before. `data` is its event's."""

    mission: MissionKey
    try_: ModelTry
    kind: Piece
    data: JsonObject


# The call and the attempt are locked too, because only a row that is locked is read as it is now.
_ADD_PIECES = f"""
    WITH allowed AS MATERIALIZED (
        SELECT p.place, p.type, p.data, m.*
        FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::int[], $8::text[],
                    $9::text[]) WITH ORDINALITY p (org, mission, key, hash, token, task, attempt, type, data, place),
        LATERAL (SELECT org, id, user_id, sequence FROM perdure.missions
                 WHERE org = p.org AND id = p.mission AND ended_at IS NULL
                 AND {compared("missions.namespace")} IS NOT NULL FOR NO KEY UPDATE SKIP LOCKED) m,
        LATERAL (SELECT FROM perdure.model_calls
                 WHERE org = m.org AND mission = m.id AND key = p.key AND input_hash = p.hash AND token = p.token
                 AND reply IS NULL FOR SHARE SKIP LOCKED) c
        LEFT JOIN LATERAL (SELECT true FROM perdure.attempts
                           WHERE org = m.org AND mission = m.id AND task = p.task AND attempt = p.attempt
                           AND closed_at IS NULL FOR SHARE SKIP LOCKED) a (is_open) ON true
        WHERE (p.task IS NULL OR a.is_open) AND NOT EXISTS (
            SELECT FROM perdure.webhooks w
            WHERE w.org = m.org AND (w.mission IS NULL OR w.mission = m.id) AND p.type = ANY(w.events))),
    told AS (
        INSERT INTO perdure.events (org, mission, user_id, sequence, type, data, refs)
        SELECT org, id, user_id, sequence + row_number() OVER (PARTITION BY org, id ORDER BY place),
               type, data::json, '{{}}'
        FROM allowed RETURNING org, mission, sequence),
    numbered AS (
        UPDATE perdure.missions m SET sequence = t.last
        FROM (SELECT org, mission, max(sequence) AS last FROM told GROUP BY org, mission) t
        WHERE m.org = t.org AND m.id = t.mission)
    SELECT place FROM allowed"""


async def add_pieces(db: Database, pieces: Sequence[NextPiece]) -> list[bool]:
    """Commit pieces of many Missions in one statement, and say of each whether it was written.

    One is left for `stream` if its Mission is locked, a webhook wants it, its try may show no more, or the database
    may have been restored.
    """
    rows = [
        (
            *(piece.mission.org, piece.mission.id, piece.try_.key, piece.try_.input_hash, piece.try_.token),
            *((attempt.task, attempt.number) if (attempt := piece.try_.attempt) else (None, None)),
            *(f"model.{piece.kind}", to_json(piece.data)),
        )
        for piece in pieces
    ]
    async with db.connection() as connection:
        written: set[int] = {place - 1 for (place,) in await connection.fetch(_ADD_PIECES, *zip(*rows, strict=True))}
    for place in written:
        hint(pieces[place].mission.org, pieces[place].mission.id, is_outcome=False)
    return [place in written for place in range(len(pieces))]


async def fail(tx: Transaction, try_: ModelTry, error: str, spent: Reply | None) -> None:
    """`spent` is an estimate, for a try that was broken off from this side."""
    news = True
    if not (about := await _first(tx, try_, error=error)):
        row = await _row(tx, try_)
        if row.answered or (row.token != try_.token and (try_.shown or row.streaming)):
            return
        # An outage of an hour is one event, not one for each try.
        news = row.streaming or row.error != error
        about = await _take(tx, try_, row, error=error)
    usage = await _count_cut_short(tx, try_, spent, try_.price(spent)) if spent else {}
    if news and not tx.mission.ended_at:
        tx.emit("model.failed", about | usage | {"profile": try_.profile, "model": try_.model, "error": error})


async def record(tx: Transaction, try_: ModelTry, reply: Reply, whole: Mapping[Piece, str]) -> bool:
    """Store a reply with its usage and its events. False if another try's got there first, and stands.

    `whole` is all that readers are to have of it. A reply that is distrusted is paid for, but not kept.
    """
    shown, cost = try_.shown, try_.price(reply)
    usage = reply.model_dump(include=set(_TOKENS)) | {"cost": cost}
    kept = None if reply.distrust else reply.model_dump(mode="json", exclude_defaults=True, exclude=set(usage))
    outcome = usage | {"reply": kept, "error": reply.distrust, "replies": 1, "was_priced": cost is not None}
    row = await _find(tx, try_) if shown else None
    if about := None if row else await _first(tx, try_, **outcome):
        shown = {}
    else:
        if (row := row or await _row(tx, try_)).answered:
            return False
        shown = shown if row.token == try_.token else {}
        about = await _take(tx, try_, row, **outcome)
    _add_usage(tx, reply, cost)
    facts = {**about, "profile": try_.profile, "model": try_.model, **usage, "estimated": reply.estimated}
    if reply.distrust:
        if not tx.mission.ended_at:
            tx.emit("model.failed", facts | {"error": reply.distrust})
        return True
    seen: dict[Piece, str] = {kind: shown.get(kind, "") for kind in whole}
    _emit_pieces(
        tx, about, {kind: text[len(seen[kind]) :] for kind, text in whole.items() if text.startswith(seen[kind])}
    )
    tx.emit("model.replied", facts | {"text": whole.get("text")})
    return True


async def record_discarded(tx: Transaction, try_: ModelTry, spent: Reply, why: str) -> None:
    """Count a call that nobody has seen anything of, and that nothing acts on."""
    cost = try_.price(spent)
    usage = spent.model_dump(include=set(_TOKENS)) | {"cost": cost}
    if about := await _first(tx, try_, **usage, error=why, replies=1):
        _add_usage(tx, spent, cost)
        if not tx.mission.ended_at:
            facts = {**about, "profile": try_.profile, "model": try_.model, **usage, "estimated": spent.estimated}
            tx.emit("model.replied", facts | {"text": None})


def _add_usage(tx: Transaction, reply: Reply, cost: float | None, calls: int = 1) -> None:
    mission, cached = tx.mission, reply.cached_tokens
    tx.update(
        input_tokens=mission.input_tokens + reply.input_tokens,
        output_tokens=mission.output_tokens + reply.output_tokens,
        cached_tokens=mission.cached_tokens if cached is None else (mission.cached_tokens or 0) + cached,
        cache_write_tokens=mission.cache_write_tokens + reply.cache_write_tokens,
        model_calls=mission.model_calls + calls,
        cost=mission.cost if cost is None else (mission.cost or 0) + cost,
    )


async def paid_tries(session: Session, key: str, input_hash: str) -> int:
    return await session.value(f"SELECT replies FROM perdure.model_calls WHERE {_CALL}", key, input_hash) or 0


async def empty_replies(session: Session, task: str | None, profile: str, last: int) -> int:
    """How many are empty of the profile's `last` replies to a Task or, with none, to the Mission's stages."""
    rows = await session.fetch(
        """SELECT reply FROM perdure.model_calls WHERE org = $1 AND mission = $2 AND task IS NOT DISTINCT FROM $3
           AND profile = $4 AND reply IS NOT NULL ORDER BY number DESC LIMIT $5""",
        *(task, profile, last),
    )
    return sum(Reply.model_validate(reply).is_empty for (reply,) in rows)


async def has_worked(session: Session, endpoint: str, profile: str) -> bool:
    """Whether the endpoint has ever answered, or the profile has in this Mission, on whichever worker."""
    return await session.value(
        """SELECT EXISTS (SELECT FROM perdure.model_calls WHERE endpoint = $3 AND reply IS NOT NULL)
               OR EXISTS (SELECT FROM perdure.model_calls
                          WHERE org = $1 AND mission = $2 AND profile = $4 AND reply IS NOT NULL)""",
        endpoint,
        profile,
    )
