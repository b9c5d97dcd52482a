"""The rules by which a trial Mission is given what its original got. A position is an index into a recording's list."""

import re
from collections.abc import Collection, Mapping, Sequence

from ..base import JsonObject, fingerprint, to_json
from ..interactions.answers import Answer, Question
from ..interactions.kinds import InteractionKind
from ..secrets import in_strings
from ..text import clip
from ..waits.callbacks import CALLBACKS
from .marker import Stop
from .recording import RecordedAnswer, RecordedCall, RecordedCheck, RecordedEvent, RecordedMessage, Recording

DEAD_CALLBACK_URL = f"https://trial.invalid{CALLBACKS}none"
"""What a trial is given for a callback URL. Nothing can be sent to it."""

_CALLBACK_URL = re.compile(rf"https?://[^\s\"']{{1,300}}?{CALLBACKS}(?:none|pdc_[\w-]+|\[secret:[0-9a-f]{{10}}\])")


def likeness(arguments: JsonObject, ignored: Collection[str] = ()) -> str:
    """The same for two calls of a tool that count as equal. Every callback URL is new, so those all do."""
    kept = {name: value for name, value in arguments.items() if name not in ignored}
    return fingerprint(in_strings(kept, lambda text: _CALLBACK_URL.sub(DEAD_CALLBACK_URL, text)))


def unsteady(once: JsonObject, twice: JsonObject) -> set[str]:
    """The arguments to which two validations of one call gave different values, as a `default_factory` may."""
    return {name for name, value in once.items() if twice.get(name) != value}


def call_to_replay(
    recording: Recording, equal: Sequence[int], free: Sequence[int], task: str, ordinal: int | None
) -> int | None:
    """Of the `equal` calls that are `free`, the first, and the Task's own before another's.

    The calls of one reply run side by side, in any order, so among those the `ordinal` decides. But of calls that the
    ledger made into one effect, the first to come had made it, and so it is here. Otherwise a repeat could hide it.
    """
    calls = recording.calls
    if not (own := [at for at in free if calls[at].task == task] or free):
        return None
    reply = [at for at in own if (calls[at].task, calls[at].turn) == (task, calls[own[0]].turn)]
    chosen = next((at for at in reply if calls[at].ordinal == ordinal), own[0])
    if not calls[chosen].repeats:
        return chosen
    made = [at for at in equal if not calls[at].repeats]
    # A recording does not say which effect a call repeats. Beyond one reply, that is clear only if there is just one.
    if len(made) == 1 and all(each.tool != calls[chosen].tool for each in recording.earlier_effects):
        return made[0] if made[0] in free else chosen
    return next((at for at in made if at in reply), chosen) if ordinal else chosen


def _words(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip("?.! ")


def answers_to(
    answers: Sequence[RecordedAnswer], kind: InteractionKind, question: Question, task: str | None
) -> list[int]:
    """Only the same words match. A question that is merely alike may be about another order."""
    found = [
        at
        for at, each in enumerate(answers)
        if (each.kind, _words(each.question.prompt)) == (kind, _words(question.prompt))
    ]
    return sorted(found, key=lambda at: answers[at].task != task)


def as_given(answer: Answer) -> str | JsonObject:
    """What a person would send to give this answer."""
    if answer.arguments is not None:
        return answer.arguments
    return ": ".join(filter(None, [answer.choice, answer.text]))


def events_for(events: Sequence[RecordedEvent], name: str, task: str, *, has_deadline: bool) -> list[int]:
    found = [at for at, each in enumerate(events) if each.name == name and (has_deadline or not each.timed_out)]
    return sorted(found, key=lambda at: events[at].task != task)


def checks_for(checks: Sequence[RecordedCheck], command: str, task: str) -> list[int]:
    return [at for at, each in enumerate(checks) if (each.task, each.command) == (task, command)]


def recalled_for(memory: Mapping[str, Sequence[JsonObject]], task: str) -> Sequence[JsonObject]:
    """Memory has changed since, not least by the original. A Task that the original lacked gets what any Task got."""
    if task in memory:
        return memory[task]
    return [*{fingerprint(record): record for records in memory.values() for record in records}.values()]


def is_due(message: RecordedMessage, task: str, calls: int) -> bool:
    """Whether a Task that has made so many calls has got as far as it had when the message came."""
    return calls >= message.calls.get(task, 0)


def stop_at_call(call: RecordedCall, *, live_reads: bool) -> Stop:
    said = f"it would have called {call.tool} with {clip(to_json(call.arguments), 500)}, which its original did not"
    if call.effect != "read":
        return Stop(reason="change", detail=f"{said}: to go on, give the tool a stand_in")
    remedy = "give the tool a stand_in" if live_reads else "allow live reads, or give the tool a stand_in"
    return Stop(reason="read", detail=f"{said}: to go on, {remedy}")


def stop_at_question(kind: InteractionKind, prompt: str) -> Stop:
    if kind in ("budget", "credit"):
        return Stop(reason="budget", detail=clip(prompt, 500))
    return Stop(reason="question", detail=f"it would have asked what its original did not: {clip(prompt, 500)}")
