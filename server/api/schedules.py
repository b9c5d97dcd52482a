"""The routes that read, pause and resume schedules."""

from collections.abc import Sequence

from fastapi import APIRouter

from ...domain.schedules.timing import Schedule
from ..auth import Editor, Reader

router = APIRouter(prefix="/v1/schedules", tags=["Schedules"])


@router.get("")
async def list_schedules(client: Reader) -> Sequence[Schedule]:
    return await client.schedules.list()


@router.get("/{id}")
async def get_schedule(client: Reader, id: str) -> Schedule:
    """`GET /v1/missions?schedule=ID` lists its Missions."""
    return await client.schedules.get(id)


@router.post("/{id}/pause")
async def pause_schedule(client: Editor, id: str) -> Schedule:
    return await client.schedules.pause(id)


@router.post("/{id}/resume")
async def resume_schedule(client: Editor, id: str) -> Schedule:
    return await client.schedules.resume(id)
