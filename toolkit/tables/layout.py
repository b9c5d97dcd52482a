"""Finds the table in a grid: its header, and which rows are data. What it leaves out, it reports."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice, takewhile

from ...domain.errors import ToolError
from .request import ReadOptions
from .sources import MAX_COLUMNS, NUMBER, Grid, Row

_SAMPLE_ROWS = 100
_FOOTER_ROWS = 10
_FIGURE = re.compile(rf"{NUMBER}.*|[-+(]?[$€£]? ?\d[-\d.,:/T ]*[$€£%)]?")
_YEAR = re.compile(rf"{NUMBER}?(19|20)\d\d")
_TOTAL = re.compile(r"((grand|sub)[ -]?)?(totals?|sum)\W*|(gesamt(summe)?|summe|totaal|totale|合计)\W*", re.I)
_UNIT = re.compile(r"[(\[]\D+[)\]]|[%\u00a3\u20ac$]")
_MAYBE_TOTAL = re.compile(r"(grand |sub-?)?total\b.*|.* (sub-?)?total:?", re.I)


class Layout:
    """`names` are the columns. `notes` are complete once `rows()` has been read."""

    def __init__(self, grid: Grid, options: ReadOptions) -> None:
        self._grid, self._options = grid, options
        self._remarks: defaultdict[str, list[int]] = defaultdict(list)
        last = options.last_row
        self._rows = (row for row in takewhile(lambda r: not last or r[0] <= last, grid.rows) if any(row[1]))
        self._header = self._take_header() if grid.names is None else grid.names
        if not self._header:
            raise ToolError("It is empty: there is no header and there are no rows.")
        if len(self._header) > MAX_COLUMNS:
            raise ToolError(f"It has more than {MAX_COLUMNS:,} columns. Use read_file or search_files.")
        self.names = _unique(self._header)
        self.unnamed = [name for name, cell in zip(self.names, self._header, strict=True) if not cell]

    @property
    def notes(self) -> list[str]:
        return self._grid.notes + [text.format(rows=_listed(rows)) for text, rows in self._remarks.items()]

    def rows(self) -> Iterator[Row]:
        if self._grid.names is not None:
            yield from self._rows
            return
        width = len(self._header)
        held: list[Row] = []
        for row in self._rows:
            if not held and _is_units(row[1]):
                self._remarks["Left out {rows}, which gives units under the header."].append(row[0])
                continue
            if row[1] == self._header:
                self._remarks["Left out {rows}, where the header is repeated."].append(row[0])
                continue
            held.append(row)
            if len(held) > _FOOTER_ROWS:
                yield from self._checked(held.pop(0), width)
        for row in self._without_footer(held):
            yield from self._checked(row, width)

    def _take_header(self) -> list[str]:
        wanted = self._options.header_row
        if wanted is not None:
            self._rows = (row for row in self._rows if row[0] >= wanted)
        sample = list(islice(self._rows, _SAMPLE_ROWS))
        if not sample:
            return []
        if wanted == 0:
            self._rows = chain(sample, self._rows)
            return [""] * max(len(cells) for _, cells in sample)
        if wanted is not None and sample[0][0] != wanted:
            raise ToolError(f"Row {wanted} is empty. Set header_row to the row that names the columns.")
        at = 0 if wanted else _find_header(sample)
        if at:
            above = " / ".join(_shown(cells) for _, cells in sample[:at])
            self._grid.notes.append(
                f"The header is row {sample[at][0]} (option header_row). Left out above it: {above:.200}"
            )
        self._rows = chain(sample[at + 1 :], self._rows)
        return sample[at][1]

    def _without_footer(self, rows: list[Row]) -> list[Row]:
        if self._options.last_row:
            return rows
        # Remarks under a table stand apart from it, follow its total or start with a mark.
        start = len(rows)
        while start and _filled(self._header) > 1 and _is_remark(rows[start - 1][1]):
            start -= 1
        for at in range(max(start, 1), len(rows)):
            if _is_apart(rows, at) or _is_total(rows[at - 1][1]) or _label(rows[at][1])[0] in "#*`":
                remark = "Left out {rows}: text below the table (option last_row)."
                self._remarks[remark] += [number for number, _ in rows[at:]]
                rows = rows[:at]
                break
        if len(rows) > 1 and self._options.totals is None and _is_total(rows[-1][1]):
            self._remarks["Left out {rows}: a total (option totals)."].append(rows.pop()[0])
        return rows

    def _checked(self, row: Row, width: int) -> Iterator[Row]:
        number, cells = row
        if any(cells[width:]):
            raise ToolError(
                f"Row {number} has {_reach(cells)} cells, but the header has {width}: {_shown(cells):.200}. "
                "Quote the cell that holds a separator, or set the option separator, header_row or last_row."
            )
        if self._options.totals != "keep":
            if _is_total(cells):
                if self._options.totals is None:
                    raise ToolError(
                        f"Row {number} looks like a total, which a sum would count twice: "
                        f"{_shown(cells):.200}. Set the option totals to 'drop' or 'keep'."
                    )
                self._remarks["Left out {rows}: a total (option totals)."].append(number)
                return
            if "" in cells and _MAYBE_TOTAL.fullmatch(_label(cells)):
                self._remarks["Kept {rows}, which may be a total. If so, filter it out."].append(number)
        if len(cells) < width and len(cells) < _reach(self._header):
            self._remarks["Too few cells in {rows}: the last columns are NULL there."].append(number)
        yield number, cells if len(cells) == width else (cells + [""] * width)[:width]


def _find_header(sample: list[Row]) -> int:
    rows = [cells for _, cells in sample]
    # One overlong row must not make every other row look like a title.
    counts = sorted(map(_filled, rows))
    if len(wide := [count for count in counts if count > 1]) > 1:
        counts = wide
    usual = counts[(len(counts) - 1) * 3 // 4]
    at = next(at for at, cells in enumerate(rows) if _filled(cells) * 2 > usual)
    # Lines such as "Author:, Kim" are shorter than the header that follows them.
    for later in range(at + 1, len(rows)):
        if _reach(rows[later]) > _reach(rows[at]) and _filled(rows[later]) > _filled(rows[at]):
            if not any(map(_FIGURE.fullmatch, rows[later])) and _filled(rows[later]) >= usual:
                at = later if _is_apart(sample, later) or _has_figures(rows[later + 1 : later + 2]) else at
            break
        if _filled(rows[later]) >= usual:
            break
    if _is_header(rows, at):
        return at
    # A header may leave columns unnamed, as pandas does with its index.
    if at and _reach(rows[at - 1]) >= _reach(rows[at]) and _is_header(rows, at - 1):
        return at - 1
    raise ToolError(
        f"Row {sample[at][0]} may be the header or data: {_shown(rows[at]):.200}. Set the option header_row "
        "to the row that names the columns, or to 0 if there is none. If it is split wrongly, set separator."
    )


def _is_apart(sample: list[Row], at: int) -> bool:
    return sample[at][0] > sample[at - 1][0] + 1


def _has_figures(rows: list[list[str]]) -> bool:
    return any(_FIGURE.fullmatch(cell) for cells in rows for cell in cells)


def _is_header(rows: list[list[str]], at: int) -> bool:
    """Names are not figures, except for years that stand above something else."""
    below = chain(rows[at + 1] if at + 1 < len(rows) else [], [""] * len(rows[at]))
    return all(
        _YEAR.fullmatch(cell) and not _YEAR.fullmatch(under)
        for cell, under in zip(rows[at], below, strict=False)
        if _FIGURE.fullmatch(cell)
    )


def _is_total(cells: list[str]) -> bool:
    return bool(_TOTAL.fullmatch(_label(cells))) and _has_figures([cells])


def _is_units(cells: list[str]) -> bool:
    units = [cell for cell in cells if cell not in ("", "-")]
    return len(cells) > 1 and bool(units) and all(map(_UNIT.fullmatch, units))


def _is_remark(cells: list[str]) -> bool:
    return _filled(cells) == 1 and not _label(cells).isalnum() and not _has_figures([cells])


def _label(cells: list[str]) -> str:
    return cells[0] or next(filter(None, cells))


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _reach(cells: list[str]) -> int:
    return max((at for at, cell in enumerate(cells, 1) if cell), default=0)


def _shown(cells: list[str]) -> str:
    return ", ".join(cell.removeprefix(NUMBER) for cell in cells if cell)


def _listed(rows: list[int]) -> str:
    more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
    return f"{'rows' if len(rows) > 1 else 'row'} {', '.join(map(str, sorted(rows)[:5]))}{more}"


def _unique(header: list[str]) -> list[str]:
    names: dict[str, str] = {}
    for at, cell in enumerate(header, 1):
        name = " ".join(cell.removeprefix(NUMBER).replace("\x00", "").split()) or f"column{at}"
        while name.lower() in names:
            name = f"{name}_{at}"
        names[name.lower()] = name
    return list(names.values())
