"""Passing on what a model writes, as events, while it writes."""

import asyncio
from collections.abc import AsyncGenerator, Collection
from contextlib import asynccontextmanager, suppress

from ...adapters.postgres import attempts, model_calls
from ...adapters.postgres.model_calls import ModelTry, Piece
from ...domain.errors import Unavailable
from ...domain.text import storable
from ..runtime.mission import MissionContext

# Each batch is a commit. The first come quickly, and a long reply settles at one a second.
_FIRST_SECONDS, _LAST_SECONDS = 0.25, 1.0


class Stream:
    def __init__(self, mission: MissionContext, try_: ModelTry, kinds: Collection[Piece]) -> None:
        self._mission, self._try = mission, try_
        self._received: dict[Piece, list[str]] = {kind: [] for kind in kinds}
        self._passed: dict[Piece, int] = {}
        self._latest: Piece | None = None
        self._ended = asyncio.Event()

    def receive(self, kind: Piece, text: str) -> None:
        self._latest = kind
        if kind in self._received:
            self._received[kind].append(text)

    @asynccontextmanager
    async def publishing(self) -> AsyncGenerator[None]:
        """What is left at the end goes out with the reply. A commit is never broken off, so `shown` is exact."""
        publisher = asyncio.create_task(self._publish_batches())
        try:
            yield
        finally:
            self._ended.set()
            await publisher

    async def _publish_batches(self) -> None:
        seconds = _FIRST_SECONDS
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._ended.wait()
                    return
            if pieces := self._take():
                seconds = min(_LAST_SECONDS, seconds * 1.1)
                if not await self._show(pieces):
                    return

    def _take(self) -> dict[Piece, str]:
        secrets, pieces = self._mission.vault.secrets, dict[Piece, str]()
        for kind, received in self._received.items():
            passed = self._passed.get(kind, 0)
            waiting = "".join(received)[passed:]
            # A last word is held back, as it may grow into a secret. That of finished reasoning will not.
            is_over = kind != self._latest and waiting.endswith((".", "!", "?"))
            if count := min(len(waiting), secrets.settled(f"{waiting} " if is_over else waiting)):
                pieces[kind], self._passed[kind] = secrets.hide(storable(waiting[:count])), passed + count
        return pieces

    async def _show(self, pieces: dict[Piece, str]) -> bool:
        try:
            async with self._mission.db.locked(self._mission.key) as tx:
                lost = self._try.attempt and (await attempts.get(tx, self._try.attempt)).closed
                if lost or tx.mission.ended_at or not await model_calls.stream(tx, self._try, pieces):
                    return False
        except Unavailable:
            # Nobody knows whether that was committed, so readers are told to discard it all and get it again.
            self._try.begin_again()
            self._passed.clear()
            return True
        for kind, text in pieces.items():
            self._try.shown[kind] = self._try.shown.get(kind, "") + text
        return True
