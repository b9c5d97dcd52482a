"""Checks of what people do to a Mission: messages, pauses, cancels, revisions and answers."""

import re
from collections import Counter
from math import inf

from soak_app import TOOLS
from soak_evidence import ENDS, order_of, overlaps

from .registry import checks

# How long a call may take from its gate to the outside world, on a machine that is overloaded.
_GATE_SECONDS = 2
_APPLIED_AS = {
    "pause": ["mission.paused"],
    "resume": ["mission.resumed"],
    "guide": ["guidance.added"],
    "revise_goal": ["goal.revised"],
    "cancel": ["mission.undoing", "mission.cancelled"],
}
_REPORTS = ("message.late", "message.ignored", "message.rejected")


@checks("12 messages apply once, in order")
def _messages(m):
    places, unexplained = [], Counter()
    for sent in m.notes["sent"]:
        kind, by, receipt = sent["kind"], sent["by"], sent["receipt"]
        found = [m.events(type, by=by) for type in _APPLIED_AS[kind]]
        times = max(map(len, found))
        if m.overlaps_a_gap(sent["time"], sent.get("receipt_time", inf)):
            yield from _after_a_restore(m, sent, times)
            continue
        # A queued message is only in Temporal.
        if receipt == "queued" and overlaps(m.run["temporal_gaps"], sent["time"], sent["receipt_time"]):
            receipt = "unsure"
        allowed = {"applied": [1], "queued": [0, 1], "unsure": [0, 1]}.get(receipt, [0])
        yield times in allowed, f"{by} ({kind}) had the receipt {receipt}, and was applied {times} times"
        if times and receipt != "unsure":
            places.append(min(event.sequence for events in found for event in events))
        unexplained[kind] += receipt == "queued" and not times
    for kind, count in (+unexplained).items():
        yield len(m.events(*_REPORTS, kind=kind)) >= count, f"a queued {kind} was dropped without a word"
    if len(places) > 1:
        yield places == sorted(places), f"messages were applied out of order, as events {places}"


def _after_a_restore(m, sent, times):
    """The restore may have lost the message's text, and its place in the order. It must not vanish without a word."""
    by = sent["by"]
    yield times <= 1, f"{by} ({sent['kind']}) was applied {times} times across a restore"
    if sent["receipt"] == "applied" and not times:
        questions = m.events("interaction.opened", kind="question")
        is_asked_for = any(f"{by} " in asked["question"]["prompt"] for asked in questions)
        is_reported = bool(m.events(*_REPORTS, kind=sent["kind"]))
        yield is_asked_for or is_reported or m.status != "completed", f"a restore lost {by}, and nobody was told"


@checks("14 a pause holds")
def _pauses(m):
    """A call that was ready before the pause may have passed its gate. Any other that starts in it is a violation."""
    for pause in m.events("mission.paused"):
        over = m.events("mission.resumed", "mission.undoing", *ENDS, after=pause.sequence)
        last, until = (over[0].sequence, over[0].time) if over else (inf, inf)
        begun = m.events("task.started", "effect.started", after=pause.sequence, before=last)
        yield not begun, f"{', '.join(map(str, begun))} came in a pause"

        def is_in_the_pause(call, since=pause.time, until=until):
            # A resume may be among the events that a restore has lost.
            return since < call["time"] < until and not m.lost("mission.resumed", before=call["time"], after=since)

        calls = m.events("tool.called", before=pause.sequence)
        for line in m.lines("entered", *TOOLS):
            if is_in_the_pause(line):
                was_ready = any(f'"{order_of(line)}"' in call["arguments"] for call in calls)
                is_late = m.came_after(line, pause.time, _GATE_SECONDS)
                yield was_ready and not is_late, f"{line['tool']} was called for {order_of(line)} in a pause"
        for request in m.requests:
            if is_in_the_pause(request):
                is_late = m.came_after(request, pause.time, _GATE_SECONDS)
                yield (
                    _was_due(m, request, pause.sequence) and not is_late,
                    f"a {request['operation']} call was made in a pause",
                )


def _was_due(m, request, before):
    task, turn = request["task"], request["turn"]
    if request["operation"] == "evaluate":
        return any(event["text"] for event in m.events("model.replied", before=before, task=task))
    if request["operation"] == "aggregate":
        return all(done.time > request["time"] for done in m.events("task.completed", after=before))
    if request["operation"] != "task" or request["early"]:
        return True
    for start in m.events("task.started", before=before, task=task):
        last_turn = {"task": task, "attempt": start["attempt"], "turn": turn - 1}
        replies = m.events("model.replied", after=start.sequence, before=before, task=task, operation="task")
        answered = m.events("tool.completed", "tool.failed", before=before, **last_turn)
        if len(replies) >= turn - 1 and len(answered) == len(m.events("tool.called", **last_turn)):
            return True
    return False


@checks("15 a cancel ends it")
def _cancels(m):
    receipts = {sent["receipt"] for sent in m.notes["sent"] if sent["kind"] == "cancel"}
    if "applied" in receipts:
        yield m.status == "cancelled", f"it was cancelled, and is {m.status}"
    for cancel in m.events("mission.undoing", "mission.cancelled")[:1]:
        yield bool(receipts), "it was cancelled though nobody asked"
        begun = m.events("task.started", "tool.called", "effect.started", after=cancel.sequence)
        yield not begun, f"{', '.join(map(str, begun))} came after the cancel"
        for call in [*m.requests, *m.lines("entered", *TOOLS)]:
            what = call.get("tool") or f"the model ({call['operation']})"
            yield not m.came_after(call, cancel.time, _GATE_SECONDS), f"{what} was called after the cancel"
    if seen := m.notes["rejoined"]:
        yield seen["cancel"] == "ignored", f"a cancel after its end was {seen['cancel']}"


@checks("16 a revised goal is planned for")
def _goals(m):
    for revised in m.events("goal.revised"):
        goal = m.view["goal"]
        yield goal.startswith("Settle the orders") and revised["text"] in goal, f"the goal is now {goal!r}"
        # Guidance that a restore has lost is asked for again. The answer joins the goal, and needs no new plan.
        if m.status == "completed" and revised.get("cause") != "clarified":
            yield bool(m.events("plan.created", "plan.revised", after=revised.sequence)), f"no plan follows {revised}"


@checks("17 guidance stops older replies")
def _guidance(m):
    for started in m.events("effect.started"):
        since = m.events("guidance.added", after=m.called(started).sequence, before=started.sequence)
        yield not since, f"{started} acts on a reply from before the guidance"


@checks("24 an answer precedes its use")
def _answers(m):
    logged = {event["answer"]["text"]: event for event in m.events("interaction.answered", kind="question")}
    # A Mission is shown what came of its conversation's earlier one, and a retry what its original had finished.
    others = [each for each in (*m.earlier_in_conversation, *m.relatives) if each is not m]
    answers = (event for each in others for event in each.events("interaction.answered", kind="question"))
    inherited = {event["answer"]["text"] for event in answers}
    # An answer that came after the Mission's end is not used, and that event is its only record.
    for event in (each for each in m.log if each.type != "message.late"):
        for quote in set(re.findall(r"answer#\w+", repr(event))) - inherited:
            yield quote in logged and logged[quote].sequence <= event.sequence, f"{event} quotes an unlogged answer"
    for request in (each for each in m.requests if not m.overlaps_a_gap(each["time"])):
        for quote in set(request["quotes"]) - inherited:
            yield quote in logged and logged[quote].time < request["time"], "the model was sent an unlogged answer"
    for settled in m.events("effect.settled"):
        if "operator said so" in (settled.get("note") or ""):
            answers = m.events("interaction.answered", before=settled.sequence, kind="unknown_effect")
            said = {answer["answer"]["choice"].replace("-", "_") for answer in answers}
            yield settled["status"] in said, f"{settled} cites an unlogged answer"
