"""What the running step has seen of its Mission in Postgres. Every read and commit of the row is noted here."""

import asyncio
from collections import deque
from contextvars import ContextVar
from dataclasses import dataclass, field

from ....domain.base import Ref
from ....domain.missions.request import MissionKey
from ....domain.restores.watermarks import RecordedIntent
from .texts import DocumentBodies

# A document is committed just before the row that refers to it, so only the latest can be without one.
_MOST_WRITES = 100


@dataclass
class StepProgress:
    """The step's own tasks share one."""

    mission: MissionKey
    deployment: str
    uid: str | None = None
    step: int = 0
    sequence: int = 0
    document: Ref | None = None
    named: tuple[Ref, ...] = ()
    intents: tuple[RecordedIntent, ...] = ()
    lineage: str | None = None
    conversation: str | None = None
    user: str | None = None
    trial: str | None = None
    incarnation: str | None = None
    """That of the database when the step first read its Mission."""
    writes: deque[DocumentBodies] = field(default_factory=lambda: deque(maxlen=_MOST_WRITES))
    announcing: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Temporal keeps the last heartbeat, so an earlier one must not overtake a later."""

    @property
    def texts(self) -> DocumentBodies:
        return {ref: body for write in self.writes for ref, body in write.items()}


current = ContextVar[StepProgress | None]("progress", default=None)


def _of(org: str, id: str) -> StepProgress | None:
    progress = current.get()
    return progress if progress and (progress.mission.org, progress.mission.id) == (org, id) else None


def note_row(org: str, id: str, uid: str, step: int, sequence: int, trial: str | None) -> None:
    if progress := _of(org, id):
        progress.uid, progress.step, progress.sequence = uid, max(step, progress.step), max(sequence, progress.sequence)
        progress.trial = trial


def note_texts(org: str, id: str, texts: DocumentBodies) -> None:
    if texts and (progress := _of(org, id)):
        progress.document = next(reversed(texts))
        progress.writes.append(texts)


def texts_due(org: str, id: str, incarnation: str | None) -> DocumentBodies:
    """A step may outlive a restore that took its documents, and must not then commit references to them."""
    if not (progress := _of(org, id)):
        return {}
    progress.incarnation = progress.incarnation or incarnation
    return {} if incarnation == progress.incarnation else progress.texts
