"""The routes that search and export the effects of all an org's Missions."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from ...domain.search.effects import LONGEST_PAGE, EffectPage, EffectQuery
from ..auth import Reader
from ..downloads import CSV, csv_file

router = APIRouter(tags=["Effects"])


class PagedQuery(EffectQuery):
    limit: int = Field(default=50, ge=1, le=LONGEST_PAGE)
    cursor: str | None = Field(default=None, description="That of the page before.")


@router.get("/v1/effects")
async def list_effects(client: Reader, query: Annotated[PagedQuery, Query()]) -> EffectPage:
    """What the org's Missions did to the outside world, newest first."""
    return await client.effects(**dict(query))


@router.get("/v1/effects.csv", response_class=Response, responses=CSV)
async def export_effects(client: Reader, query: Annotated[EffectQuery, Query()]) -> Response:
    """All that match, safe to open in a spreadsheet."""
    rest = client.effects_csv(**dict(query))
    # A refusal must come before the response has begun.
    first = await anext(rest)

    async def pieces() -> AsyncIterator[str]:
        yield first
        async for piece in rest:
            yield piece

    return csv_file("effects.csv", pieces())
