"""The evidence of one sound Mission, written out, for tests that doctor it."""

from copy import deepcopy

from soak_checks import check
from soak_users.people import glimpse

from perdure.domain.base import digest

JOINS, ATTEMPT, REVISIONS = "2 starting again joins", "6 one live attempt", "9 revisions keep finished work"
MESSAGES, PAUSE, CANCEL = "12 messages apply once, in order", "14 a pause holds", "15 a cancel ends it"
GOAL, GUIDANCE = "16 a revised goal is planned for", "17 guidance stops older replies"
REPEATS, LEDGER, DOUBTS = "19 no effect is repeated", "19 the ledger tells the truth", "20 unknown outcomes are settled"
KEYS, APPROVAL, ANSWER = "21 one key for each call", "22 an approval covers one call", "24 an answer precedes its use"
NUMBERS, VIEW = "26 events have no gap or repeat", "27 the view is what the log says"
TWICE, PAID = "28 nothing is told twice", "29 a stored reply is paid for once"
ARTIFACTS, REPLAY = "30 artifacts read back whole", "32 histories replay"
ENDS, LEFTOVERS = "every Mission ends, and none fails", "nothing is left over or crashes"
DISCARDS, SLEEPS = "a discarded turn runs nothing", "65 no wait ends early"
DELIVERIES, TAKINGS = "66 an event counts once, and is not lost", "66 a wait gets the event that is there"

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
    171: ("event.timed_out", {"task": "a-0", "name": "o5"}),
    172: ("event.received", {"name": "o4"}),
    173: ("event.taken", {"task": "a-0", "name": "o4"}),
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


def wait(tool, order, began, woke, got=None):
    """The lines that a wait leaves in the recorder."""
    facts = {"key": order, "arguments": {"order": order}}
    return [*run(began, tool, ["began"], **facts), *run(woke, tool, ["woke"], got=got, **facts)]


def intent(id, tool, order, time, status="happened"):
    facts = {"id": id, "mission": "m", "task": "a-0", "tool": tool, "order": order, "key": f"{tool} key"}
    return facts | {"status": status, "time": time, "deadline": time + 15}


def request(time, turn, **changes):
    facts = {"mission": "m", "operation": "task", "task": "a-0", "turn": turn, "prompt": f"prompt {turn}", "pid": 2}
    return (
        facts
        | {"time": time, "answered": time + 0.1, "error": None, "quotes": [], "text": None, "early": False}
        | changes
    )


def fault(kind, start, end, pid=None):
    return {"kind": kind, "start": start, "end": end, "pid": pid}


def message(kind, number, time, receipt="applied"):
    return {"kind": kind, "by": f"message#{number}", "receipt": receipt, "time": time - 0.1, "receipt_time": time}


class Sample:
    def __init__(self):
        self.log, self.missed = deepcopy(LOG), None
        kinds = enumerate({"guide": 35, "pause": 120, "resume": 130, "revise_goal": 210}.items(), 1)
        self.sent = [message(kind, number, time) for number, (kind, time) in kinds]
        self.answer = {"interaction": "i1", "receipt": "applied", "repeated": "ignored", "contradicted": "refused"}
        self.answer |= {"kind": "approval", "arguments": SHIPPED, "tried": ["approve"], "time": 59, "receipt_time": 60}
        self.rejoined = {"joined": True, "refused": True, "cancel": "ignored"}
        self.view = {"status": "completed", "answer": "All done", "error": None, "waiting_on": None}
        self.view |= {
            "goal": "Settle the orders. Mind it",
            "tasks": [{"id": "a-0", "status": "completed", "result": RESULT}],
        }
        self.turns = [[["ship", "o1"]], [["label", "o2"]]]
        self.script = {"planned": True, "fails": False, "conversation": None, "quirks": {}, "approvals": {}}
        self.artifacts, self.errors = {"long.txt": "abc"}, []
        self.recorder = [*run(71, "ship", ("entered", "acted")), *run(151, "label", pid=2), *run(155, "label", pid=2)]
        self.waits = [*wait("nap", "o3", 161, 164), *wait("hear", "o4", 161, 173, {"about": "o4"})]
        self.waits += wait("hear", "o5", 161, 171)
        self.notified = [{"name": "o4", "receipt": "applied", "time": 171.9, "receipt_time": 172.1}]
        self.ledger = [intent(1, "ship", "o1", 70), intent(2, "label", "o2", 150)]
        self.requests = [request(39, 1), request(121, 2), request(179, 3, error="broken stream", answered=None)]
        self.requests.append(request(189, 3, quotes=["answer#1"], text=digest(RESULT)))
        self.requests.append(request(11, 1, task="answer", early=True))
        self.faults, self.gaps = [fault("worker killed", 72, 73, pid=1)], []
        self.temporal_gaps = []
        self.worker = {"log": "1.log", "pid": 1, "gave_up": False, "output": "The worker is ready"}
        self.replayed = {"histories": 2, "diverged": []}
        self.rest = {"seed": 1, "seconds": 300, "in_time": True, "rejoined_at": 300, "open_workflows": []}
        self.numbers = range(1, 100)

    def add(self, time, type, **data):
        self.log[time] = (type, data)

    def move(self, time, to):
        self.log[to] = self.log.pop(time)

    def restore(self, start, end, *, events=(), intents=(), mission="m", kept_events=1):
        """Postgres goes back to a backup. The events at these times leave the log."""
        lost = [
            {"sequence": 0, "time": time, "type": self.log[time][0], "data": self.log.pop(time)[1]} for time in events
        ]
        gap = {"mission": mission, "start": start, "end": end, "kept_events": kept_events}
        self.gaps.append(gap | {"events": lost, "intents": list(intents)})

    def evidence(self):
        events = [
            {"sequence": number, "time": time, "type": type, "data": data}
            for number, (time, (type, data)) in zip(self.numbers, sorted(self.log.items()), strict=False)
        ]
        mission = {
            name: getattr(self, name) for name in ("view", "sent", "notified", "rejoined", "artifacts", "errors")
        }
        mission |= {"events": events, "answers": [self.answer]}
        mission["followed"] = [glimpse(event) for event in events if event["time"] != self.missed]
        mission["script"] = self.script | {"jobs": {"a": {"turns": self.turns}}}
        parts = {
            name: getattr(self, name)
            for name in ("recorder", "ledger", "requests", "faults", "gaps", "temporal_gaps", "replayed")
        }
        parts["recorder"] = [*self.recorder, *self.waits]
        return self.rest | parts | {"missions": {"m": mission}, "workers": [self.worker]}

    def violations(self):
        return {
            each.name: " ".join(why for _, why in each.violations) for each in check(self.evidence()) if each.violations
        }
