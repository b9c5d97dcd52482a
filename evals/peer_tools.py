"""The peers' counterparts of Perdure's built-in tools, with the same names and main arguments."""

import json
import re
from pathlib import Path

import duckdb

from perdure import Tool, ToolError, tool


@tool(effect="read")
def ask_user(question: str) -> str:
    """Ask the user a question and wait for the answer. Use it only when you cannot go on without one."""
    raise AssertionError("a peer stops at this call, and does not make it")


def files_in(folder: Path) -> dict[str, str]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text(errors="replace") for path in paths}


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    def tools(self) -> list[Tool]:
        reads = (self.list_files, self.read_file, self.search_files, self.describe_table, self.query_tables)
        return [*(tool(effect="read")(each) for each in reads), tool(effect="idempotent")(self.write_file)]

    def _locate(self, path: str) -> Path:
        if not (found := (self._root / path).resolve()).is_relative_to(self._root):
            raise ToolError(f"{path!r} is outside the workspace.")
        return found

    def list_files(self) -> str:
        """List the workspace's files."""
        return "\n".join(files_in(self._root))

    def read_file(self, path: str) -> str:
        """Read a text file of the workspace."""
        if not (file := self._locate(path)).is_file():
            raise ToolError(f"There is no file {path!r}. Call list_files to see what there is.")
        return file.read_text()

    def search_files(self, pattern: str) -> str:
        """Find the lines that match a regular expression, ignoring case. Returns path:line:text."""
        found = [
            f"{path}:{number}:{line}"
            for path, text in files_in(self._root).items()
            for number, line in enumerate(text.splitlines(), 1)
            if re.search(pattern, line, re.IGNORECASE)
        ]
        return "\n".join(found) or "No matches."

    def write_file(self, path: str, content: str) -> str:
        """Create or replace a text file in the workspace. `content` is the whole file."""
        file = self._locate(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        return f"Wrote {file.write_text(content)} characters to {path}."

    def describe_table(self, path: str) -> str:
        """Show the columns and first rows of a CSV file."""
        return "\n".join(self.read_file(path).splitlines()[:6])

    def query_tables(self, sql: str) -> str:
        """Run one DuckDB SELECT over the workspace's CSV files. Name a table by its quoted path: FROM 'data.csv'."""
        with duckdb.connect() as db:
            for file in self._root.glob("*.csv"):
                db.execute(f'CREATE TABLE "{file.name}" AS FROM read_csv(?)', [str(file)])
            db.execute("SET enable_external_access = false")
            result = db.execute(sql)
            columns = [column[0] for column in result.description]
            return json.dumps({"columns": columns, "rows": result.fetchmany(100)}, default=str)
