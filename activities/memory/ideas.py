"""Generating and reviewing ideas. Each is a Mission with no Tasks, whose last stage does the work.

That stage starts from the top after a crash or a wait, and each step finds what it did before.
"""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import cast

from ...adapters.postgres import missions, reading
from ...adapters.postgres.database import Transaction
from ...adapters.postgres.memory import ideas, records
from ...authoring.stages import StageContext
from ...domain.base import JsonObject, digest, to_json
from ...domain.errors import InvalidInput
from ...domain.memory.ideas import LONGEST_IDEA, MOST_REVIEWED, OPEN, Assess, Generate, Idea, Source
from ...domain.missions.request import MissionKey
from ...domain.payloads.waits import Held
from ...domain.text import abridge, clip
from ...toolkit.stages.ideas import assess, propose
from ..runtime.checks import check_may_run
from ..runtime.endings import CallFailed, EndStep
from ..runtime.mission import MissionContext

MakeStageContext = Callable[[str, str], Awaitable[StageContext]]
"""Makes a stage's context from its operation and key."""

_KNOWN_SHOWN = 30


async def work(mission: MissionContext, job: Generate | Assess, context: MakeStageContext, guided: int) -> str:
    """The Mission's answer. `guided` counts the guidance that `context` holds."""
    return await (
        _generate(mission, job, context, guided)
        if isinstance(job, Generate)
        else _review(mission, job, context, guided)
    )


@asynccontextmanager
async def _writing(mission: MissionContext, guided: int) -> AsyncGenerator[Transaction]:
    async with mission.db.locked(mission.key) as tx:
        await check_may_run(tx, None)
        # The stage has been started again with that guidance, and this run has yet to hear that it is cancelled.
        if tx.mission.guided > guided:
            raise EndStep(Held())
        await records.take_turn(tx.connection, mission.row.org)
        yield tx


async def _read(mission: MissionContext, ids: Sequence[str]) -> list[Idea]:
    async with mission.db.connection() as connection:
        return [each for each in await ideas.read(connection, mission.row.org, ids) if each.status != "missing"]


async def _text_of(mission: MissionContext, source: Source, user: str | None) -> str | None:
    """None if it is gone, or has become another user's."""
    db, org = mission.db, mission.row.org
    if source.kind == "text":
        return source.value
    if source.kind == "memory":
        async with db.connection() as connection:
            record = (await records.find(connection, org, [source.value])).get(source.value)
        return record.text if record and record.user in (None, user) else None
    if not (row := await missions.find(db, MissionKey(org=org, id=source.value))):
        return None
    view = await reading.mission(db, row, await reading.state_of(db, row), None)
    texts = {name: abridge(text, 4000) for name in ("goal", "answer", "error") if (text := getattr(view, name))}
    tasks = [
        {"title": task.title, "status": task.status, "attempts": task.attempts, "error": abridge(task.error or "", 500)}
        for task in view.tasks[:50]
    ]
    return to_json({"status": view.status, **texts, "tasks": tasks})


async def _quoted(mission: MissionContext, sources: Sequence[Source], user: str | None) -> list[JsonObject]:
    found: list[JsonObject] = [
        {"number": number, "kind": source.kind, "text": text}
        for number, source in enumerate(sources, 1)
        if (text := await _text_of(mission, source, user))
    ]
    return await mission.vault.hide(found)


async def _generate(mission: MissionContext, job: Generate, context: MakeStageContext, guided: int) -> str:
    async with mission.db.session(mission.row) as session:
        done, known = await ideas.generated(session), await ideas.latest(session, _KNOWN_SHOWN)
    done = done or await _propose(mission, job, await context("ideate", "ideate"), known, guided)
    lines = [f"{idea.id}: {idea.text}" for idea in await _read(mission, cast(list[str], done["ideas"]))]
    answer = "\n".join(lines) or "No new idea was proposed."
    copied = ", ".join(dict.fromkeys(cast(list[str], done["copies"])))
    return f"{answer}\nDropped near-copies of {copied}." if copied else answer


async def _propose(
    mission: MissionContext, job: Generate, ctx: StageContext, known: Sequence[str], guided: int
) -> JsonObject:
    if len(quoted := await _quoted(mission, job.sources, mission.row.user_id)) < 2:
        raise CallFailed("fewer than two of its sources are left: generate again from others", fatal=True)
    try:
        suggestions = await propose(ctx, quoted, known, job.count)
    except InvalidInput as error:
        raise CallFailed(f"the model proposed nothing that could be read: {error}", fatal=True) from None
    texts = {each["number"]: clip(str(each["text"]), LONGEST_IDEA) for each in quoted}
    sources = {
        number: Source(kind="text", value=texts[number]) if source.kind == "text" else source
        for number, source in enumerate(job.sources, 1)
        if number in texts
    }
    async with _writing(mission, guided) as tx:
        if done := await ideas.generated(tx):
            return done
        new, copies = list[str](), list[str]()
        for at, each in enumerate(suggestions[:100]):
            if len(new) < job.count:
                id = f"idea-{digest(f'{mission.row.uid}/{at}')[:12]}"
                drawn = [source for number, source in sources.items() if number in each.sources] or [*sources.values()]
                stands = await ideas.add(
                    tx, id, clip(each.text, LONGEST_IDEA), clip(each.rationale, LONGEST_IDEA), drawn
                )
                (new if stands == id else copies).append(stands)
        stored: JsonObject = {"ideas": [*new], "copies": [*copies]}
        tx.emit("ideas.generated", stored)
        return stored


async def _review(mission: MissionContext, job: Assess, context: MakeStageContext, guided: int) -> str:
    async with _writing(mission, guided) as tx:
        if not (ids := await ideas.taken_up(tx)):
            listed = await ideas.read(tx.connection, mission.row.org, job.ideas or None)
            for id in (ids := [each.id for each in listed if each.status in OPEN][:MOST_REVIEWED]):
                await ideas.move(tx, id, "active")
    for idea in await _read(mission, ids):
        if idea.status in OPEN:
            ctx, sources = await context("assess", f"assess/{idea.id}"), await _quoted(mission, idea.sources, idea.user)
            try:
                found = await assess(ctx, idea, sources)
            except InvalidInput:
                continue
            async with _writing(mission, guided) as tx:
                await ideas.move(tx, idea.id, found.verdict, clip(found.reason, LONGEST_IDEA))
    lines = [
        f"{idea.id} is {idea.status}: {'the model gave no verdict' if idea.status in OPEN else idea.reason}"
        for idea in await _read(mission, ids)
    ]
    return "\n".join(lines) or "No idea was waiting for a review."
