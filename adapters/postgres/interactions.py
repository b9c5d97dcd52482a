"""Finding an Interaction and recording its answer, whether that came from the SDK or from a plain signal."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from pydantic import JsonValue

from ...domain.errors import InvalidInput, NotFound, Refused, Unavailable
from ...domain.interactions.answers import Answer, Approval, Ask, Question, parse_answer
from ...domain.interactions.inbox import InteractionStatus
from ...domain.interactions.kinds import KINDS, action_of
from ...domain.missions.changes import Answered
from ...domain.schemas import check_against, with_long_numbers_read
from . import documents, missions
from .database import Database, MissionRow, Session, Transaction


@dataclass(frozen=True)
class InteractionRow:
    ask: Ask
    status: InteractionStatus
    answered: Answered | None
    refused_edit: str | None
    asked_at: datetime


@dataclass(frozen=True)
class TakenAnswer:
    """`answered` is the answer that stands. It is the caller's own only if that came first."""

    row: InteractionRow
    answered: Answered
    is_first: bool


async def _select(session: Session, where: str, *values: object) -> list[InteractionRow]:
    sql = f"""SELECT ask, status, answered, refused_edit, asked_at FROM perdure.interactions
              WHERE org = $1 AND mission = $2 AND {where}"""
    return [
        InteractionRow(Ask.model_validate(ask), status, answered and Answered.model_validate(answered), *rest)
        for ask, status, answered, *rest in await session.fetch(sql, *values)
    ]


async def find(session: Session, id: str) -> InteractionRow | None:
    return next(iter(await _select(session, "id = $3", id)), None)


async def find_all(session: Session, ids: Collection[str]) -> list[InteractionRow]:
    return await _select(session, "id = ANY($3)", list(ids))


async def answered_approvals(session: Session) -> list[InteractionRow]:
    return await _select(session, "status = 'answered' AND ask ->> 'kind' = 'approval'")


async def still_open(session: Session) -> list[InteractionRow]:
    return await _select(session, "status = 'open'")


async def committed_answer(db: Database, mission: MissionRow, id: str) -> tuple[Answer, Answered] | None:
    """An answer counts only once it is in the event log."""
    async with db.session(mission) as session:
        row = await find(session, id)
    if not (row and row.status == "answered" and row.answered):
        return None
    return Answer.model_validate(await documents.get(db, mission, row.answered.answer)), row.answered


async def take_answer(
    db: Database, mission: MissionRow, id: str | None, given: JsonValue, by: str | None, *, expired: bool = False
) -> TakenAnswer:
    """Check an answer and store it. The first wins; the same again is a no-op, and another is refused."""
    row = await named(db, mission, id)
    ask = row.ask
    answer = parse_answer(ask.kind, given, is_default=expired)
    if not id:
        await _check_unmistakable(db, mission, ask, answer)
    if not expired:
        await _check(db, mission, ask, answer, by)
    staged = await documents.stage(db, mission.org, answer.model_dump(mode="json", exclude_defaults=True))
    ref = staged.ref
    mine = Answered(
        interaction=ask.id, kind=ask.kind, answer=ref, choice=answer.choice, by=by, expired=expired, at=mission.now
    )
    async with db.locked(mission.key) as tx:
        # Together, since a restore that came in between would leave an answer that nothing can read or replace.
        await documents.add(tx, [staged])
        is_first = await tx.value(
            """UPDATE perdure.interactions SET answered = $4
               WHERE org = $1 AND mission = $2 AND id = $3 AND status = 'open' AND answered IS NULL RETURNING true""",
            ask.id,
            mine.model_dump(mode="json"),
        )
        row = await find(tx, ask.id) or row
    if row.status == "withdrawn" or row.answered is None:
        raise Refused(
            f"Interaction {ask.id!r} no longer needs an answer: `perdure show {mission.id}` lists the open ones"
        )
    if row.answered.answer != ref and not expired:
        who = "expired" if row.answered.expired else f"was answered by {row.answered.by or 'somebody else'}"
        raise Refused(f"Interaction {ask.id!r} {who} already ({row.answered.choice or 'with other text'})")
    return TakenAnswer(row, row.answered, bool(is_first))


async def refuse_edit(tx: Transaction, answered: Answered, reason: str) -> None:
    """Forget a stored answer that the Mission will not apply, so that the approval can be answered again."""
    if (row := await find(tx, answered.interaction)) and row.status == "open" and row.answered == answered:
        await tx.value(
            """UPDATE perdure.interactions SET answered = NULL, refused_edit = $4
               WHERE org = $1 AND mission = $2 AND id = $3""",
            *(answered.interaction, reason),
        )


async def approvals_of_effects(session: Session, effects: Collection[int]) -> dict[int, Approval]:
    """By an effect's id, the approval of the call that made it."""
    rows = await session.connection.fetch(
        """SELECT e.id, c.approval FROM perdure.tool_calls c
           JOIN perdure.effects e ON e.id = c.effect AND (e.mission, e.task, e.attempt) = (c.mission, c.task, c.attempt)
           WHERE c.org = $1 AND c.effect = ANY($2) AND c.approval IS NOT NULL
           ORDER BY c.turn DESC, c.ordinal DESC""",
        *(session.mission.org, list(effects)),
    )
    return {id: Approval.model_validate(approval) for id, approval in rows if approval["approved"]}


async def named(db: Database, mission: MissionRow, id: str | None) -> InteractionRow:
    async with db.session(mission) as session:
        if id and (row := await find(session, id)):
            return row
        rows = await still_open(session)
    if not id and len(rows) == 1:
        return rows[0]
    known = f"The open ones: {', '.join(row.ask.id for row in rows[:10])}" if rows else "None is open"
    if id:
        raise NotFound(f"Mission {mission.id!r} has no Interaction {id!r}. {known}")
    raise InvalidInput(f'name the Interaction, as in {{"interaction": "...", "answer": "..."}}. {known}')


async def _check_unmistakable(db: Database, mission: MissionRow, ask: Ask, answer: Answer) -> None:
    """An approval that names no Interaction may have been meant for an earlier one, which somebody else answered."""
    if action_of(ask.kind, answer.choice) not in ("proceed", "approve_plan", "confirm_effect", "repeat_effect"):
        return
    async with db.session(mission) as session:
        earlier = await _select(session, "status <> 'open'")
    if any(KINDS[row.ask.kind].option(answer.choice) for row in earlier):
        raise InvalidInput(
            f"{answer.choice!r} could be meant for an earlier Interaction, so name the one that is open: "
            f'{{"interaction": "{ask.id}", "answer": "..."}}'
        )


async def _check(db: Database, mission: MissionRow, ask: Ask, answer: Answer, by: str | None) -> None:
    if not (release := await missions.release_of(db, mission)):
        # A recovery may ask before the Mission has been admitted again, and the release says who may answer.
        raise Unavailable(f"Mission {mission.id!r} is waiting for a worker to admit it: answer again in a moment")
    allowed = release.oversight.answerers.get(ask.kind)
    if allowed is not None and by not in allowed and not mission.trial:
        who = repr(by) if by else "somebody who gives no name"
        raise Refused(f"{who} may not answer this {ask.kind}: the App lets only certain people, named with `by`")
    if answer.arguments is not None and ask.question:
        question = Question.model_validate(await documents.get(db, mission, ask.question))
        [tool] = release.named([question.tool or ""]).values()
        edit = with_long_numbers_read(tool.parameters, answer.arguments)
        check_against(tool.parameters, edit, "the edited arguments do")
