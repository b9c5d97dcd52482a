"""The texts that this process has stored lately, which it stores again if a restore may have taken them.

A step stores a text just before something refers to it, and a restore may come in between.
"""

import time
from collections import deque
from dataclasses import dataclass, field

from ....domain.base import Ref
from ....domain.lru import LruCache
from ....domain.missions.request import MissionKey
from ..driver.connection import PostgresConnection

DocumentBodies = dict[Ref, str | None]
"""Each document's body, or None if that is in the blob store."""

_MOST_MISSIONS = 1000
_MOST_RESULTS = 16
_KEPT_SECONDS = 600.0


async def insert(
    connection: PostgresConnection, org: str, mission: str, user: str | None, texts: DocumentBodies
) -> None:
    await connection.execute(
        """INSERT INTO perdure.documents (org, mission, user_id, hash, body)
           SELECT $1, $2, $3, * FROM unnest($4::text[], $5::text[]) ON CONFLICT DO NOTHING""",
        *(org, mission, user, list(texts), list(texts.values())),
    )


@dataclass
class ResultTexts:
    """Those that a step's result names. It may reach Temporal only after a comparison has read the history."""

    mission: MissionKey
    incarnation: str | None
    """That of the database which is known to hold them."""
    texts: DocumentBodies
    since: float = field(default_factory=time.monotonic)


class RecentResults:
    def __init__(self) -> None:
        self._by_uid = LruCache[str, deque[ResultTexts]](_MOST_MISSIONS)

    def keep(self, uid: str, result: ResultTexts) -> None:
        (self._by_uid.get(uid) or self._by_uid.put(uid, deque(maxlen=_MOST_RESULTS))).append(result)

    def texts_due(self, uid: str, incarnation: str | None) -> DocumentBodies:
        earlier = (each for each in self._by_uid.peek(uid) or () if each.incarnation != incarnation)
        return {ref: body for each in earlier for ref, body in each.texts.items()}

    def not_in(self, incarnation: str | None) -> list[ResultTexts]:
        return [each for _, kept in self._by_uid.items() for each in kept if each.incarnation != incarnation]

    def forget_old(self) -> None:
        oldest = time.monotonic() - _KEPT_SECONDS
        for uid, kept in self._by_uid.items():
            if kept[-1].since <= oldest:
                self._by_uid.drop(uid)
