"""One Mission, driven as its workflow drives the pure rules, with random plans, outcomes and messages."""

import itertools
from collections import deque
from dataclasses import dataclass
from datetime import UTC, datetime

from mission_referee import SETS, WORKSPACE, Referee

from perdure import Limits, Oversight, Plan, Task
from perdure.domain.interactions.answers import Ask, budget_id
from perdure.domain.interactions.kinds import KINDS
from perdure.domain.missions import changes as c
from perdure.domain.missions.items import item_node, missing_tasks
from perdure.domain.missions.plan import outline, plan_faults
from perdure.domain.missions.revision import on_stage_result
from perdure.domain.missions.scheduler import advance, next_integration, next_stage, on_report
from perdure.domain.missions.state import MissionState
from perdure.domain.missions.steering import on_message
from perdure.domain.missions.temporal_labels import details
from perdure.domain.missions.view import own_reason, picture
from perdure.domain.payloads.attempt import Nudge, Outcome, Report, Waiting
from perdure.domain.payloads.mission import DraftPlan, Fatal, FinalAnswer, PlanFaults, Routing
from perdure.domain.payloads.signals import SteeringMessage
from perdure.domain.payloads.waits import Held

NOW = datetime(2030, 1, 1, tzinfo=UTC)
IDS = "abcdefg"
MESSAGES = ["pause", "resume", "guide", "guide", "revise_goal", "revise_goal", "follow_up", "status", "cancel"]


@dataclass
class Child:
    """An attempt's workflow. It sleeps until it is sent a wake other than the one with which it last looked."""

    attempt: int
    looked: int
    asleep: bool = False
    done: bool = False
    asks: tuple = ()
    called: tuple = ()
    integrated: bool = False


class Simulation:
    """One Mission, with chance in the place of its model, its attempts and its people."""

    def __init__(self, chance, first=()):
        self.chance = chance
        limits = Limits(
            **{f"max_{name}": chance.randint(1, 3) for name in ("attempts", "concurrency", "plan_versions")}
        )
        self.blank = MissionState(limits=limits, oversight=Oversight(approve_plans=chance.random() < 0.25))
        self.state = self.blank.model_copy(deep=True)
        self.journal, self.referee = [], Referee()
        self.children, self.reports, self.thinking = {}, deque(), None
        self.answered, self.broke = set(), False
        self.numbers = itertools.count(1)
        # People and budgets interrupt only so often. Every other loop must end by its own bound.
        self.interruptions = chance.randint(0, 10)
        self.failure_rate = chance.choice([0, 0.2, 0.5, 1])
        self.commit(list(first))

    def sometimes(self, rate):
        return self.chance.random() < rate

    def interrupts(self, rate):
        happens = self.interruptions > 0 and self.sometimes(rate)
        self.interruptions -= happens
        return happens

    def ref(self, what):
        return f"{what}-{next(self.numbers)}"

    def commit(self, changes):
        if not changes:
            return
        entry = c.Entry(changes=tuple(changes))
        self.referee.before(self.state, changes)
        self.journal.append(entry.model_dump_json(exclude_none=True))
        assert c.Entry.model_validate_json(self.journal[-1]) == entry
        self.state.fold([entry])
        self.referee.after(self.state)
        old, self.children = self.children, {}
        for task in self.state.having("running"):
            child = old.get(task.node.id)
            same = child and child.attempt == task.attempt
            self.children[task.node.id] = child if same else Child(task.attempt, task.wakes)
        if self.thinking and self.thinking[0] != next_stage(self.state):
            self.thinking = None

    def run(self):
        for _ in range(2000):
            while changes := advance(self.state, NOW):
                self.commit(changes)
            self.referee.at_rest(self.state)
            if self.state.end:
                return self._after_the_end()
            if self.sometimes(0.1):
                self._continue_as_new()
            moves, reason = self._moves(), own_reason(self.state)
            if reason and reason.reason == "person":
                assert not next_stage(self.state), "it says that it waits for a person, and yet works"
            if not moves:
                assert reason, "the Mission is stuck, and nobody is told"
                self._send("resume") if self.state.paused else self._answer()
            elif self.interrupts(0.15):
                self._send(self.chance.choice(MESSAGES))
            elif self.state.interactions and self.sometimes(0.15):
                self._answer()
            else:
                self.chance.choice(moves)()
        raise AssertionError("the Mission does not end")

    def _after_the_end(self):
        while self.reports:
            self._deliver()
        self._send(self.chance.choice(MESSAGES))
        rebuilt = self.blank.model_copy(deep=True)
        rebuilt.fold(c.Entry.model_validate_json(text) for text in self.journal)
        assert rebuilt == self.state
        return self.state

    def _continue_as_new(self):
        carried = MissionState.model_validate_json(self.state.model_dump_json())
        assert carried == self.state
        assert picture("m", carried, {}).status in details("title", carried)
        self.state = carried

    def _moves(self):
        state = self.state
        if state.undoing:
            return [lambda: self.commit([c.Ended(status="cancelled")])]
        if not self.thinking and not state.paused and (stage := next_stage(state)):
            # The stage reads the state as it is now, and its result arrives in a later one.
            self.thinking = (stage, self._think(stage))
        moves = [self._conclude] * bool(self.thinking and not state.paused) + [self._deliver] * bool(self.reports)
        if task := next_integration(state):
            moves.append(lambda: self._integrate(task))
        for id, child in self.children.items():
            if child.asleep and child.looked != state.tasks[id].wakes:
                child.asleep, child.looked = False, state.tasks[id].wakes
            if not child.asleep and not child.done:
                moves.append(lambda id=id: self._work(id))
        return moves

    def _integrate(self, task):
        self.children[task.node.id].integrated = True
        self.commit(on_report(self.state, Report(task=task.node.id, attempt=task.attempt, news=Nudge()), NOW))

    def _conclude(self):
        thought, self.thinking = self.thinking[1], None
        self.commit(on_stage_result(self.state, thought, NOW))

    def _deliver(self):
        report = self.reports.popleft()
        changes = on_report(self.state, report, NOW)
        assert not changes or report.attempt == self.referee.attempts[report.task], "a lost attempt was heard"
        asked = {change.ask.id for change in changes if isinstance(change, c.Asked)}
        assert not asked & self.answered, "a person is asked again what they have answered"
        self.commit(changes)

    def _budget(self):
        self.broke = self.broke or self.interrupts(0.03)
        return (Ask(id=budget_id(self.state.grants), kind="budget", headline="?"),) * self.broke

    def _work(self, id):
        child = self.children[id]
        if self.state.tasks[id].node.for_each:
            self._fan_out(id, child)
            return
        child.asks = tuple(ask for ask in child.asks if ask.id not in self.answered)
        if self.state.paused and self.sometimes(0.7):
            child.asleep = True
            return
        if not child.asks and self.interrupts(0.2):
            kinds = self.chance.choices(["question", "approval", "unknown_effect"], k=self.chance.randint(1, 2))
            child.asks = tuple(Ask(id=self.ref(kind), kind=kind, headline="?", task=id) for kind in kinds)
        tasks, own = self.state.tasks, self.state.tasks[id].node
        child.called = tuple(
            node for node in child.called if node.id not in tasks or tasks[node.id].status in ("pending", "running")
        )
        while self.interrupts(0.25):
            node = outline(Task(id=self.ref("called"), instruction="help", writes=own.writes, reads=own.reads), "spec")
            child.called += (node.model_copy(update={"callers": (*own.callers, id)}),)
        if (asks := child.asks or self._budget()) or child.called:
            child.asleep, news = True, Waiting(asks=asks, children=child.called, wakes=child.looked)
        elif not (own.writes or own.reads or tasks[id].writing) and self.sometimes(0.3):
            child.asleep, news = True, Waiting(asks=(), wants="write", wakes=child.looked)
        elif own.writes and not own.callers and self.interrupts(0.3):
            files = tuple(self.chance.sample(sorted(WORKSPACE), 2))
            child.asleep, news = True, Waiting(asks=(), files=files, wakes=child.looked)
        elif not (own.callers or child.integrated) and self.sometimes(0.2):
            child.asleep, news = True, Waiting(asks=(), wants="integration", wakes=child.looked)
        else:
            bad = self.chance.choices(["failed", "rejected", "stuck", "fatal"], [10, 10, 2, 1])[0]
            good = (
                "skipped" if self.state.route == "mission" and not own.callers and self.sometimes(0.1) else "accepted"
            )
            status = bad if self.sometimes(self.failure_rate) else good
            if id == "answer" and self.state.charged_versions < self.state.limits.max_plan_versions:
                status = "escalated" if self.sometimes(0.3) else status
            others = [task.node.id for task in self.state.listed("pending", "running") if task.node.id != id]
            impacts = {other: self.ref("impact") for other in others if self.sometimes(0.1)}
            child.done = True
            news = Outcome(status=status, text=self.ref(status), guided=self.state.guided, impacts=impacts)
        # An audit or a reset may deliver the same news a second time.
        self.reports += [Report(task=id, attempt=child.attempt, news=news)] * (1 + self.sometimes(0.2))

    def _fan_out(self, id, child):
        parent = Task(id=id, instruction="each", writes=["src/a.py"] if id == "g" else [])
        missing = missing_tasks(self.state, parent, "xyz")
        nodes = tuple(item_node(outline(task, "spec"), id, task.item) for task in missing)
        items = self.state.items_of(id)
        if self.sometimes(0.05):
            child.done, news = True, Outcome(status="failed", text=self.ref("terminated"))
        elif nodes or not all(item.has_ended for item in items):
            child.asleep, news = True, Waiting(asks=(), children=nodes, wants="items", wakes=child.looked)
        else:
            assert len(items) == 3, "an item has two Tasks"
            status = "accepted" if any(item.result for item in items) else "stuck"
            child.done, news = True, Outcome(status=status, text=self.ref(status), guided=self.state.guided)
        self.reports += [Report(task=id, attempt=child.attempt, news=news)] * (1 + self.sometimes(0.2))

    def _think(self, stage):
        if not self.state.finishing and (asks := self._budget()):
            return Held(asks=asks)
        if self.sometimes(0.02):
            return Fatal(cause="fatal")
        if stage.name != "route":
            return self._plan() if stage.name == "plan" else FinalAnswer(text="aggregated")
        route = self.chance.choice(["direct", "mission", "mission", "mission" if self.state.clarified else "clarify"])
        question = Ask(id="clarify", kind="question", headline="?") if route == "clarify" else None
        nodes = (outline(Task(id="answer", instruction="answer"), "spec"),) if route == "direct" else ()
        return Routing(routed=c.Routed(route=route), question=question, nodes=nodes)

    def _plan(self):
        state, chance = self.state, self.chance
        finished = [id for id, task in state.tasks.items() if task.result and not task.node.parent]
        drop = [id for id in finished if state.replan == "goal" and self.sometimes(0.25)]
        completed = [id for id in finished if state.tasks[id].status == "completed" and id not in drop]
        if len(state.rejections) >= 3:
            whole = Task(id=self.ref("goal"), instruction="all", depends_on=completed)
            return DraftPlan(nodes=(outline(whole, "spec"),), fallback=True)
        tasks = []
        passed = {id for task in state.having("running", "completed", "skipped") for id in task.node.depends_on}
        free = [id for id in IDS if id not in finished and id not in passed]
        for id in chance.sample(free, chance.randint(0, len(free))):
            known = [*completed, *(task.id for task in tasks)]
            after = [other for other in known if self.sometimes(0.3)] + [chance.choice(IDS)] * self.sometimes(0.05)
            if id in state.tasks and self.sometimes(0.6) and set(state.tasks[id].node.depends_on) <= set(known):
                after = state.tasks[id].node.depends_on
            words = "again" if self.sometimes(0.2) else "do"
            sets = {name: chance.sample([*SETS], chance.choice([0, 0, 1, 2])) for name in ("writes", "reads")}
            sets = {} if id in "ab" else sets
            if id in "fg" and after:
                sets = {"for_each": after[0]}
            tasks.append(Task(id=id, instruction=words, depends_on=after, priority=chance.randint(0, 2), **sets))
        chance.shuffle(tasks)
        if plan_faults(Plan(tasks=tasks), completed=completed, retired=set(finished) - set(completed)):
            return PlanFaults(faults="faults")
        return DraftPlan(nodes=tuple(outline(task, "spec") for task in tasks), drop=tuple(drop))

    def _send(self, kind, **fields):
        fields.setdefault("text", self.ref("text"))
        task = self.chance.choice([*IDS, "answer"]) if kind == "guide" and self.sometimes(0.5) else None
        message = SteeringMessage(
            id=self.ref("m"), kind=kind, sent_as=kind, task=task, undo=self.sometimes(0.3), **fields
        )
        changes = on_message(self.state, message)
        assert isinstance(changes[0], c.Handled), "no message is dropped silently"
        self.commit(changes)
        assert on_message(self.state, message) == []

    def _answer(self):
        ask = self.chance.choice(list(self.state.interactions.values())).ask
        options = KINDS[ask.kind].words or [None]
        choice = options[-1] if self.interrupts(0.5) else options[0]
        amends = ask.task is None and (ask.kind == "question" or (choice == "deny" and self.sometimes(0.7)))
        self.answered.add(ask.id)
        self.broke &= ask.kind != "budget"
        answered = c.Answered(interaction=ask.id, kind=ask.kind, answer="answer", choice=choice)
        self._send("answer", answered=answered, text=self.ref("text") if amends else None)
