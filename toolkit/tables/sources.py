"""Each file format as numbered rows of text cells."""

import csv
import io
import json
import re
import sys
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time
from itertools import islice
from pathlib import Path
from typing import Any, cast

from ...domain.errors import ToolError
from ..files.text import decode
from .number_formats import shown_as_text
from .request import ReadOptions

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
JSON = (".json", ".jsonl", ".ndjson")
WORKBOOK = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")

MAX_COLUMNS = 2000

# A cell that its format gave a type starts with one of these, so that its spelling is never in doubt.
NUMBER = "\x01"
NESTED = "\x02"

Row = tuple[int, list[str]]

_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 200
_ASK_ENCODING = "Set the option encoding, such as 'cp1252' for a file from Excel on Windows."

# The limit is one for the whole process, so it is only ever raised. A file's size is limited before it is read.
csv.field_size_limit(sys.maxsize)


@dataclass
class Grid:
    rows: Iterator[Row]
    notes: list[str] = field(default_factory=list[str])
    separator: str | None = None
    names: list[str] | None = None
    """The columns, where the format names them. Otherwise the header is among the rows."""
    merged: dict[int, dict[int, str]] = field(default_factory=dict[int, dict[int, str]])
    """By row and column, the number that a merged cell brings down from a row above."""


class SeveralSheets(ToolError):
    def __init__(self, name: str, sheets: list[str]) -> None:
        super().__init__(f"It has the sheets {sheets!r:.2000}. Name one, as in '{name}#{sheets[0]}'.")
        self.sheets = sheets


def read_grid(file: Path, name: str, sheet: str | None, options: ReadOptions) -> Grid:
    suffix = Path(name).suffix.lower()
    if suffix in WORKBOOK:
        return _workbook(file, name, sheet)
    text = decode(file.read_bytes(), name, _ASK_ENCODING, options.encoding).lstrip("\ufeff")
    if suffix in JSON:
        return _json(text, name, sheet)
    return _delimited(text, options.separator)


def _choose(sheets: list[str], wanted: str) -> str:
    for sheet in sheets:
        if sheet.strip().casefold() == wanted.strip().casefold():
            return wanted if wanted in sheets else sheet
    raise ToolError(f"It has no sheet {wanted!r}. Name one of {sheets!r:.2000}.")


def _delimited(text: str, separator: str | None) -> Grid:
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text):  # Excel's own hint
        text, separator = text[declared.end() :], separator or declared[1]
    separator = "\t" if separator in ("\\t", "tab") else separator
    if separator is None:
        sample = text[:500_000]
        fits = {candidate: _fit(sample, candidate) for candidate in _SEPARATORS}
        separator = max(fits, key=fits.__getitem__) if any(fits.values()) else ","
    if len(separator) != 1 or separator in '"\r\n':
        raise ToolError("The option separator must be one character, such as ';'.")
    return Grid(_split(text, separator), separator=separator)


def _split(text: str, separator: str) -> Iterator[Row]:
    # StringIO would hold four bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, [cell.strip() for cell in cells]
            number = reader.line_num + 1
    except csv.Error:
        raise ToolError(
            f'Row {number} has a quote (") that is not closed at the end of its cell. Correct the file: '
            "a quote inside a quoted cell is written twice."
        ) from None


def _fit(sample: str, separator: str) -> int:
    """How many rows the separator cuts to the same width, or 0 if it is only part of a few cells."""
    widths: list[int] = []
    rows = 0
    with suppress(ToolError):
        for _, cells in islice((row for row in _split(sample, separator) if any(row[1])), _SAMPLE_ROWS):
            rows += 1
            if widths or len(cells) > 1:
                widths.append(len(cells))
    cut = Counter(width for width in widths if width > 1)
    return max(cut.values()) if cut and cut.total() * 2 >= len(widths) >= min(rows, 2) else 0


def _workbook(file: Path, name: str, wanted: str | None) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.read_bytes()))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets]
        hidden = [sheet.name for sheet in sheets if sheet.visible != SheetVisibleEnum.Visible]
        notes = _valueless_cells(file)
        if wanted is None:
            filled = [each for each in names if each not in hidden and book.get_sheet_by_name(each).height]
            if len(filled) > 1:
                raise SeveralSheets(name, filled + hidden)
            wanted = (filled or names or [""])[0]
            if hidden:
                notes.append(f"Read the sheet {wanted!r}. There are also hidden sheets: {hidden!r:.300}.")
        sheet = book.get_sheet_by_name(_choose(names, wanted))
        cells, merged = sheet.to_python(skip_empty_area=False), sheet.merged_cell_ranges or []
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ToolError(
            f"It cannot be opened as a workbook ({error!s:.200}). Ask for it with no password, or as CSV."
        ) from None
    for (row, column), text in shown_as_text(file, sheet.name, cells).items():
        cells[row][column] = text
    grid = Grid(((number, [_cell(value) for value in row]) for number, row in enumerate(cells, 1)), notes)
    for (top, left), (bottom, _) in merged:
        with suppress(IndexError):
            for row in range(top + 1, bottom + 1):
                if (cell := _cell(cells[top][left])).startswith(NUMBER):
                    grid.merged.setdefault(row + 1, {})[left] = cell
                else:
                    cells[row][left] = cells[top][left]
    return grid


def _valueless_cells(file: Path) -> list[str]:
    """Calamine gives errors, and formulas that were never calculated, as empty cells."""
    if not zipfile.is_zipfile(file):
        return []
    valueless = re.compile(rb' t="e"|</f>(?:<v ?/>|<v></v>)?</c>')
    with zipfile.ZipFile(file) as archive:
        parts = (part for part in archive.namelist() if part.startswith("xl/worksheets/sheet"))
        if not any(valueless.search(archive.read(part)) for part in parts):
            return []
    return ["Some formulas of this workbook have an error or no saved result. They are read as NULL."]


def _cell(value: object) -> str:
    match value:
        case bool():
            return str(value).lower()
        case int() | float():
            # Excel shows 15 digits. The rest is binary noise, as in 0.30000000000000004.
            return NUMBER + (str(int(value)) if value % 1 == 0 and abs(value) < 1e18 else f"{value:.15g}")
        case datetime() | date() | time():
            return value.isoformat()
        case _:
            return str(value).strip()


class _Fraction(float):
    """A JSON number that keeps its digits."""

    digits: str

    def __new__(cls, digits: str) -> "_Fraction":
        number = super().__new__(cls, digits)
        number.digits = digits
        return number


def _json(text: str, name: str, wanted: str | None) -> Grid:
    values = _documents(text)
    notes: list[str] = []
    if len(values) == 1 and isinstance(values[0], dict):
        lists = dict(_lists_of_records(cast(dict[str, Any], values[0])))
        if wanted is None and len(lists) > 1:
            raise SeveralSheets(name, list(lists))
        if lists and (wanted or Path(name).suffix.lower() == ".json"):
            key = _choose(list(lists), wanted or next(iter(lists)))
            values, wanted = [lists[key]], None
            notes.append(f"Read the list under {key!r:.80}, and nothing else of the file.")
    if wanted is not None:
        raise ToolError(f"It has no list named {wanted!r}. Leave out the '#' and what follows it.")
    if len(values) == 1 and isinstance(values[0], list):
        values = cast(list[Any], values[0])
    if values and all(isinstance(value, list) for value in values):
        return Grid(((at, [_field(item) for item in row]) for at, row in enumerate(values, 1)), notes)
    records = [cast(dict[str, Any], v) if isinstance(v, dict) else {"value": v} for v in values]
    names = list(dict.fromkeys(key for record in records for key in record))
    rows = ((at, [_field(record.get(key)) for key in names]) for at, record in enumerate(records, 1))
    return Grid(rows, notes, names=names)


def _documents(text: str) -> list[Any]:
    """One JSON value, or several in a row as in JSON Lines."""
    decoder, start = json.JSONDecoder(parse_float=_Fraction, parse_constant=str), re.compile(r"\S")
    values: list[Any] = []
    end = 0
    try:
        while found := start.search(text, end):
            value, end = decoder.raw_decode(text, found.start())
            values.append(value)
    except (ValueError, RecursionError) as error:
        raise ToolError(f"It is not valid JSON: {error}. Correct the file.") from None
    return values


def _lists_of_records(document: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, value in document.items():
        match value:
            case [dict(), *_]:
                yield prefix + key, document[key]
            case dict():
                yield from _lists_of_records(cast(dict[str, Any], value), f"{prefix}{key}.")
            case _:
                pass


def _field(value: object) -> str:
    match value:
        case None:
            return ""
        case str():
            return value.strip()
        case bool():
            return str(value).lower()
        case _Fraction():
            return NUMBER + value.digits
        case int():
            return f"{NUMBER}{value}"
        case _:
            return NESTED + json.dumps(value, ensure_ascii=False)
