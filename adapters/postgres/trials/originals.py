"""The rows of an ended Mission from which its recording is made."""

from dataclasses import dataclass
from typing import Literal

from ....domain.base import JsonObject
from ....domain.missions.view import EffectStatus, Usage
from ..database import Session


@dataclass(frozen=True)
class MadeCall:
    """A call with the message that answered it and with its effect, where it has those."""

    place: tuple[str, int, int, int]
    tool: str
    given: str
    status: str
    result_kind: str | None
    has_run: bool
    ruling: JsonObject | None
    approval: str | None
    """The Interaction in which a person decided on it."""
    may_repeat: bool
    message: str | None
    effect: Literal["idempotent", "once"] | None
    effect_status: EffectStatus | None
    unvouched: bool | None
    arguments: JsonObject | None
    result: str | None


async def calls(session: Session) -> list[MadeCall]:
    rows = await session.fetch(
        """SELECT (c.task, c.attempt, c.turn, c.ordinal), c.tool, c.arguments, c.status, c.result_kind,
                  c.effect IS NOT NULL OR c.ran_at IS NOT NULL OR c.auth IS NOT NULL, c.ruling,
                  c.approval ->> 'interaction', c.earlier_shown <> '{}', t.message,
                  e.effect, e.status, e.note_kind = 'unvouched', e.arguments, e.result
           FROM perdure.tool_calls c
           LEFT JOIN perdure.transcripts t ON (t.org, t.mission, t.task, t.attempt, t.turn, t.slot)
                                            = (c.org, c.mission, c.task, c.attempt, c.turn, c.ordinal)
           LEFT JOIN perdure.effects e ON e.id = c.effect
           WHERE c.org = $1 AND c.mission = $2"""
    )
    return [MadeCall(*row) for row in rows]


async def remembered(session: Session) -> list[tuple[str, int, str, object]]:
    """The records in each attempt's brief, and what `ctx.remember` gave: the Task, the attempt, the key, the value."""
    rows = await session.fetch(
        """SELECT task, attempt, key, value FROM perdure.remembered
           WHERE org = $1 AND mission = $2 AND (key = 'memory' OR starts_with(key, 'remember/')) ORDER BY 1, 2, 3"""
    )
    return [(task, attempt, key, value) for task, attempt, key, [value] in rows]


async def usage(session: Session) -> Usage:
    """Without the calls that a trial never makes, or an unchanged App would look cheaper in one.

    Those are a first turn that was started early and not needed, and the reading of a free-text message.
    """
    [row] = await session.fetch(
        """SELECT sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens,
                  sum(cached_tokens) AS cached_tokens, sum(cache_write_tokens) AS cache_write_tokens,
                  sum(replies) AS model_calls,
                  CASE WHEN bool_and(cost IS NOT NULL OR input_tokens + output_tokens = 0) THEN sum(cost) END AS cost
           FROM perdure.model_calls WHERE org = $1 AND mission = $2 AND operation NOT IN ('discarded', 'classify')"""
    )
    return Usage.model_validate({name: value for name, value in row.items() if value is not None})
