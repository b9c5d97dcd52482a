"""The ledger as people read it: each effect with its approval, edit and undo, and the calls that were denied."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from itertools import groupby

from ....domain.base import JsonObject
from ....domain.interactions.answers import Answer, Approval, Question
from ....domain.interactions.inbox import DeniedCall
from ....domain.llm.replies import arguments_or_empty
from ....domain.missions.request import MissionKey
from ....domain.missions.view import EffectView, Undo
from ....domain.secrets import in_strings
from ....domain.text import abridge
from .. import documents, interactions, missions, secrets
from ..database import Database, MissionRow
from ..effects import NOT_UNDONE, EffectRow

Redact = Callable[[str], str]


async def effect_views(db: Database, row: MissionRow, ledger: Sequence[EffectRow], redact: Redact) -> list[EffectView]:
    """The effects as this Mission shows them. Some may be those of Missions that it goes on from."""
    if not ledger:
        return []
    async with db.session(row) as session:
        approvals = await interactions.approvals_of_effects(session, [effect.id for effect in ledger])
    edits = {
        effect.id: (effect.mission, approval.interaction)
        for effect in ledger
        if (approval := approvals.get(effect.id)) and approval.edited
    }
    proposed = await _proposed(db, row.org, edits)
    has_ended = row.ended_at is not None
    return [_view(each, approvals.get(each.id), proposed.get(each.id), redact, ended=has_ended) for each in ledger]


async def views_of(db: Database, org: str, ledger: Sequence[EffectRow]) -> dict[int, EffectView]:
    """By its id, each effect as the Mission that made it shows it. One that has just been pruned is left out."""
    found: dict[int, EffectView] = {}
    for id, group in groupby(sorted(ledger, key=lambda effect: effect.mission), lambda effect: effect.mission):
        if row := await missions.find(db, MissionKey(org=org, id=id)):
            own = list(group)
            views = await effect_views(db, row, own, (await secrets.load(db, row)).redact)
            found |= {effect.id: view for effect, view in zip(own, views, strict=True)}
    return found


async def _proposed(db: Database, org: str, edits: Mapping[int, tuple[str, str]]) -> dict[int, JsonObject | None]:
    """For each effect, the arguments that its approval showed. `edits` name that approval's Mission and id."""
    if not edits:
        return {}
    async with db.connection() as connection:
        rows = await connection.fetch(
            """SELECT e.effect, d.hash, d.body
               FROM unnest($2::bigint[], $3::text[], $4::text[]) e (effect, mission, id)
               JOIN perdure.interactions i ON (i.org, i.mission, i.id) = ($1, e.mission, e.id)
               JOIN perdure.documents d ON (d.org, d.mission, d.hash) = ($1, e.mission, i.ask ->> 'question')""",
            *(org, list(edits), *zip(*edits.values(), strict=True)),
        )
    return {
        effect: Question.model_validate(json.loads(body or await db.blobs.get(org, ref))).arguments
        for effect, ref, body in rows
    }


def _view(
    row: EffectRow, approval: Approval | None, proposed: JsonObject | None, redact: Redact, *, ended: bool
) -> EffectView:
    # Nobody is left to settle an intent of an ended Mission whose deadline has passed.
    lost = ended and row.status == "started" and not row.seconds_left
    texts = in_strings({"arguments": row.arguments, "proposed_arguments": proposed, "note": row.note}, redact)
    return EffectView.model_validate(
        asdict(row)
        | texts
        | {
            "approval": approval,
            "undo": _undo(row, redact),
            "result": row.result and abridge(redact(row.result), 2000),
            "status": "unknown" if lost else row.status,
        }
    )


def _undo(row: EffectRow, redact: Redact) -> Undo | None:
    if row.status in ("undoing", "undone"):
        return Undo(status=row.status, time=row.settled_at)
    if row.note_kind != "not_undone":
        return None
    reason = redact((row.note or "").removeprefix(NOT_UNDONE))
    return Undo(status="unknown" if row.maybe_undone else "not_undone", time=row.settled_at, reason=reason)


async def denied_calls(db: Database, row: MissionRow) -> list[DeniedCall]:
    """Oldest first."""
    redact = (await secrets.load(db, row)).redact
    denied = [*await _denied_by_people(db, row), *await _denied_by_policy(db, row)]
    return [
        call.model_copy(update=in_strings({"arguments": call.arguments, "reason": call.reason}, redact))
        for call in sorted(denied, key=lambda call: call.time)
    ]


async def _denied_by_people(db: Database, row: MissionRow) -> list[DeniedCall]:
    async with db.session(row) as session:
        decided = [(each, each.answered) for each in await interactions.answered_approvals(session) if each.answered]
    doubtful = [(each, answered) for each, answered in decided if not answered.lets_run(may_repeat=True)]
    refs = [ref for each, answered in doubtful for ref in (each.ask.question, answered.answer)]
    texts = await documents.get_all(db, row, refs)
    denied: list[DeniedCall] = []
    for each, answered in doubtful:
        question = Question.model_validate(texts[each.ask.question or ""])
        if not answered.lets_run(may_repeat=bool(question.earlier)):
            approval = Approval(
                interaction=each.ask.id, approved=False, by=answered.by, time=answered.at, expired=answered.expired
            )
            denied.append(
                DeniedCall(
                    task=each.ask.task or "",
                    tool=question.tool or "",
                    arguments=question.arguments or {},
                    reason=Answer.model_validate(texts[answered.answer]).text,
                    approval=approval,
                    time=answered.at or each.asked_at,
                )
            )
    return denied


async def _denied_by_policy(db: Database, row: MissionRow) -> list[DeniedCall]:
    async with db.session(row) as session:
        # A call whose worker stopped just then was ruled on twice.
        rows = await session.fetch(
            """WITH rulings AS MATERIALIZED (
                   SELECT time, data FROM perdure.events WHERE org = $1 AND mission = $2 AND type = 'tool.ruled')
               SELECT DISTINCT ON (c.task, c.attempt, c.turn, c.ordinal)
                      c.task, c.tool, c.arguments, data ->> 'reason', time
               FROM rulings JOIN perdure.tool_calls c ON (c.org, c.mission, c.task, c.attempt, c.turn, c.ordinal) = (
                   $1, $2, data ->> 'task', (data ->> 'attempt')::int, (data ->> 'turn')::int, (data ->> 'call')::int)
               WHERE data ->> 'action' = 'deny' AND c.status = 'failed'"""
        )
    return [
        DeniedCall(task=task, tool=tool, arguments=arguments_or_empty(arguments), reason=reason or "", time=time)
        for task, tool, arguments, reason, time in rows
    ]
