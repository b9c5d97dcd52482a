"""Checks of sleeps and of events from outside, by what their tools and their senders saw, and by the log."""

from math import inf

from soak_app import WAIT_SECONDS
from soak_evidence import grouped, order_of

from .registry import checks

_ARRIVALS = ("event.received", "event.late")
_STOPS = ("attempt.failed", "attempt.rejected", "task.failed", "task.cancelled", "task.superseded")


@checks("65 no wait ends early")
def _durations(m):
    # After guidance, a new call takes over the deadline of the one that was interrupted.
    is_guided = any(sent["kind"] in ("guide", "revise_goal") for sent in m.notes["sent"])
    wait_of = order_of if is_guided else lambda line: line["key"]
    began = grouped(m.lines("began", "nap", "hear"), wait_of)
    for line in m.lines("woke", "nap", "hear"):
        if line["got"] is None:
            seconds = line["time"] - began[wait_of(line)][0]["time"]
            yield seconds >= WAIT_SECONDS, f"{line['tool']} for {order_of(line)} ended after {seconds:.2f} s"


@checks("66 an event counts once, and is not lost")
def _deliveries(m):
    for name, sendings in grouped(m.notes["notified"], lambda sent: sent["name"]).items():
        logged = m.events(*_ARRIVALS, name=name)
        yield len(logged) <= 1, f"the event {name} was counted {len(logged)} times"
        kept = [sent for sent in sendings if not m.overlaps_a_gap(sent["time"], sent.get("receipt_time", inf))]
        accepted = [sent for sent in kept if sent["receipt"] == "applied"]
        yield len(accepted) <= 1, f"the event {name} was accepted {len(accepted)} times"
        if any(sent["receipt"] in ("applied", "late") for sent in kept):
            yield bool(logged), f"the event {name} was lost"
        elif not logged and any(sent["receipt"] == "applied" for sent in sendings):
            yield _was_missed_aloud(m, name), f"a restore lost the event {name}, and nobody was told"
    for line in m.lines("woke", "hear"):
        yield line["got"] in (None, {"about": order_of(line)}), f"the wait for {order_of(line)} got {line['got']}"


def _was_missed_aloud(m, name):
    questions = m.events("interaction.opened", kind="question")
    is_asked_for = any(f'"{name}"' in asked["question"]["prompt"] for asked in questions)
    is_reported = bool(m.events("message.rejected", "message.late", kind="notify"))
    return is_asked_for or is_reported or m.status != "completed"


@checks("66 a wait gets the event that is there")
def _takings(m):
    """Each name has one event. A wait takes it if, and only if, it has come and no work that stands has taken it."""
    for end in m.events("event.taken", "event.timed_out"):
        name, is_held = end["name"], _is_held(m, end["name"], end.sequence)
        if end.type == "event.taken":
            yield not is_held, f"{end} took {name} a second time"
        else:
            has_come = bool(m.events(*_ARRIVALS, name=name, before=end.sequence))
            yield is_held or not has_come, f"{end} timed out though {name} had come"
    for line in m.lines("woke", "hear"):
        if not m.gaps:
            told = m.events("event.timed_out" if line["got"] is None else "event.taken", name=order_of(line))
            yield bool(told), f"the wait for {order_of(line)} got {line['got']}, and the log does not say so"


def _is_held(m, name, before):
    for taken in m.events("event.taken", name=name, before=before)[-1:]:
        callers = [each["parent"] for each in m.events("task.delegated", task=taken["task"])]
        stops = m.events(*_STOPS, after=taken.sequence, before=before)
        return not any(stop["task"] in (taken["task"], *callers) for stop in stops)
    return False
