"""The read model: Missions, events and receipts as users see them. It needs no worker."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, cast

from ...domain.agents.specs import Selection
from ...domain.missions.events import Refs, each_ref
from ...domain.missions.request import MissionKey
from ...domain.missions.state import MissionState
from ...domain.missions.view import (
    Event,
    LeaseView,
    Mission,
    Receipt,
    Relative,
    Summary,
    TaskView,
    Usage,
    WaitingOn,
    picture,
    references,
)
from ...domain.secrets import in_strings
from ...domain.trials.marker import Stop
from . import documents, effects, interactions, journal, leases, missions, secrets
from .database import SELECT_MISSIONS, Database, MissionRow, Session
from .ledger import views

_EVENT_PAGE = 500


def summary(row: MissionRow) -> Summary:
    return Summary(
        id=row.id,
        status=row.status,
        title=row.title,
        org=row.org,
        user=row.user_id,
        app=row.app,
        conversation=row.conversation,
        schedule=row.schedule,
        needs_attention=row.needs_attention,
        shortfall_count=row.shortfall_count,
        usage=Usage.model_validate(row, from_attributes=True),
        created_at=row.created_at,
        ended_at=row.ended_at,
    )


async def state_of(db: Database, row: MissionRow) -> MissionState:
    async with db.session(row) as session:
        return await journal.current(session)


async def mission(db: Database, row: MissionRow, state: MissionState, waiting_on: WaitingOn | None) -> Mission:
    request = await missions.request_of(db, row)
    redact = (await secrets.load(db, row)).redact
    found = await documents.get_all(db, row, [*references(state), row.asked])
    texts = {ref: in_strings(value, redact) for ref, value in found.items()}
    if release := await missions.release_of(db, row):
        # The journal does not hold them, and they say whether a Task is waiting for a slot.
        state = state.model_copy(update={"limits": missions.limits_of(release, request)})
    view = picture(row.id, state, texts, cast(str, texts[row.asked]) if row.asked else redact(request.request))
    async with db.session(row) as session:
        figures = await _task_figures(session)
        originals = await retried(session) if request.origin else []
        ledger = await effects.of_mission(session, originals)
        leased = await leases.of_mission(session) if row.base else []
        still_open = await interactions.still_open(session)
    taken = {item.ask.id for item in still_open if item.answered}
    refusals = {item.ask.id: redact(item.refused_edit) for item in still_open if item.refused_edit}
    output = None
    if view.answer and (request.output or (release and release.output)):
        # The answer is plain text if a spent budget cut it short, or its agent gave up.
        with suppress(ValueError):
            output = json.loads(view.answer)
    waiting = tuple(
        item.model_copy(update={"refused_edit": refusals.get(item.id)})
        for item in view.interactions
        if item.id not in taken and not row.trial
    )
    return view.model_copy(
        update={
            **dict(summary(row)),
            "waiting_on": waiting_on and waiting_on.model_copy(update={"detail": redact(waiting_on.detail)}),
            "tasks": tuple(_with_figures(task, figures, redact) for task in view.tasks),
            "interactions": waiting,
            "needs_attention": bool(waiting),
            "effects": tuple(await views.effect_views(db, row, ledger, redact)),
            "leases": tuple(
                LeaseView.model_validate(asdict(each) | {"worktree": f"{each.folder}/tree"}) for each in leased
            ),
            "output": output,
            "origin": request.origin,
            "release": row.release,
            "task_queue": row.task_queue,
            "workspace": row.workspace,
            "trial": row.trial,
            "trial_of": row.trial_of,
            "trial_stop": Stop.model_validate(in_strings(row.trial_stop, redact)) if row.trial_stop else None,
        }
    )


async def _task_figures(session: Session) -> dict[str, dict[str, Any]]:
    times = await session.fetch(
        """SELECT task, min(started_at), max(closed_at), (array_agg(selection ORDER BY attempt DESC))[1],
                  (array_agg(CASE WHEN outcome ->> 'status' = 'failed' THEN nullif(outcome_detail, '') END
                             ORDER BY attempt DESC) FILTER (WHERE outcome IS NOT NULL))[1]
           FROM perdure.attempts
           WHERE org = $1 AND mission = $2 GROUP BY task"""
    )
    figures: dict[str, dict[str, Any]] = {}
    for task, start, end, selection, tool_error in times:
        figures[task] = {"started_at": start, "ended_at": end, "tool_error": tool_error}
        if selection:
            figures[task] |= {"selection": Selection.model_validate(selection), "agent": selection["agent"]}
    for row in await session.fetch(
        """SELECT task, sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens,
                  sum(cached_tokens) AS cached_tokens, sum(cache_write_tokens) AS cache_write_tokens,
                  sum(replies) AS model_calls, sum(cost) AS cost
           FROM perdure.model_calls WHERE org = $1 AND mission = $2 AND task IS NOT NULL GROUP BY task"""
    ):
        figures.setdefault(row["task"], {})["usage"] = Usage.model_validate(dict(row))
    return figures


def _with_figures(task: TaskView, figures: dict[str, dict[str, Any]], redact: Callable[[str], str]) -> TaskView:
    unfinished = {"ended_at": None} if task.status in ("pending", "running") else {}
    own = figures.get(task.id, {})
    texts = in_strings({"title": task.title, "tool_error": own.get("tool_error")}, redact)
    return task.model_copy(update={"usage": Usage(), **own, **texts, **unfinished})


async def lineage(db: Database, row: MissionRow) -> list[Relative]:
    """Oldest first."""
    async with db.connection() as connection:
        rows = await connection.fetch(
            f"{SELECT_MISSIONS} WHERE org = $1 AND lineage = $2 ORDER BY created_at", row.org, row.lineage
        )
    found: list[Relative] = []
    for each in (MissionRow(*values) for values in rows):
        origin = None if each.uid == each.lineage else (await missions.request_of(db, each)).origin
        found.append(Relative(id=each.id, status=each.status, origin=origin, created_at=each.created_at))
    return found


async def retried(session: Session) -> list[str]:
    """The Mission that this one retries, the one that that retries, and so on."""
    rows = await session.fetch(
        """WITH RECURSIVE chain (id) AS (
               SELECT retry_of FROM perdure.missions WHERE org = $1 AND id = $2
               UNION SELECT m.retry_of FROM perdure.missions m JOIN chain ON m.org = $1 AND m.id = chain.id)
           SELECT id FROM chain WHERE id IS NOT NULL"""
    )
    return [row["id"] for row in rows]


async def why_not_to_undo(db: Database, row: MissionRow) -> str | None:
    """A retry that is live or has completed goes on from this Mission's effects."""
    async with db.session(row) as session:
        found = await session.row(
            """WITH RECURSIVE chain (id, status) AS (
                   SELECT $2::text, 'failed'::text
                   UNION SELECT m.id, m.status FROM perdure.missions m
                   JOIN chain ON m.org = $1 AND m.lineage = $3 AND m.retry_of = chain.id)
               SELECT id, status FROM chain WHERE status NOT IN ('failed', 'cancelled') LIMIT 1""",
            row.lineage,
        )
    if not found:
        return None
    remedy = "" if found["status"] == "completed" else ": cancel that one with undo, which reverses these too"
    return f"its retry {found['id']!r} is {found['status']}, and relies on its effects{remedy}"


async def relying_on(session: Session, effect: int) -> str | None:
    """Another Mission, live or completed, that has taken over the effect in place of making the call."""
    return await session.value(
        """SELECT m.id FROM perdure.claims c JOIN perdure.missions m ON (m.org, m.id) = (c.org, c.mission)
           WHERE c.org = $1 AND c.mission <> $2 AND c.effect = $3
           AND m.status NOT IN ('failed', 'cancelled') LIMIT 1""",
        effect,
    )


async def left_by_last_undo(session: Session) -> set[int]:
    """The effects that the Mission's latest undo has given up on."""
    rows = await session.fetch(
        """SELECT (data ->> 'effect')::bigint AS id FROM perdure.events
           WHERE org = $1 AND mission = $2 AND type = 'effect.not_undone' AND sequence > (
               SELECT coalesce(max(sequence), 0) FROM perdure.events
               WHERE org = $1 AND mission = $2 AND type = 'mission.undoing')"""
    )
    return {row["id"] for row in rows}


async def events(
    db: Database, row: MissionRow, after: int, *, until: int = 2**31 - 1, types: Collection[str] | None = None
) -> list[Event]:
    """The next page of events."""
    async with db.session(row) as session:
        found = await session.fetch(
            f"""SELECT sequence, type, time, data, refs FROM perdure.events
                WHERE org = $1 AND mission = $2 AND sequence > $3::bigint AND sequence <= $4
                AND ($5::text[] IS NULL OR type = ANY($5)) ORDER BY sequence LIMIT {_EVENT_PAGE}""",
            *(after, until, types),
        )
    return await with_texts(db, row, found)


@dataclass(frozen=True)
class EventPage:
    """A Mission's row and its next events, as they were at one moment. `with_texts` completes the events."""

    mission: MissionRow
    stored: Sequence[Sequence[Any]]


# The subqueries hide the arrays' length. If Postgres saw it, it would plan the query again each time.
_PAGES = f"""
    SELECT m.*, p.place, ARRAY(
        SELECT (sequence, type, time, data::text, refs::text) FROM perdure.events
        WHERE org = m.org AND mission = m.id AND sequence > p.after ORDER BY sequence LIMIT {_EVENT_PAGE})
    FROM unnest((SELECT $1::text[]), (SELECT $2::text[]), (SELECT $3::int[]))
    WITH ORDINALITY p (its_org, its_id, after, place),
    LATERAL ({SELECT_MISSIONS} WHERE org = its_org AND id = its_id) m"""


async def pages(db: Database, cursors: Sequence[tuple[MissionKey, int]]) -> list[EventPage | None]:
    """For each Mission and sequence number, the events after that. None for a Mission that does not exist."""
    wanted = [(key.org, key.id, after) for key, after in cursors]
    async with db.connection() as connection:
        rows = await connection.fetch(_PAGES, *zip(*wanted, strict=True))
    found: list[EventPage | None] = [None] * len(cursors)
    for *mission, place, stored in rows:
        decoded = [(*head, json.loads(data), json.loads(refs)) for *head, data, refs in stored]
        found[place - 1] = EventPage(MissionRow(*mission), decoded)
    return found


async def with_texts(db: Database, row: MissionRow, found: Sequence[Iterable[Any]]) -> list[Event]:
    """Stored events as readers get them: with the documents that they refer to, and without secrets."""
    if not found:
        return []
    texts = await documents.get_all(db, row, (ref for *_, refs in found for ref in each_ref(refs)))
    redact = (await secrets.load(db, row)).redact
    page: list[Event] = []
    for sequence, type, time, data, refs in found:
        named: Refs = refs
        for name, ref in named.items():
            data[name] = [texts[each] for each in ref] if isinstance(ref, list) else texts.get(ref or "")
        page.append(Event(sequence=sequence, type=type, time=time, data=in_strings(data, redact), mission=row.id))
    return page


async def receipt(session: Session, message: str) -> Receipt | None:
    row = await session.row(
        "SELECT mission, kind, status, detail FROM perdure.receipts WHERE org = $1 AND mission = $2 AND message = $3",
        message,
    )
    return Receipt.model_validate(dict(row)) if row else None


async def event_time(session: Session, sequence: int) -> datetime | None:
    sql = "SELECT time FROM perdure.events WHERE org = $1 AND mission = $2 AND sequence = $3"
    return await session.value(sql, sequence)
