"""Setting an original beside its trial."""

from collections import defaultdict, deque
from collections.abc import Sequence

from pydantic import JsonValue

from ..base import Frozen, JsonObject, to_json
from ..missions.state import MissionStatus
from ..text import abridge
from .recording import RecordedCall, Recording
from .view import CaseFinding, CaseScores, DifferenceKind, EffectDifference, MissionRun, Score

EVERY_SCORER = "*"

_RESULT_CHARACTERS = 2000
# Pairing by likeness compares each call with this many others, so that a Mission with thousands stays quick.
_MOST_COMPARED = 50

Sides = tuple[float | None, float | None]


class CaseSummary(Frozen):
    """What is stored of a case. It has none of the Missions' text, which is read from them when it is shown."""

    finding: CaseFinding
    not_tried: str = ""
    """Why the original could not be tried."""
    differences: tuple[tuple[str, DifferenceKind], ...] = ()
    statuses: tuple[MissionStatus, MissionStatus] | None = None
    """None unless the trial ran to its end. Only then do the fields below count."""
    answer_changed: bool = False
    cost: Sides = (None, None)
    tokens: Sides = (None, None)
    seconds: Sides = (None, None)
    scores: tuple[CaseScores, ...] = ()


class ScoredCase(Frozen):
    """The answer of a Mission that scores a case."""

    scores: tuple[CaseScores, ...]


def unscored(why: str) -> tuple[CaseScores, ...]:
    """What stands for all of a case's scores if the Mission that was to give them has failed."""
    failure = Score(failed=True, note=why)
    return (CaseScores(name=EVERY_SCORER, by_model=False, original=failure, trial=failure),)


def with_scores(summary: CaseSummary, scores: Sequence[CaseScores]) -> CaseSummary:
    """Without their notes, which may quote the Missions."""
    no_note = {"note"}
    bare = (each.model_dump(exclude={"original": no_note, "trial": no_note}) for each in scores)
    return summary.model_copy(update={"scores": tuple(map(CaseScores.model_validate, bare))})


def run_of(recording: Recording) -> MissionRun:
    effects = (
        call.model_copy(update={"result": abridge(call.result, _RESULT_CHARACTERS)}) for call in recording.effects
    )
    return MissionRun(
        mission=recording.mission,
        request=recording.request.request,
        status=recording.status,
        answer=recording.answer,
        error=recording.error,
        effects=tuple(effects),
        usage=recording.usage,
        seconds=recording.seconds,
        stop=recording.stop,
    )


def has_stopped(trial: MissionRun) -> bool:
    """A trial Mission that somebody cancelled has no `stop`, and did not get to its end either."""
    return trial.stop is not None or trial.status == "cancelled"


def differences(
    original: Sequence[RecordedCall], trial: Sequence[RecordedCall], *, stopped: bool
) -> tuple[EffectDifference, ...]:
    """Order does not count, since Tasks and the calls of one turn run side by side. Repeats do."""
    places: dict[tuple[str, str], deque[int]] = defaultdict(deque)
    for place, call in enumerate(original):
        places[call.tool, _spelled(call.arguments)].append(place)
    left, new = dict(enumerate(original)), list[RecordedCall]()
    for call in trial:
        if equal := places[call.tool, _spelled(call.arguments)]:
            del left[equal.popleft()]
        else:
            new.append(call)
    found: list[EffectDifference] = []
    partners = _partners(left, new)
    for number, call in enumerate(new):
        if number in partners:
            found.append(_of_original("changed", left.pop(partners[number]), call.arguments))
        else:
            found.append(EffectDifference(kind="added", tool=call.tool, trial=call.arguments))
    kind = "not_reached" if stopped else "dropped"
    return (*found, *(_of_original(kind, call) for call in left.values()))


def _of_original(kind: DifferenceKind, call: RecordedCall, trial: JsonObject | None = None) -> EffectDifference:
    return EffectDifference(
        kind=kind,
        tool=call.tool,
        original=call.arguments,
        trial=trial,
        fields=() if trial is None else _fields_that_differ(call.arguments, trial),
        had_failed=call.failed and not call.unsure,
    )


def _partners(left: dict[int, RecordedCall], new: Sequence[RecordedCall]) -> dict[int, int]:
    """For each new call, the original's call of the same tool that it replaces. The most alike are paired first."""
    partners: dict[int, int] = {}
    for tool in {call.tool for call in new}:
        places = [place for place, call in left.items() if call.tool == tool]
        numbers = [number for number, call in enumerate(new) if call.tool == tool]
        for start in range(0, min(len(places), len(numbers)), _MOST_COMPARED):
            free = set(places[start : start + _MOST_COMPARED])
            pairs = sorted(
                (len(_fields_that_differ(left[place].arguments, new[number].arguments)), number, place)
                for number in numbers[start : start + _MOST_COMPARED]
                for place in free
            )
            for _, number, place in pairs:
                if number not in partners and place in free:
                    partners[number] = place
                    free.remove(place)
    return partners


def _fields_that_differ(one: JsonObject, other: JsonObject) -> tuple[str, ...]:
    both = one.keys() & other.keys()
    return tuple(name for name in one | other if name not in both or _spelled(one[name]) != _spelled(other[name]))


def _spelled(value: JsonValue) -> str:
    """Equal for equal JSON: 5 is 5.0 and keys have no order, but true is not 1."""
    match value:
        case dict():
            return "{" + ",".join(f"{to_json(key)}:{_spelled(value[key])}" for key in sorted(value)) + "}"
        case list():
            return "[" + ",".join(map(_spelled, value)) + "]"
        case float() if value.is_integer():
            return str(int(value))
        case _:
            return to_json(value)


def summarize(original: MissionRun, trial: MissionRun) -> CaseSummary:
    stopped = has_stopped(trial)
    effects = differences(original.effects, trial.effects, stopped=stopped)
    found = tuple[tuple[str, DifferenceKind], ...]((each.tool, each.kind) for each in effects)
    # A cancel is not repeated, so a trial may go further than its original did.
    was_cancelled = original.status == "cancelled"
    explained = {"not_reached", "added"} if was_cancelled else {"not_reached"}
    differs = any(kind not in explained for _, kind in found)
    if stopped or was_cancelled:
        return CaseSummary(finding="different" if differs else "incomplete", differences=found)
    before, after = original.usage, trial.usage
    return CaseSummary(
        finding="different" if differs or original.status != trial.status else "same",
        differences=found,
        statuses=(original.status, trial.status),
        answer_changed=(original.answer or "").strip() != (trial.answer or "").strip(),
        cost=(before.cost if before.model_calls else 0, after.cost if after.model_calls else 0),
        tokens=(before.input_tokens + before.output_tokens, after.input_tokens + after.output_tokens),
        seconds=(original.seconds, trial.seconds),
    )
