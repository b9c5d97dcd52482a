"""The process that reads the first rows of a table for a person: as they stand in the file, with nothing inferred."""

from itertools import islice
from pathlib import Path
from typing import Any

from ...domain.errors import ToolError
from ...domain.text import clip
from ..isolation import serve
from .request import ReadOptions
from .sources import NESTED, NUMBER, Grid, SeveralSheets, read_grid

MOST_ROWS = 200
MOST_COLUMNS = 60
_LONGEST_CELL = 500


def _grid(file: Path, name: str, sheet: str | None) -> Grid:
    try:
        return read_grid(file, name, sheet, ReadOptions())
    except SeveralSheets:
        raise
    except ToolError:
        # What Excel writes on Windows. A wrong guess garbles only letters, in plain sight of the reader.
        return read_grid(file, name, sheet, ReadOptions(encoding="cp1252"))


def answer(request: dict[str, Any], scratch: Path) -> dict[str, Any]:
    """`page` picks among a workbook's sheets, from 1."""
    file, name = scratch / "file", request["name"]
    sheets: list[str] = []
    try:
        grid = _grid(file, name, None)
    except SeveralSheets as several:
        sheets = several.sheets
        grid = _grid(file, name, sheets[min(int(request["page"]), len(sheets)) - 1])
    rows = [*islice((cells for _, cells in grid.rows if any(cells)), MOST_ROWS + 1)]
    shown = [[clip(cell.lstrip(NUMBER + NESTED), _LONGEST_CELL) for cell in row[:MOST_COLUMNS]] for row in rows]
    is_cut = len(rows) > MOST_ROWS or any(any(row[MOST_COLUMNS:]) for row in rows)
    return {"rows": shown[:MOST_ROWS], "sheets": sheets, "is_cut": is_cut}


if __name__ == "__main__":
    serve(answer)
