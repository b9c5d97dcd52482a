"""The routes for memory. An irreversible change, or one that shows a record to others, needs the scope `admin`."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from ...domain.base import Id, Text
from ...domain.memory.records import Forgotten, Merge, Record
from ..auth import Admin, Body, Editor, Reader, Starter, Who

router = APIRouter(prefix="/v1/memory", tags=["Memory"])


class Owner(Body):
    user: Text | None = None
    project: Text | None = Field(default=None, description="An App's name. With neither, it is the whole org's.")


class NewRecord(Owner):
    text: Text
    kind: Text = "fact"
    tags: tuple[Text, ...] = ()
    cites: tuple[Id, ...] = ()


class RecordUpdate(Body):
    revision: int = Field(description="The one that you saw.")
    text: Text | None = None
    kind: Text | None = None
    tags: tuple[Text, ...] | None = None
    cites: tuple[Id, ...] | None = None


class Merging(Body):
    others: tuple[Id, ...]
    divergent: bool = Field(default=False, description="Consent to texts that differ.")
    confirm: bool = Field(default=False, description="Without it, this is a preview.")


@router.post("", status_code=201)
async def add_record(client: Starter, body: NewRecord) -> Record:
    return await client.memory.add(**dict(body))


@router.get("")
async def list_records(
    client: Reader, user: str | None = None, project: str | None = None, archived: bool = False, limit: int = 50
) -> Sequence[Record]:
    """One user's or project's, or else those of every scope. The last written come first."""
    return await client.memory.list(user=user, project=project, archived=archived, limit=limit)


@router.get("/search")
async def search_records(
    client: Reader,
    query: str,
    user: str | None = None,
    project: str | None = None,
    kind: str | None = None,
    tag: Annotated[list[str] | None, Query()] = None,
    limit: int = 10,
) -> Sequence[Record]:
    """Among those that a Mission of this user and project would read."""
    return await client.memory.search(query, user=user, project=project, kind=kind, tags=tag or (), limit=limit)


@router.get("/duplicates")
async def find_duplicates(
    client: Reader, user: str | None = None, project: str | None = None
) -> Sequence[Sequence[Record]]:
    return await client.memory.duplicates(user=user, project=project)


@router.get("/records/{id}")
async def get_record(client: Reader, id: str) -> Record:
    return await client.memory.get(id)


@router.patch("/records/{id}")
async def update_record(client: Editor, id: str, body: RecordUpdate) -> Record:
    return await client.memory.update(id, **dict(body))


@router.post("/records/{id}/confirm")
async def confirm_record(client: Editor, id: str) -> Record:
    return await client.memory.confirm(id)


@router.post("/records/{id}/archive")
async def archive_record(client: Editor, id: str) -> Record:
    return await client.memory.archive(id)


@router.post("/records/{id}/restore")
async def restore_record(client: Editor, id: str) -> Record:
    return await client.memory.restore(id)


@router.post("/records/{id}/move")
async def move_record(client: Admin, id: str, body: Owner) -> Record:
    return await client.memory.move(id, **dict(body))


@router.post("/records/{id}/merge")
async def merge_records(client: Admin, id: str, body: Merging) -> Merge:
    """Keep this one, and archive the others."""
    return await client.memory.merge(id, *body.others, divergent=body.divergent, confirm=body.confirm)


@router.delete("/records/{id}")
async def forget_record(client: Admin, caller: Who, id: str, confirm: bool = False) -> Forgotten:
    """For good. Without `confirm`, this is a preview."""
    return (await client.memory.forget(id, by=caller.by(), confirm=confirm))[0]
