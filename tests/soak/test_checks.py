"""Each check passes a sound story, which is written out here, and fails it once it has been doctored."""

from copy import deepcopy

import pytest
from soak_checks import check
from soak_faults import schedule
from soak_people import glimpse
from soak_report import figures, report
from soak_script import write_script

from perdure.domain.base import digest

pytestmark = pytest.mark.processes

SHIPPED, RESULT = {"order": "o1", "cents": 100}, "Done, as in answer#1"


def call(turn, tool, **more):
    return {"task": "a-0", "attempt": 1, "turn": turn, "call": 1, "tool": tool, **more}


def reply(number, text=""):
    return {"call": number, "try": 2, "operation": "task", "task": "a-0", "text": text}


def asked(id, kind, **question):
    return {"interaction": id, "kind": kind, "task": "a-0", "question": question}


# By time, in seconds.
LOG = {
    10: ("mission.started", {}),
    20: ("plan.created", {"version": 1, "kept": [], "tasks": [{"id": "a-0"}]}),
    30: ("task.started", {"task": "a-0", "attempt": 1}),
    35: ("guidance.added", {"by": "message#1"}),
    40: ("model.replied", reply(1)),
    41: ("tool.called", call(1, "ship", arguments='{"order": "o1"}')),
    50: ("interaction.opened", asked("i1", "approval", tool="ship", arguments=SHIPPED)),
    60: ("interaction.answered", {"interaction": "i1", "kind": "approval", "answer": {"choice": "approve"}}),
    70: ("effect.started", call(1, "ship", effect=1, arguments=SHIPPED)),
    80: ("effect.settled", {"effect": 1, "status": "unknown", "note": None}),
    81: ("interaction.opened", asked("i2", "unknown_effect", tool="ship", arguments=SHIPPED)),
    90: ("interaction.answered", {"interaction": "i2", "kind": "unknown_effect", "answer": {"choice": "happened"}}),
    100: ("effect.settled", {"effect": 1, "status": "happened", "note": "operator said so"}),
    110: ("tool.completed", call(1, "ship")),
    120: ("mission.paused", {"by": "message#2"}),
    130: ("mission.resumed", {"by": "message#3"}),
    140: ("model.replied", reply(2)),
    141: ("tool.called", call(2, "label", arguments='{"order": "o2"}')),
    150: ("effect.started", call(2, "label", effect=2, arguments={"order": "o2"})),
    160: ("artifact.saved", {"name": "long.txt", "sha256": "abc"}),
    170: ("tool.completed", call(2, "label")),
    175: ("interaction.answered", {"interaction": "i3", "kind": "question", "answer": {"text": "answer#1"}}),
    180: ("model.text", reply(3, "Lost words") | {"try": 1}),
    181: ("model.failed", {"call": 3, "try": 1}),
    190: ("model.text", reply(3, RESULT)),
    191: ("model.replied", reply(3, RESULT)),
    200: ("task.completed", {"task": "a-0", "attempt": 1, "result": RESULT}),
    210: ("goal.revised", {"by": "message#4", "text": "Mind it"}),
    220: ("plan.revised", {"version": 2, "kept": ["a-0"], "tasks": [{"id": "a-0"}]}),
    230: ("mission.completed", {"answer": "All done"}),
}


def run(time, tool, steps=("entered", "acted", "left"), pid=1, **changes):
    """The lines that one run of a tool leaves in the recorder."""
    facts = {"mission": "m", "task": "a-0", "tool": tool, "key": f"{tool} key", "run": time, "pid": pid}
    facts["arguments"] = SHIPPED if tool == "ship" else {"order": "o2"}
    return [facts | changes | {"step": step, "time": time + n / 10} for n, step in enumerate(steps)]


def intent(id, tool, order, time, status="happened"):
    facts = {"id": id, "mission": "m", "task": "a-0", "tool": tool, "order": order, "key": f"{tool} key"}
    return facts | {"status": status, "time": time, "deadline": time + 15}


def request(time, turn, **changes):
    facts = {"mission": "m", "operation": "task", "task": "a-0", "turn": turn, "prompt": f"prompt {turn}", "pid": 2}
    return facts | {"time": time, "answered": time + 0.1, "error": None, "quotes": [], "text": None} | changes


def fault(kind, start, end, pid=None):
    return {"kind": kind, "start": start, "end": end, "pid": pid}


class Sample:
    def __init__(self):
        self.log, self.missed = deepcopy(LOG), None
        kinds = enumerate(["guide", "pause", "resume", "revise_goal"], 1)
        self.sent = [{"kind": kind, "by": f"message#{number}", "receipt": "applied"} for number, kind in kinds]
        self.answer = {"interaction": "i1", "receipt": "applied", "repeated": "ignored", "contradicted": "refused"}
        self.rejoined = {"joined": True, "refused": True, "cancel": "ignored"}
        self.view = {"status": "completed", "answer": "All done", "error": None, "waiting_on": None}
        self.view |= {"goal": "Settle the orders. Mind it", "tasks": [{"id": "a-0", "result": RESULT}]}
        self.turns = [[["ship", "o1"]], [["label", "o2"]]]
        self.artifacts, self.errors = {"long.txt": "abc"}, []
        self.recorder = [*run(71, "ship", ("entered", "acted")), *run(151, "label", pid=2), *run(155, "label", pid=2)]
        self.ledger = [intent(1, "ship", "o1", 70), intent(2, "label", "o2", 150)]
        self.requests = [request(39, 1), request(121, 2), request(179, 3, error="broken stream", answered=None)]
        self.requests.append(request(189, 3, quotes=["answer#1"], text=digest(RESULT)))
        self.faults = [fault("worker killed", 72, 73, pid=1)]
        self.worker = {"log": "1.log", "gave_up": False, "output": "The worker is ready"}
        self.replayed = {"histories": 2, "diverged": []}
        self.rest = {"seed": 1, "seconds": 300, "in_time": True, "rejoined_at": 300, "open_workflows": []}
        self.numbers = range(1, 100)

    def add(self, time, type, **data):
        self.log[time] = (type, data)

    def move(self, time, to):
        self.log[to] = self.log.pop(time)

    def evidence(self):
        events = [
            {"sequence": number, "time": time, "type": type, "data": data}
            for number, (time, (type, data)) in zip(self.numbers, sorted(self.log.items()), strict=False)
        ]
        mission = {name: getattr(self, name) for name in ("view", "sent", "rejoined", "artifacts", "errors")}
        mission |= {"events": events, "answers": [self.answer]}
        mission["followed"] = [glimpse(event) for event in events if event["time"] != self.missed]
        mission["script"] = {"jobs": {"a": {"turns": self.turns}}, "quirks": {}, "approvals": {}}
        parts = {name: getattr(self, name) for name in ("recorder", "ledger", "requests", "faults", "replayed")}
        return self.rest | parts | {"missions": {"m": mission}, "workers": [self.worker]}

    def violations(self):
        return {each.name: " ".join(each.violations) for each in check(self.evidence()) if each.violations}


def cancelled(sample, at):
    sample.sent.append({"kind": "cancel", "by": "message#5", "receipt": "applied"})
    sample.add(at, "mission.undoing", by="message#5")


JOINS, ATTEMPT, REVISIONS = "2 starting again joins", "6 one live attempt", "9 revisions keep finished work"
MESSAGES, PAUSE, CANCEL = "12 messages apply once, in order", "14 a pause holds", "15 a cancel ends it"
GOAL, GUIDANCE = "16 a revised goal is planned for", "17 guidance stops older replies"
REPEATS, LEDGER, DOUBTS = "19 no effect is repeated", "19 the ledger tells the truth", "20 unknown outcomes are settled"
KEYS, APPROVAL, ANSWER = "21 one key for each call", "22 an approval covers one call", "24 an answer precedes its use"
NUMBERS, VIEW = "26 events have no gap or repeat", "27 the view is what the log says"
TWICE, PAID = "28 nothing is told twice", "29 a stored reply is paid for once"
ARTIFACTS, REPLAY = "30 artifacts read back whole", "32 histories replay"
ENDS, LEFTOVERS = "every Mission ends, and none fails", "nothing is left over or crashes"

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
    (MESSAGES, "without a word", lambda s: s.sent.append({"kind": "guide", "by": "message#5", "receipt": "queued"})),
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
    (REPEATS, "undone 1 times", lambda s: s.recorder.extend(run(225, "undo", ["entered", "undid"]))),
    (LEDGER, "without an intent", lambda s: s.ledger[0].update(time=75)),
    (LEDGER, "never took effect", lambda s: s.recorder.pop(1)),
    (LEDGER, "and it took effect", lambda s: s.ledger[0].update(status="not_happened")),
    (LEDGER, "record of its undo", lambda s: s.ledger[0].update(status="undone")),
    (LEDGER, "before its deadline", lambda s: s.add(84, "effect.settled", effect=1, status="not_happened")),
    (DOUBTS, "one Task's `once` call", lambda s: s.log[81][1]["question"].update(tool="look")),
    (DOUBTS, "charge never took effect", lambda s: s.turns.append([["charge", "o3"]])),
    (DOUBTS, "was never settled", lambda s: s.ledger[0].update(status="unknown")),
    (DOUBTS, "completed with only", lambda s: s.log.pop(200)),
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
    (VIEW, "not what the model wrote", lambda s: s.requests[-1].update(text=digest("Another"))),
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
    (ENDS, "the SDK raised", lambda s: s.errors.append("KeyError")),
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
    assert figures(sample.evidence())["`once` effects"]["repeated in the documented window"] == 1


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
    assert "2 worker killed" in told
    assert "1 inside `once` calls, 0 calls cut before their effect, 1 after it" in told
    assert "1 happened by a person" in told


def test_the_seed_decides_the_missions_and_the_faults():
    assert write_script(1, 2) == write_script(1, 2) != write_script(2, 2)
    assert schedule(1, 300) == schedule(1, 300) != schedule(2, 300)
