"""The shape of a command that asks the client one thing, and prints the result."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NoReturn, TypeVar

from rich.text import Text

from ..client import Client
from .console import columns, execute, fitted, note, out, out_json, text

T = TypeVar("T")
Lines = Sequence[str | Text]


def report(
    org: str, as_json: bool, ask: Callable[[Client], Awaitable[T]], show: Callable[[T], Lines], empty: str = ""
) -> NoReturn:
    """`empty` is said on stderr where there is nothing to show."""

    async def work() -> None:
        async with await Client.connect(org=org) as client:
            result = await ask(client)
        if as_json:
            out_json(result)
        elif lines := show(result):
            out(*lines)
        else:
            note(empty)

    execute(work())


def table(head: str, rows: Sequence[Sequence[object]]) -> Lines:
    cells = [[text(" ".join(str("" if cell is None else cell).split())) for cell in row] for row in rows]
    return fitted(columns([[text(name, "bold") for name in head.split()], *cells])) if rows else []
