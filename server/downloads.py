"""Responses that a browser saves as a CSV file."""

from collections.abc import AsyncIterable, Iterable
from typing import Any

from fastapi.responses import StreamingResponse

CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}


def csv_file(name: str, pieces: Iterable[str] | AsyncIterable[str]) -> StreamingResponse:
    saved_as = f'attachment; filename="{name}"'
    return StreamingResponse(pieces, headers={"Content-Disposition": saved_as}, media_type="text/csv")
