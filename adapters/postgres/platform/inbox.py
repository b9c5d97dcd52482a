"""An org's Interactions that wait for a person, each with what a decision needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from ....domain.interactions.answers import Answer, Question
from ....domain.interactions.inbox import GivenAnswer, InboxItem, RepeatedEffect
from ....domain.interactions.kinds import KINDS, InteractionKind
from ....domain.missions.changes import Answered, Asked
from ....domain.missions.state import MissionState
from ....domain.missions.view import TaskView, interaction_view, task_view, whole_goal
from ....domain.search.keys import Sought
from ....domain.secrets import in_strings
from ....domain.text import storable
from .. import documents, interactions, journal, missions, secrets
from ..database import Database, MissionRow
from ..effects import SELECT_EFFECTS, EffectRow
from ..interactions import InteractionRow
from ..ledger import views
from ..search.matching import condition


@dataclass(frozen=True, kw_only=True)
class InboxFilter:
    kind: InteractionKind | None = None
    app: str | None = None
    user_contains: str | None = None
    mission: str | None = None


async def oldest(
    db: Database, org: str, wanted: InboxFilter, user: Sought | None, limit: int, offset: int
) -> tuple[int, list[tuple[str, str]]]:
    """How many match, and the Mission's id and the Interaction's for some. `user` is read from `user_contains`."""
    tests = {
        "i.org = {}": org,
        "i.ask ->> 'kind' = {}": wanted.kind,
        "m.app = {}": wanted.app,
        "i.mission = {}": wanted.mission,
    }
    given = {test: storable(value) for test, value in tests.items() if value}
    where = [test.format(f"${number}") for number, test in enumerate(given, 1)]
    values: list[object] = [*given.values()]
    async with db.connection() as connection, connection.transaction():
        if user:
            where.append(await condition(connection, user, "m", values))
        matching = f"""FROM perdure.interactions i JOIN perdure.missions m ON (m.org, m.id) = (i.org, i.mission)
                       WHERE i.status = 'open' AND i.answered IS NULL AND m.trial IS NULL AND {" AND ".join(where)}"""
        [(count, found)] = await connection.fetch(
            f"""SELECT (SELECT count(*) {matching}), ARRAY(
                    SELECT (i.mission, i.id) {matching}
                    ORDER BY i.asked_at, i.mission, i.id LIMIT {limit:d} OFFSET {offset:d})""",
            *values,
        )
    return count, found


async def with_unapplied_answers(db: Database, org: str, limit: int) -> list[str]:
    """Some of the Missions that have yet to apply an answer which is stored."""
    async with db.connection() as connection:
        return await connection.fetchval(
            f"""SELECT ARRAY(
                    SELECT mission FROM perdure.interactions WHERE org = $1 AND status = 'open' AND answered IS NOT NULL
                    GROUP BY mission ORDER BY random() LIMIT {limit:d})""",
            org,
        )


async def items(db: Database, row: MissionRow, ids: Sequence[str], *, has_worker: bool) -> list[InboxItem]:
    """Those Interactions of one Mission, whether or not they are still open."""
    async with db.reading(row.key) as session:
        row, state = session.mission, await journal.current(session)
        asked = await interactions.find_all(session, ids)
    redact = (await secrets.load(db, row)).redact
    refs = [row.asked, *state.amendments, *(each.ask.question for each in asked)]
    refs += [each.answered.answer for each in asked if each.answered]
    texts = {ref: in_strings(value, redact) for ref, value in (await documents.get_all(db, row, refs)).items()}
    request = cast(str, texts[row.asked]) if row.asked else redact((await missions.request_of(db, row)).request)
    request = whole_goal(request, [cast(str, texts[ref]) for ref in state.amendments])
    found: list[InboxItem] = []
    for each in asked:
        shown = interaction_view(state.interactions.get(each.ask.id) or Asked(ask=each.ask, at=each.asked_at), texts)
        earlier = Question.model_validate(texts[each.ask.question]).earlier if each.ask.question else ()
        answer = None
        if each.answered:
            said = Answer.model_validate(texts[each.answered.answer])
            answer = _given(each, each.answered, said, may_repeat=bool(earlier))
        is_about_plan = each.status == "open" and KINDS[each.ask.kind].word_for("approve_plan")
        found.append(
            InboxItem(
                **dict(shown.model_copy(update={"refused_edit": each.refused_edit and redact(each.refused_edit)})),
                mission=row.id,
                status="answered" if each.status == "open" and answer else each.status,
                title=row.title,
                request=request,
                user=row.user_id,
                app=row.app,
                paused=row.status == "paused",
                has_worker=has_worker,
                earlier=await _earlier_calls(db, row, earlier),
                plan=await _plan(db, row, state, redact) if is_about_plan else (),
                answer=answer,
            )
        )
    return found


def _given(row: InteractionRow, answered: Answered, said: Answer, *, may_repeat: bool) -> GivenAnswer:
    option = KINDS[answered.kind].option(answered.choice)
    return GivenAnswer(
        **dict(said),
        by=answered.by,
        time=answered.at,
        expired=answered.expired,
        declines=bool(option and option.declines) or not answered.lets_run(may_repeat=may_repeat),
        applied=row.status == "answered",
    )


async def _plan(db: Database, row: MissionRow, state: MissionState, redact: views.Redact) -> tuple[TaskView, ...]:
    tasks = [task for task in state.tasks.values() if task.status != "superseded" and not task.node.parent]
    specs = in_strings(await documents.get_all(db, row, (task.node.spec for task in tasks)), redact)
    return tuple(task_view(task, specs, None).model_copy(update={"title": redact(task.node.title)}) for task in tasks)


async def _earlier_calls(db: Database, row: MissionRow, ids: Sequence[int]) -> tuple[RepeatedEffect, ...]:
    """Those that have not been pruned."""
    if not ids:
        return ()
    async with db.connection() as connection:
        ledger = await connection.fetch(f"{SELECT_EFFECTS} WHERE org = $1 AND id = ANY($2)", row.org, ids)
        of_others = await connection.fetchval(
            "SELECT ARRAY(SELECT id FROM perdure.effects WHERE id = ANY($1) AND user_id IS DISTINCT FROM $2)",
            *(ids, row.user_id),
        )
    found = await views.views_of(db, row.org, [EffectRow(*each) for each in ledger])
    # A platform may show an Interaction to its Mission's user.
    withheld = {"arguments": None, "result": None}
    return tuple(
        RepeatedEffect.model_validate(dict(view) | (withheld if id in of_others else {}))
        for id, view in sorted(found.items())
    )
