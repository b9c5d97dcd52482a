"""A helper for the commands that make one call to the client, and print the result as text or JSON."""

from collections.abc import Awaitable, Callable
from typing import NoReturn, TypeVar

from ...client import Client
from ..execution import execute
from .console import Lines, note, out, out_json

T = TypeVar("T")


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
