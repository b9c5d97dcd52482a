"""Printing results to stdout and progress to stderr. What is printed stays text: no markup, no escapes."""

import getpass
import json
import os
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO, cast

from rich.console import Console
from rich.text import Text

from ...adapters.redaction import redact
from ...domain.base import DEFAULT_ORG
from ...domain.text import printable

FAILED, USAGE, NEEDS_PERSON, CANCELLED, FELL_SHORT = 1, 2, 3, 4, 5
INTERRUPTED, PIPE_CLOSED = 130, 141

Lines = Sequence[str | Text]


class _Console(Console):
    def on_broken_pipe(self) -> None:
        # Rich would exit on the spot, without letting a hosted worker finish its `once` calls.
        raise BrokenPipeError


def _console(stream: Any) -> Console:
    stream.reconfigure(errors="replace")
    return _Console(
        file=stream, force_terminal=stream.isatty(), markup=False, emoji=False, highlight=False, soft_wrap=True
    )


stdout, stderr = _console(sys.stdout), _console(sys.stderr)


def text(content: str, style: str = "") -> Text:
    return Text(printable(content), style)


def out(*lines: str | Text) -> None:
    for line in lines:
        if isinstance(line, str):
            # Not through Rich, which would turn an answer's tabs into spaces.
            print(printable(line), file=stdout.file, flush=True)
        else:
            stdout.print(line)


def note(*lines: str | Text) -> None:
    for line in lines:
        stderr.print(text(line) if isinstance(line, str) else line)


def out_json(value: object, *, indent: int | None = 2) -> None:
    out(json.dumps(value, indent=indent, default=lambda model: model.model_dump(mode="json")))


def out_csv(content: str) -> None:
    """As UTF-8 and with its own line ends, whatever the system's are."""
    cast(TextIO, stdout.file).buffer.write(content.encode())
    stdout.file.flush()


def columns(rows: Sequence[Sequence[Text]]) -> list[Text]:
    """Lines with their cells aligned. Nothing is cut short, so that an id can always be copied."""
    widths = [max(cell.cell_len for cell in column) for column in zip(*rows, strict=True)]
    lines: list[Text] = []
    for row in rows:
        cells = (cell + " " * (width - cell.cell_len) for cell, width in zip(row, widths, strict=True) if width)
        lines.append(Text("  ").join(Text.assemble(cell) for cell in cells))
        lines[-1].rstrip()
    return lines


def table(head: Iterable[str], rows: Iterable[Iterable[object]]) -> list[Text]:
    """Each row on one line, under its headings. With no rows there are no headings either."""
    cells = [[_cell(value) for value in row] for row in rows]
    return columns([[text(name, "dim") for name in head], *cells]) if cells else []


def _cell(value: object) -> Text:
    return value if isinstance(value, Text) else text("" if value is None else " ".join(str(value).split()))


def labelled(facts: Mapping[str, str | None]) -> list[Text]:
    """A line for each fact that has a value."""
    return columns([[text(name, "dim"), text(value)] for name, value in facts.items() if value])


def sections(bodies: Mapping[str, Lines]) -> list[str | Text]:
    """Those that are not empty, each under its title."""
    return [line for title, body in bodies.items() if body for line in ("", text(title, "bold"), *body)]


def fitted(lines: Sequence[Text], console: Console = stdout) -> Sequence[Text]:
    """On a terminal, the lines cut to its width."""
    for line in lines if console.is_terminal else ():
        line.truncate(console.width, overflow="ellipsis")
    return lines


def command(verb: str, *arguments: str, org: str = DEFAULT_ORG, flags: Iterable[str] = ()) -> str:
    """A command line that can be pasted into a shell."""
    options = [*flags, *(["--org", org] if org != DEFAULT_ORG else [])]
    # An id may begin with a dash.
    dashed = any(argument.startswith("-") for argument in arguments)
    return shlex.join(["perdure", verb, *([*options, "--", *arguments] if dashed else [*arguments, *options])])


def sender(by: str | None) -> str:
    try:
        return by or getpass.getuser()
    except (KeyError, OSError):
        # A container's user often has no name.
        return f"uid-{os.getuid()}"


def complain(message: object) -> None:
    note(Text.assemble(("error: ", "bold red"), text(redact(str(message)))))
