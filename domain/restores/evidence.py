"""What the runs of one Mission's workflows say, and the rules that compare it with Postgres."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from pydantic import JsonValue

from ..base import DEFAULT_ORG, JsonObject, Ref, fingerprint, is_id
from ..missions.request import AttemptKey, MissionKey
from ..waits.notifications import to_send_again
from .watermarks import Watermark

RunStatus = Literal["open", "completed", "failed", "cancelled", "terminated", "replaced"]
"""A run was `replaced` if it continued as new, or if a recovery terminated it."""

_WITHOUT_TEXT = ("cancel", "pause", "resume")
_WITH_TEXT = ("guide", "revise_goal", "message")


@dataclass(frozen=True)
class SentSignal:
    name: str
    payload: JsonValue
    time: datetime

    @property
    def fields(self) -> JsonObject:
        return self.payload if isinstance(self.payload, dict) else {"text": self.payload}

    @property
    def refs(self) -> set[Ref]:
        return {ref for ref in (self.fields.get("ref"), self.fields.get("sender")) if isinstance(ref, str)}


@dataclass
class Run:
    """One run of a Mission's workflow or of an attempt's, as far as its history was read."""

    key: MissionKey | AttemptKey
    run_id: str
    task_queue: str
    started: datetime
    status: RunStatus
    chain: str = ""
    """The id of the first of the runs that it continues, or was reset from."""
    is_latest: bool = False
    has_workflow_task: bool = False
    input: JsonValue = None
    watermarks: list[Watermark] = field(default_factory=list[Watermark])
    children: list[str] = field(default_factory=list[str])
    signals: list[SentSignal] = field(default_factory=list[SentSignal])
    messages: list[JsonObject] = field(default_factory=list[JsonObject])
    """What its steps made of the signals, oldest first."""


def subject_of(workflow_id: str) -> MissionKey | AttemptKey | None:
    """The Mission or the attempt whose workflow has this id."""
    parts = workflow_id.split("/")
    if len(parts) == 4 and parts[3].isdecimal():
        return AttemptKey(mission=MissionKey(org=parts[0], id=parts[1]), task=parts[2], number=int(parts[3]))
    if len(parts) <= 2 and all(map(is_id, parts)):
        return MissionKey(org=parts[0] if len(parts) == 2 else DEFAULT_ORG, id=parts[-1])
    return None


def mission_of(key: MissionKey | AttemptKey) -> MissionKey:
    return key.mission if isinstance(key, AttemptKey) else key


def own_runs(runs: Iterable[Run]) -> list[Run]:
    """Those of the Mission's own workflow, oldest first."""
    return sorted((run for run in runs if isinstance(run.key, MissionKey)), key=lambda run: run.started)


def is_ahead(watermarks: Iterable[Watermark], uid: str, step: int, sequence: int) -> bool:
    """Whether some step saw more of the Mission than its row now shows."""
    return any(mark.uid != uid or mark.step > step or mark.sequence > sequence for mark in watermarks)


def may_hide_a_run(latest: Run, chain: str | None, since: datetime) -> bool:
    """Whether it has taken over from another since then: by a reset, as new, or in a recovery that `chain` lacks."""
    is_another = isinstance(latest.key, MissionKey) and chain not in (None, latest.chain)
    return latest.started >= since and (is_another or latest.chain != latest.run_id)


def attempts_used(runs: Iterable[Run]) -> dict[str, int]:
    """Each Task's highest attempt number. Idempotency keys come from it, so it must not be used again."""
    used: dict[str, int] = {}
    for key in (key for run in runs for key in (run.key, *map(subject_of, run.children))):
        if isinstance(key, AttemptKey):
            used[key.task] = max(key.number, used.get(key.task, 0))
    return used


def fate(runs: Iterable[Run], *, was_recovered: bool = False) -> RunStatus:
    """How the Mission's workflow stands. One that has ended may have a later run, which only reads a message."""
    own = own_runs(runs)
    if was_recovered and not own:
        # A recovery has replaced every run that Temporal still has, and the one that it started is lost.
        return "replaced"
    ends = [run for run in own if run.status in ("completed", "failed", "cancelled") and run.watermarks]
    going_on = [run for run in own if run.status == "open" or run.is_latest]
    return found[0].status if (found := ends or going_on) else "terminated"


@dataclass(frozen=True)
class Steering:
    """The messages that Postgres has no receipt for. Those that are `lost` had their text only there."""

    again: Sequence[tuple[str, JsonObject]]
    lost: Mapping[str, SentSignal]


def unapplied(runs: Iterable[Run], receipts: Collection[str], documents: Collection[Ref]) -> Steering:
    """Answers are left out: what they answered is asked again, and another question must not get them."""
    again: list[tuple[str, JsonObject]] = []
    lost: dict[str, SentSignal] = {}
    for run in own_runs(runs):
        meanings = {message["id"]: message["kind"] for message in run.messages}
        for signal, id in _with_ids(run):
            if id in receipts or signal.name not in (*_WITHOUT_TEXT, *_WITH_TEXT, "notify"):
                continue
            if signal.name == "notify" and signal.refs <= {*documents}:
                again.append((signal.name, to_send_again(signal.payload, mission_of(run.key).id, id)))
            elif signal.name in _WITHOUT_TEXT:
                again.append((signal.name, signal.fields | {"id": id}))
            elif (meaning := meanings.get(id)) in _WITHOUT_TEXT:
                again.append((str(meaning), {"id": id, "by": signal.fields.get("by")}))
            elif meaning in ("status", "answer"):
                continue
            elif all(ref in documents for ref in signal.refs):
                again.append((signal.name, signal.fields | {"id": id}))
            else:
                lost[id] = signal
    return Steering(again, lost)


def _with_ids(run: Run) -> Iterable[tuple[SentSignal, str]]:
    """A signal that brings no id gets one from the inbox, with a hash of the signal in it."""
    read = list(dict.fromkeys(str(message["id"]) for message in run.messages))
    repeats = Counter[str]()
    for number, signal in enumerate(run.signals):
        # The id that a sender gives to an event is not that of the message.
        if isinstance(id := signal.fields.get("id"), str) and (signal.name != "notify" or "key" in signal.fields):
            yield signal, id
            continue
        mark = fingerprint([signal.name, signal.payload])[:8]
        same = [id for id in read if f"-{mark}" in id][repeats[mark] :]
        repeats[mark] += 1
        yield signal, same[0] if same else f"unread-{run.run_id}-{number}"
