"""The routes that report what an org's model calls have used and cost."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from ...domain.usage.report import UsageQuery, UsageReport
from ..auth import Reader
from ..downloads import CSV, csv_file

router = APIRouter(tags=["Usage"])


@router.get("/v1/usage")
async def get_usage(client: Reader, query: Annotated[UsageQuery, Query()]) -> UsageReport:
    """Calls, tokens and cost, also of live and pruned Missions. Repeat `by` to group by more."""
    return await client.usage(**dict(query))


@router.get("/v1/usage.csv", response_class=Response, responses=CSV)
async def export_usage(client: Reader, query: Annotated[UsageQuery, Query()]) -> Response:
    """The same rows, safe to open in a spreadsheet."""
    return csv_file("usage.csv", [(await client.usage(**dict(query))).csv()])
