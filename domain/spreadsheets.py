"""Writing CSV that is safe to open in a spreadsheet: no text in it becomes a formula."""

import csv
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime

from .text import abridge, printable

Cell = str | int | float | bool | date | None

# Without it, Excel takes the file for the system's own encoding.
_BYTE_ORDER_MARK = "\ufeff"
# Excel's cells hold 32,767 UTF-16 units, and what is left over begins a new row.
_LONGEST_CELL = 16_000
# A spreadsheet that is set to another separator also begins a cell after a semicolon, a tab or a line break.
_BEFORE_A_FORMULA = re.compile(r'(?:^|(?<=[;\t\n]))(?=(?:[^\S\t\n]|["\ufeff])*[=+\-@\uff1d\uff0b\uff0d\uff20])')


class _Lines(list[str]):
    def write(self, line: str) -> None:
        self.append(line)


def _safe(cell: Cell) -> str | float:
    match cell:
        case None:
            return ""
        case bool():
            return "true" if cell else "false"
        case datetime():
            return cell.astimezone(UTC).isoformat(timespec="seconds")
        case date():
            return cell.isoformat()
        case str():
            return _BEFORE_A_FORMULA.sub("'", abridge(printable(cell), _LONGEST_CELL))
        case _:
            return cell


def csv_rows(rows: Iterable[Iterable[Cell]]) -> str:
    """Text that could be read as a formula gets an apostrophe before it. Numbers stay numbers."""
    lines = _Lines()
    csv.writer(lines, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_safe, row) for row in rows)
    return "".join(lines)


def csv_heading(names: Iterable[str]) -> str:
    """The start of a file."""
    return f"{_BYTE_ORDER_MARK}{','.join(names)}\r\n"
