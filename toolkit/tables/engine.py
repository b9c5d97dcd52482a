"""The process behind the table tools: it loads the tables that a call names, then runs the SQL."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...domain.errors import ToolError
from ..files.paths import Workspace
from ..isolation import serve
from .loading import Loader, split_sheet
from .request import ReadOptions, TableRequest
from .sources import SeveralSheets
from .sql import READERS, identifier, tables_in, with_paths_quoted, without_semicolon

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MAX_ROWS = 1000
MAX_CELL = 2000
MAX_DESCRIBED_SHEETS = 20

_SAMPLE_ROWS = 5
_NOTES_ROOM = 3000
_JSON_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?")
_UNQUOTED_TYPES = re.compile(r"u?(tiny|small|big|huge)int|u?integer|decimal|float|double|boolean")
_QUOTED_PATH = """concat('"', replace(path, '"', '""'), '"')"""
_NESTED_TYPES = ("list", "array", "struct", "map")


def answer(request: TableRequest, root: Path, scratch: Path) -> str:
    import duckdb

    settings = {
        "memory_limit": "2GiB",
        "threads": "4",
        "temp_directory": "",
        "autoinstall_known_extensions": "false",
        "autoload_known_extensions": "false",
        "python_enable_replacements": "false",
    }
    with duckdb.connect(config={**settings}) as db:
        db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        loader = Loader(db, Workspace(root), scratch)
        try:
            return (_query if request.action == "query" else _describe)(db, loader, request)
        except duckdb.OutOfMemoryException:
            raise ToolError("The query ran out of memory. Check its joins, or read fewer files.") from None
        except duckdb.Error as error:
            cause = str(error).replace(f"{scratch}/", "")
            if request.action == "query":
                loader.text_figures.explain(request.text, cause)
            raise ToolError(f"{cause:.2000}\nCall describe_table to check a file and its columns.") from None
        except RecursionError:
            raise ToolError("The query or the data is nested too deeply. Flatten it.") from None


def _query(db: "DuckDBPyConnection", loader: Loader, request: TableRequest) -> str:
    sql = with_paths_quoted(db, request.text)
    tables = tables_in(db, sql)
    if unknown := request.options.keys() - {*tables, *(split_sheet(table)[0] for table in tables)}:
        raise ToolError(f"`options` names {sorted(unknown)}, but the query reads {tables}. Use those paths.")
    notes = _brief([f"{table}: {note}" for table in tables for note in loader.load(table, request.options)])
    for reader in READERS:
        db.execute(f"CREATE MACRO {reader}(path) AS TABLE FROM query_table({_QUOTED_PATH})")
    # From here on DuckDB can open no file at all, whatever the check of the SQL may have missed.
    db.execute("SET enable_external_access = false; SET lock_configuration = true")
    sql = without_semicolon(sql)
    columns = db.sql(sql).columns
    loader.text_figures.check(sql)
    room = request.page - len(_json(notes)) - len(_json(columns))
    rows, more, cut = _rows(db, sql, request.offset, MAX_ROWS, room)
    if more and not rows:
        raise ToolError("One row is too long for a result. Select fewer columns.")
    if cut:
        notes.append(f"Values that end in … were cut at {MAX_CELL:,} characters. Use substr() for the rest.")
    ending = f',"next_offset":{request.offset + len(rows)}' if more else ""
    return f'{{"columns":{_json(columns)},"rows":[{",".join(rows)}],"notes":{_json(notes)}{ending}}}'


def _describe(db: "DuckDBPyConnection", loader: Loader, request: TableRequest) -> str:
    try:
        return f'{{"tables":[{_description(db, loader, request.text, request, request.page)}]}}'
    except SeveralSheets as several:
        tables = [f"{request.text}#{sheet}" for sheet in several.sheets]
    entries = [_json({"name": table}) for table in tables]
    for at, table in enumerate(tables[:MAX_DESCRIBED_SHEETS]):
        room = request.page - sum(map(len, entries))
        try:
            entry = _description(db, loader, table, request, room // (len(tables) - at))
        except ToolError as error:
            entry = _json({"name": table, "error": str(error)})
        if len(entry) <= room:
            entries[at] = entry
    return f'{{"tables":[{",".join(entries)}]}}'


def _description(db: "DuckDBPyConnection", loader: Loader, table: str, request: TableRequest, room: int) -> str:
    notes = _brief(loader.load(table, request.options))
    everything = f"FROM {identifier(table)}"
    ((count,),) = db.execute(f"SELECT count(*) {everything}").fetchall()
    columns: dict[str, str] = {}
    size = 0
    for name, kind, *_ in db.execute(f"DESCRIBE {everything}").fetchall():
        if (size := size + len(_json([name, kind]))) > request.page - len(_json(notes)) - 1000:
            notes.append(f"There are more columns. Query them with: DESCRIBE '{table}'")
            break
        columns[name] = kind
    facts = _json({"name": table, "row_count": count, "columns": columns, "notes": notes})
    rows, _, _ = _rows(db, everything, 0, _SAMPLE_ROWS, room - len(facts))
    db.execute(f"DROP TABLE {identifier(table)}")
    return f'{facts[:-1]},"rows":[{",".join(rows)}]}}'


def _rows(db: "DuckDBPyConnection", sql: str, offset: int, limit: int, room: int) -> tuple[list[str], bool, bool]:
    """Rows as JSON arrays, whether more follow, and whether a value was cut.

    DuckDB writes each value as text, so that no figure passes through a float.
    """
    relation = db.sql(sql)
    kinds = [kind.id for kind in relation.types]
    texts = (f"to_json(#{at})" if kind in _NESTED_TYPES else f"#{at}" for at, kind in enumerate(kinds, 1))
    shown = ", ".join(f"left({text}::VARCHAR, {MAX_CELL + 1}) AS c{at}" for at, text in enumerate(texts))
    fetched = relation.limit(limit + 1, offset).project(shown).fetchall()
    rows: list[str] = []
    cut = False
    for values in fetched[:limit]:
        row = f"[{','.join(map(_value, values, kinds))}]"
        if (room := room - len(row) - 1) < 0:
            break
        rows.append(row)
        cut = cut or any(len(value or "") > MAX_CELL for value in values)
    return rows, len(rows) < len(fetched), cut


def _value(text: str | None, kind: str) -> str:
    if text is None:
        return "null"
    if len(text) > MAX_CELL:
        return _json(text[:MAX_CELL] + "…")
    bare = _UNQUOTED_TYPES.fullmatch(kind) and (kind == "boolean" or _JSON_NUMBER.fullmatch(text))
    return text if bare or kind in _NESTED_TYPES else _json(text)


def _brief(notes: list[str]) -> list[str]:
    room = _NOTES_ROOM
    for at, note in enumerate(notes):
        if (room := room - len(note)) < 0:
            return [*notes[:at], f"{len(notes) - at} more notes. Describe one file at a time to see them."]
    return notes


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _answer_json(fields: dict[str, Any], scratch: Path) -> str:
    root = Path(fields.pop("root"))
    fields["options"] = {table: ReadOptions(**options) for table, options in fields["options"].items()}
    return answer(TableRequest(**fields), root, scratch)


if __name__ == "__main__":
    serve(_answer_json)
