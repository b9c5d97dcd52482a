"""Each check passes a sound story, and fails it once it has been doctored."""

import re
from itertools import islice

import pytest
from soak_app import CRASH
from soak_checks import check
from soak_evidence import MODEL_OUTAGE
from soak_faults.schedule import LANES, order_of_faults
from soak_report import figures, report
from soak_sample import (
    ANSWER,
    APPROVAL,
    ARTIFACTS,
    ATTEMPT,
    CANCEL,
    DELIVERIES,
    DISCARDS,
    DOUBTS,
    ENDS,
    GOAL,
    GUIDANCE,
    JOINS,
    KEYS,
    LEDGER,
    LEFTOVERS,
    MESSAGES,
    NUMBERS,
    PAID,
    PAUSE,
    REPEATS,
    REPLAY,
    REVISIONS,
    SHIPPED,
    SLEEPS,
    TAKINGS,
    TWICE,
    VIEW,
    Sample,
    call,
    fault,
    intent,
    message,
    reply,
    request,
    run,
)
from soak_script import write_script
from soak_timeline import write_timelines

from perdure.domain.base import digest

pytestmark = pytest.mark.processes


def cancelled(sample, at):
    sample.sent.append(message("cancel", 5, at))
    sample.add(at, "mission.undoing", by="message#5")


# The check, words of its complaint, and what is done to the evidence.
DOCTORED = [
    (JOINS, "did not join", lambda s: s.rejoined.update(joined=False)),
    (JOINS, "was accepted", lambda s: s.rejoined.update(refused=False)),
    (JOINS, "called the model", lambda s: s.requests.append(request(301, 4))),
    (ATTEMPT, "second live attempt", lambda s: s.add(45, "task.started", task="a-0", attempt=2)),
    (ATTEMPT, "attempt that was over", lambda s: s.add(105, "task.superseded", task="a-0")),
    (ATTEMPT, "had no attempt", lambda s: s.add(205, "model.text", **reply(4, "Late"))),
    (REVISIONS, "ran again", lambda s: s.add(225, "task.started", task="a-0", attempt=2)),
    (REVISIONS, "lost a-0", lambda s: s.log[220][1].update(kept=[])),
    (REVISIONS, "not a whole version", lambda s: s.log[220][1].update(version=3)),
    (MESSAGES, "applied 2 times", lambda s: s.add(36, "guidance.added", by="message#1")),
    (MESSAGES, "applied 0 times", lambda s: s.log.pop(35)),
    (MESSAGES, "receipt refused", lambda s: s.sent[0].update(receipt="refused")),
    (MESSAGES, "out of order", lambda s: s.move(35, 135)),
    (MESSAGES, "without a word", lambda s: s.sent.append(message("guide", 5, 225, "queued"))),
    (PAUSE, "effect.started", lambda s: s.move(130, 155)),
    (PAUSE, "label was called", lambda s: s.recorder.extend(run(125, "label"))),
    (PAUSE, "task call was made", lambda s: s.move(110, 120.5)),
    (PAUSE, "evaluate call was made", lambda s: s.requests.append(request(125, 1, operation="evaluate"))),
    (PAUSE, "a task call was made", lambda s: s.requests[1].update(time=125)),
    (PAUSE, "ship was called", lambda s: s.recorder.extend(run(125, "ship", ["entered"], pid=2))),
    (PAUSE, "aggregate call", lambda s: (s.move(200, 120.5), s.requests[1].update(operation="aggregate"))),
    (CANCEL, "the model (task) was called", lambda s: (cancelled(s, 225), s.requests.append(request(228, 4)))),
    (CANCEL, "look was called", lambda s: (cancelled(s, 225), s.recorder.extend(run(228, "look")))),
    (CANCEL, "is completed", lambda s: cancelled(s, 225)),
    (CANCEL, "came after the cancel", lambda s: cancelled(s, 145)),
    (CANCEL, "nobody asked", lambda s: s.add(225, "mission.undoing", by=None)),
    (CANCEL, "after its end was applied", lambda s: s.rejoined.update(cancel="applied")),
    (GOAL, "the goal is now", lambda s: s.view.update(goal="Mind it")),
    (GOAL, "no plan follows", lambda s: s.log.pop(220)),
    (GUIDANCE, "from before the guidance", lambda s: s.move(35, 65)),
    (REPEATS, "took effect 2 times", lambda s: s.recorder.extend(run(95, "ship"))),
    (REPEATS, "ship took effect 2", lambda s: s.recorder.extend(run(95, "ship", mission="other", key="another"))),
    (REPEATS, "label took effect 2", lambda s: s.recorder.extend(run(158, "label", key="another"))),
    (REPEATS, "undone 2 times", lambda s: s.recorder.extend(run(225, "undo", ["entered", "undid", "undid"]))),
    (LEDGER, "without an intent", lambda s: s.ledger[0].update(time=75)),
    (LEDGER, "does not have it", lambda s: s.ledger.pop(0)),
    (LEDGER, "record of its undo", lambda s: s.recorder.extend(run(225, "undo", ["undid"], arguments=SHIPPED))),
    (LEDGER, "never took effect", lambda s: s.recorder.pop(1)),
    (LEDGER, "and it took effect", lambda s: s.ledger[0].update(status="not_happened")),
    (LEDGER, "record of its undo", lambda s: s.ledger[0].update(status="undone")),
    (LEDGER, "before its deadline", lambda s: s.add(84, "effect.settled", effect=1, status="not_happened")),
    (DOUBTS, "one Task's `once` call", lambda s: s.log[81][1]["question"].update(tool="look")),
    (DOUBTS, "charge never took effect", lambda s: s.turns.append([["charge", "o3"]])),
    (DOUBTS, "was never settled", lambda s: s.ledger[0].update(status="unknown")),
    (DOUBTS, "completed with only", lambda s: s.view["tasks"][0].update(status="failed")),
    (KEYS, "the check raised", lambda s: s.ledger.pop(1)),
    (KEYS, "had the key of []", lambda s: s.recorder.extend(run(158, "label", key="another"))),
    (KEYS, "'o3'", lambda s: s.ledger.append(intent(3, "label", "o3", 160))),
    (APPROVAL, "without an approval", lambda s: s.log[60][1].update(answer={"choice": "deny"})),
    (APPROVAL, "without an approval", lambda s: s.move(41, 65)),
    (APPROVAL, "ship ran with", lambda s: s.recorder[1].update(arguments=SHIPPED | {"cents": 999})),
    (APPROVAL, "has 2 answers", lambda s: s.log.update({61: s.log[60]})),
    (APPROVAL, "a repeated answer", lambda s: s.answer.update(repeated="applied")),
    (APPROVAL, "other answer", lambda s: s.answer.update(contradicted="applied")),
    (ANSWER, "quotes an unlogged", lambda s: s.move(175, 195)),
    (ANSWER, "the model was sent", lambda s: s.move(175, 189.5)),
    (ANSWER, "cites an unlogged", lambda s: s.move(90, 105)),
    (NUMBERS, "not numbered", lambda s: setattr(s, "numbers", [1, *range(3, 100)])),
    (NUMBERS, "other events", lambda s: setattr(s, "missed", 110)),
    (NUMBERS, "not given the end", lambda s: setattr(s, "missed", 230)),
    (VIEW, "it is shown otherwise", lambda s: s.view.update(answer="Another")),
    (VIEW, "a-0 is shown otherwise", lambda s: s.view.update(tasks=[])),
    (VIEW, "not what the model wrote", lambda s: s.requests[3].update(text=digest("Another"))),
    (TWICE, "mission.started", lambda s: s.add(85, "mission.started")),
    (TWICE, "told 2 times", lambda s: s.log.update({111: s.log[110]})),
    (TWICE, "do not add up", lambda s: s.log.pop(181)),
    (PAID, "sent again", lambda s: s.requests.append(request(49, 1))),
    (PAID, "has 2 replies", lambda s: s.log.update({42: s.log[40]})),
    (PAID, "answers no request", lambda s: s.requests.pop(0)),
    (ARTIFACTS, "reading long.txt", lambda s: s.artifacts.update({"long.txt": "it is missing"})),
    (REPLAY, "does not replay", lambda s: s.replayed["diverged"].append({"workflow_id": "m", "error": "no"})),
    (REPLAY, "1 histories were replayed, of 2", lambda s: s.replayed.update(histories=1)),
    (ENDS, "it is running", lambda s: s.view.update(status="running")),
    (ENDS, "it is failed", lambda s: s.view.update(status="failed")),
    (ENDS, "was restored", lambda s: s.view.update(status="failed", error="Postgres was restored: retry it")),
    (ENDS, "it is running", lambda s: (s.script.update(fails=True), s.view.update(status="running"))),
    (DISCARDS, "was run", lambda s: s.recorder.extend(run(12, "look", arguments={"order": "m-discarded"}))),
    (DISCARDS, "was shown", lambda s: s.add(12, "model.text", call=9, text="m-discarded")),
    (ENDS, "the SDK raised", lambda s: s.errors.append("KeyError")),
    (SLEEPS, "nap for o3 ended after 1.00 s", lambda s: s.waits[1].update(time=162)),
    (SLEEPS, "hear for o5 ended after 0.50 s", lambda s: s.waits[5].update(time=161.5)),
    (DELIVERIES, "counted 2 times", lambda s: s.add(174, "event.late", name="o4")),
    (DELIVERIES, "accepted 2 times", lambda s: s.notified.extend(s.notified)),
    (DELIVERIES, "o4 was lost", lambda s: s.log.pop(172)),
    (DELIVERIES, "nobody was told", lambda s: s.restore(171.5, 174, events=[172, 173])),
    (DELIVERIES, "got {'about': 'o9'}", lambda s: s.waits[3].update(got={"about": "o9"})),
    (TAKINGS, "a second time", lambda s: s.log.update({174: s.log[173]})),
    (TAKINGS, "timed out though o4 had come", lambda s: s.add(173, "event.timed_out", task="a-0", name="o4")),
    (TAKINGS, "the log does not say so", lambda s: s.log.pop(171)),
    (LEFTOVERS, "time limit", lambda s: s.rest.update(in_time=False)),
    (LEFTOVERS, "still open", lambda s: s.rest.update(open_workflows=["default/m/a-0/1"])),
    (LEFTOVERS, "exited by itself", lambda s: s.worker.update(gave_up=True)),
    (LEFTOVERS, "unexpected errors", lambda s: s.worker.update(output="a step failed: KeyError")),
]


def test_a_sound_story_passes_and_gives_every_check_something_to_look_at():
    findings = check(Sample().evidence())
    assert [each for each in findings if each.violations or not each.cases] == []
    assert {each.name for each in findings} == {name for name, *_ in DOCTORED}


@pytest.mark.parametrize(("name", "words", "doctor"), DOCTORED, ids=[f"{each[0]}: {each[1]}" for each in DOCTORED])
def test_doctored_evidence_fails_its_check(name, words, doctor):
    doctor(sample := Sample())
    assert words in sample.violations().get(name, "")


def repeated_by_a_frozen_worker(acts_at=89, *, frozen=True, reported=True):
    """Its call was booked as not made at 88, three seconds after its deadline, and was made again."""
    sample = Sample()
    sample.faults = [fault("worker frozen", 71, acts_at, pid=1)] * frozen
    sample.recorder[1]["time"] = acts_at
    sample.add(88, "effect.settled", effect=1, status="not_happened")
    sample.add(92, "effect.started", **call(1, "ship", effect=3, arguments=SHIPPED))
    sample.ledger.append(intent(3, "ship", "o1", 92))
    sample.recorder += run(93, "ship", pid=2)
    if reported:
        sample.add(95, "effect.conflict", effect=1)
    return sample


def test_a_repeat_in_the_documented_window_is_counted_and_is_no_violation():
    sample = repeated_by_a_frozen_worker()
    assert sample.violations() == {}
    assert figures(sample.evidence())["Effects, by order"]["repeated in the documented window"] == 1


@pytest.mark.parametrize("otherwise", [{"acts_at": 84}, {"frozen": False}, {"reported": False}], ids=str)
def test_any_other_repeat_is_a_violation(otherwise):
    assert REPEATS in repeated_by_a_frozen_worker(**otherwise).violations()


@pytest.mark.parametrize(("pid", "excused"), [(2, True), (3, False)])
def test_only_its_own_workers_freeze_explains_a_request_for_a_reply_that_is_stored(pid, excused):
    sample = Sample()
    sample.requests.append(request(49, 1))
    sample.faults.append(fault("worker frozen", 38, 48, pid))
    assert (PAID not in sample.violations()) == excused


def test_the_report_counts_kills_by_the_calls_that_they_cut_off():
    sample = Sample()
    sample.faults.append(fault("worker killed", 156, 157, pid=2))
    told = report(sample.evidence(), check(sample.evidence()))
    assert "| Worker killed | 2 |" in told
    assert "1 inside `once` calls, 0 calls cut before their effect, 1 after it" in told
    assert "1 happened by a person" in told


def test_only_faults_that_were_injected_count_toward_the_total():
    sample = Sample()
    sample.faults.append(fault(MODEL_OUTAGE, 178, 180))
    sample.recorder += run(152, "look", ["fault"], kind="tool's reply lost")
    told = report(sample.evidence(), check(sample.evidence()))
    assert "| Tool's reply lost | 1 |\n| Worker killed | 1 |\n| **All** | **2** |" in told
    assert "1 (broken stream), 1 (outage)" in told


@pytest.mark.parametrize(("pid", "excused"), [(1, True), (2, False)])
def test_only_a_crash_that_a_tool_had_in_that_worker_explains_its_exit(pid, excused):
    sample = Sample()
    sample.worker["gave_up"] = True
    sample.recorder += run(152, "look", ["fault"], pid=pid, kind=CRASH)
    assert (LEFTOVERS not in sample.violations()) == excused


def test_an_undo_that_was_cut_short_may_have_worked_if_that_is_reported():
    sample = Sample()
    sample.recorder += run(225, "undo", ["undid"], arguments=SHIPPED)
    sample.add(226, "effect.not_undone", effect=1)
    assert sample.violations() == {}


def test_an_event_is_free_again_once_the_work_that_took_it_has_been_given_up():
    sample = Sample()
    sample.add(173.5, "task.superseded", task="a-0")
    sample.log[174] = sample.log[173]
    assert TAKINGS not in sample.violations()


def test_a_violation_leaves_its_missions_story_in_order_of_time(tmp_path):
    sample = Sample()
    sample.recorder += run(95, "ship", mission="other", key="another")
    told = write_timelines(tmp_path, sample.evidence(), check(sample.evidence()))["m"].read_text()
    marks = ["took effect 2 times", "event 9 effect.started", "FAULT worker killed", '"mission": "other"', "completed"]
    assert re.search(".*".join(marks), told, re.DOTALL)


def first_faults(seed):
    return {lane: list(islice(order_of_faults(seed, lane), 20)) for lane in LANES}


def test_the_seed_decides_the_missions_and_the_faults():
    assert write_script(1, 2) == write_script(1, 2) != write_script(2, 2)
    assert first_faults(1) == first_faults(1) != first_faults(2)
