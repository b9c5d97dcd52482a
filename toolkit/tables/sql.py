"""Checks that SQL is one query that only reads, and finds the tables that it names."""

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, cast

from ...domain.errors import ToolError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

READERS = (
    *("read_csv", "read_csv_auto", "read_json", "read_json_auto", "read_ndjson", "read_ndjson_auto"),
    *("read_parquet", "read_xlsx"),
)
"""Models write these out of habit. Given a path alone, each means the same as that path in quotes."""

_GENERATORS = ("range", "generate_series", "unnest", "json_each", "json_tree")
_READING_NODES = ("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE")
_ONLY_SELECT = (
    "Give exactly one SELECT, which may start with WITH. SQL cannot write or change settings: "
    "use write_file to save a result. PIVOT needs its values listed, as in ON year IN (2023, 2024)."
)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _parsed(db: "DuckDBPyConnection", sql: str) -> list[dict[str, Any]]:
    tree = json.loads(db.execute("SELECT json_serialize_sql(?, skip_null := true)", [sql]).fetchall()[0][0])
    if tree.get("error_type") == "parser":
        raise ToolError(f"The SQL is not valid: {tree['error_message']:.500}. Put paths in single quotes.")
    if tree["error"] or len(tree["statements"]) != 1:
        raise ToolError(_ONLY_SELECT)
    return list(nodes(tree))


def with_paths_quoted(db: "DuckDBPyConnection", sql: str) -> str:
    """DuckDB by itself reads `FROM sales.csv` as that file, so models write it."""
    text = sql.encode()
    tables = [node for node in _parsed(db, sql) if node.get("type") == "BASE_TABLE" and "query_location" in node]
    for node in sorted(tables, key=lambda node: node["query_location"], reverse=True):
        name, at = ".".join(node["qualified_name"]["path"]), node["query_location"]
        if name != node["table_name"] and text.startswith(name.encode(), at):
            text = text[:at] + literal(name).encode() + text[at + len(name.encode()) :]
    return text.decode()


def tables_in(db: "DuckDBPyConnection", sql: str) -> list[str]:
    parts = _parsed(db, sql)
    defined = {cte["key"].lower() for node in parts for cte in node.get("cte_map", {}).get("map", [])}
    tables: list[str] = []
    for node in parts:
        match node.get("type"):
            # A WITH clause can hold a COPY or an INSERT.
            case str(kind) if kind.endswith("_NODE") and kind not in _READING_NODES:
                raise ToolError(_ONLY_SELECT)
            case "BASE_TABLE":
                name = ".".join(node["qualified_name"]["path"])
                if name != node["table_name"]:
                    raise ToolError(f"Put the path in quotes: FROM '{name}'.")
                tables += [] if name.lower() in defined else [name]
            case "TABLE_FUNCTION":
                tables += _paths_read_by(node["function"])
            case _:
                pass
    return list(dict.fromkeys(tables))


def without_semicolon(sql: str) -> str:
    """Paging makes the query a subquery, where a closing semicolon before a comment is an error."""
    return re.sub(r";\s*--[^\n']*\s*\Z", "", sql)


def _paths_read_by(call: dict[str, Any]) -> list[str]:
    name = call["function_name"].lower()
    if name in _GENERATORS:
        return []
    match call.get("arguments"):
        case [{"expression": {"literal": {"kind": "STRING", "text": str(path)}}}] if name in READERS:
            return [path]
        case _:
            raise ToolError(
                f"{name}(...) is not available in this form. Write FROM 'data/sales.csv', 'data/*.csv' or "
                "'book.xlsx#Sheet', and say how to read a file in the tool's `options`."
            )


def nodes(tree: object) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        node = cast(dict[str, Any], tree)
        yield node
        tree = list(node.values())
    if isinstance(tree, list):
        for child in cast(list[object], tree):
            yield from nodes(child)
