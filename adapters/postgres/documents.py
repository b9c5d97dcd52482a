"""A Mission's text, stored under its hash so that histories and events can hold a reference."""

import asyncio
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

from pydantic import JsonValue

from ...domain.base import Ref, digest, to_json
from ...domain.errors import NotFound
from . import blob_holds
from .database import Database, LostText, MissionRow, Session
from .restores import progress
from .restores.texts import DocumentBodies, insert

_INLINE_BYTES = 64 * 1024


@dataclass(frozen=True)
class StagedDocument:
    ref: Ref
    body: str | None
    hold: int | None = None
    """Keeps its blob from `prune` until `add`."""


async def stage(db: Database, org: str, value: JsonValue) -> StagedDocument:
    """Send a large body to the blob store. That is slow, so it comes before any lock is taken."""
    body = to_json(value)
    content = body.encode()
    if len(content) <= _INLINE_BYTES:
        return StagedDocument(digest(content), body)
    ref, hold = await blob_holds.store(db, org, content)
    return StagedDocument(ref, None, hold)


async def add(session: Session, staged: Sequence[StagedDocument]) -> None:
    mission = session.mission
    await insert(session.connection, mission.org, mission.id, mission.user_id, _bodies(staged))
    if holds := [item.hold for item in staged if item.hold]:
        await blob_holds.release(session.connection, holds)


def _bodies(staged: Sequence[StagedDocument]) -> DocumentBodies:
    return {item.ref: item.body for item in staged}


async def put_all(db: Database, mission: MissionRow, values: Iterable[JsonValue]) -> list[Ref]:
    staged = [await stage(db, mission.org, value) for value in values]
    async with db.session(mission) as session:
        await add(session, staged)
    progress.note_texts(mission.org, mission.id, _bodies(staged))
    return [item.ref for item in staged]


async def put(db: Database, mission: MissionRow, value: JsonValue) -> Ref:
    return (await put_all(db, mission, [value]))[0]


async def get_all(db: Database, mission: MissionRow, refs: Iterable[Ref | None]) -> dict[Ref, JsonValue]:
    wanted = {ref for ref in refs if ref}
    if not wanted:
        return {}
    async with db.session(mission) as session:
        rows = await session.fetch(
            "SELECT hash, body FROM perdure.documents WHERE org = $1 AND mission = $2 AND hash = ANY($3)", wanted
        )
    if len(rows) < len(wanted):
        raise NotFound(f"Mission {mission.id!r} has no text with that reference: send the text itself")
    found = {row["hash"]: json.loads(row["body"]) for row in rows if row["body"] is not None}
    large = [row["hash"] for row in rows if row["body"] is None]
    contents = await asyncio.gather(*(db.blobs.get(mission.org, ref) for ref in large))
    return found | {ref: json.loads(content) for ref, content in zip(large, contents, strict=True)}


async def get(db: Database, mission: MissionRow, ref: Ref) -> JsonValue:
    return (await get_all(db, mission, [ref]))[ref]


async def get_passed_on(db: Database, mission: MissionRow, ref: Ref) -> JsonValue:
    """A document whose reference an earlier step has passed through the workflow, so a restore may have taken it."""
    try:
        return await get(db, mission, ref)
    except NotFound:
        raise LostText(mission) from None


async def texts(db: Database, mission: MissionRow, refs: Sequence[Ref]) -> list[str]:
    found = await get_all(db, mission, refs)
    return [cast(str, found[ref]) for ref in refs]
