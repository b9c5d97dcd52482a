"""What a Mission does next: which Tasks start, what follows from an outcome, and when it ends."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

from ..base import Ref
from ..interactions.answers import Ask, is_outdated
from ..interactions.kinds import KINDS
from ..payloads.attempt import Nudge, Outcome, Report, Waiting
from ..payloads.mission import Stage
from ..repositories.write_sets import conflict, free_files
from ..waits.timers import wake_for_time
from . import changes as c
from . import shortfalls
from .items import expand, wake_after_last
from .request import short_task_id
from .state import MissionState, TaskState

# An entry must fit one Temporal payload, and a large plan may fill one by itself.
_SMALL_PLAN = 50


def ready(state: MissionState) -> list[TaskState]:
    """Pending Tasks whose dependencies are all complete, in the order in which they should start."""
    done = {task.node.id for task in state.having("completed", "skipped")}
    found = [task for task in state.having("pending") if done.issuperset(task.node.depends_on)]
    # Delegated work goes first, because an attempt that has begun is waiting for it.
    return sorted(found, key=lambda task: (-len(task.node.callers), -task.node.priority))


def startable(state: MissionState, slots: int) -> list[TaskState]:
    """Ready Tasks that conflict with nothing that runs, nor with each other. One that does holds up no other."""
    running, found = state.having("running"), list[TaskState]()
    for task in ready(state):
        if len(found) >= slots:
            break
        if not conflict(task, [*running, *found]):
            found.append(task)
    return found


def next_writer(state: MissionState) -> TaskState | None:
    running = state.having("running")
    return next((task for task in running if task.hold == "write" and not conflict(task, running)), None)


def _may_write(state: MissionState, task: TaskState) -> bool:
    """Whether the Task would be the next to write, if it waited for that."""
    waiting = state.after([c.Entry(changes=(c.TaskWaiting(task=task.node.id, on="write"),))])
    return not state.paused and next_writer(waiting) is waiting.tasks[task.node.id]


def next_integration(state: MissionState) -> TaskState | None:
    waiting = (task for task in state.having("running") if task.hold == "integration")
    return None if state.paused else next(waiting, None)


def downstream(state: MissionState, source: str) -> set[str]:
    dependants: defaultdict[str, list[str]] = defaultdict(list)
    for task in state.tasks.values():
        for other in () if task.node.callers else task.node.depends_on:
            dependants[other].append(task.node.id)
    found: set[str] = set()
    frontier = [source]
    while frontier:
        fresh = [id for id in dependants[frontier.pop()] if id not in found]
        found.update(fresh)
        frontier += fresh
    return found


def _halted(state: MissionState) -> bool:
    return bool(state.end or state.undoing or state.blocker)


def _settled(state: MissionState) -> bool:
    return state.plan_version > 0 and not state.replan and not state.having("pending", "running")


def next_stage(state: MissionState) -> Stage | None:
    """The Mission-level model work that is due, if any."""
    if _halted(state):
        return None
    basis = (len(state.amendments), state.guided, len(state.rejections), state.grants, int(bool(state.requested_by)))
    if state.finishing:
        return Stage(name="aggregate", basis=basis)
    if state.route in (None, "clarify"):
        return Stage(name="route", basis=basis)
    if state.replan:
        return Stage(name="plan", basis=basis)
    if not _settled(state) or _conclusion(state):
        return None
    return Stage(name="plan" if state.listed("failed") else "aggregate", basis=basis)


def _conclusion(state: MissionState) -> list[c.Change]:
    """How a Mission whose Tasks have settled ends, where that takes no model."""
    if failed := state.listed("failed"):
        if state.charged_versions < state.limits.max_plan_versions:
            return []
        error = (
            f"Task {failed[0].node.id!r} failed, and no plan revision is left "
            f"(max_plan_versions is {state.limits.max_plan_versions})"
        )
        return end(state, c.Ended(status="failed", error=error, cause=failed[0].failure))
    if (answer := direct_answer(state)) and not state.hooked:
        return end(state, c.Ended(status="completed", answer=answer))
    return []


def direct_answer(state: MissionState) -> Ref | None:
    """Guidance that came just after a direct Task's last turn still applies, through the aggregator."""
    stands = state.route == "direct" and state.heard == state.guided
    return next((task.result for task in state.planned("completed")), None) if stands else None


def advance(state: MissionState, now: datetime) -> list[c.Change]:
    """The changes that need neither a model nor a person."""
    if state.end or state.undoing or state.paused or state.finishing:
        return []
    if woken := wake_for_time(state, now):
        return woken
    if writer := next_writer(state):
        return [c.WriteGranted(task=writer.node.id)]
    running = state.having("running")
    free = max(0, state.limits.max_concurrency - sum(task.has_slot for task in running))
    resumed = [task for task in running if task.hold == "slot"][:free]
    if resumed:
        return [c.TaskResumed(task=task.node.id) for task in resumed]
    if state.blocker or state.replan or not state.plan_version:
        return []
    if _settled(state):
        return _conclusion(state)
    if state.oversight.approve_plans and state.route == "mission" and state.approved_version < state.plan_version:
        version, pending = state.plan_version, len(state.having("pending"))
        headline = f"Run version {version} of the plan, with {pending} {'Task' if pending == 1 else 'Tasks'} to start?"
        return ask(state, [Ask(id=f"plan-{version}", kind="plan", headline=headline)], now)
    return [_start(state, task) for task in startable(state, free)] if free else []


def with_sequel(state: MissionState, changes: list[c.Change], now: datetime) -> list[c.Change]:
    """The changes, and all that `advance` would add to them, so that one commit does for both."""
    if any(
        isinstance(change, c.PlanAdopted | c.TaskExpanded) and len(change.nodes) > _SMALL_PLAN for change in changes
    ):
        return changes
    found: list[c.Change] = []
    while changes:
        found += changes
        state = state.after([c.Entry(changes=tuple(changes))])
        changes = advance(state, now)
    return found


def _start(state: MissionState, task: TaskState) -> c.TaskStarted:
    node = task.node
    # An item has its Task's dependencies and amendments, but not the list that it comes from.
    listed = state.tasks[node.item_of] if node.item_of else task
    results = {other: state.tasks[other].result for other in listed.node.depends_on}
    if not node.callers and (first := state.tasks.get(state.requested_by or "")) and first.status == "completed":
        results[first.node.id] = first.result
    if node.item_of:
        results.pop(listed.node.for_each, None)
    direct = state.route == "direct" and not node.callers
    lost = (state.lost_attempts.get(id, 0) for id in (task.node.id, short_task_id(task.node.id)))
    return c.TaskStarted(
        task=task.node.id,
        attempt=max(task.attempt, *lost) + 1,
        spec=task.node.spec,
        direct=direct,
        goal=state.goal,
        amendments=tuple(state.amendments),
        inputs={other: result for other, result in results.items() if result},
        failure=task.failure,
        slots=state.slots,
        callers=task.node.callers,
        handed=task.node.handed,
        impacts=tuple(listed.impacts),
        for_each=node.for_each or None,
        item_of=node.item_of or None,
        lists_items=not node.parent and any(other.node.for_each == node.id for other in state.tasks.values()),
        may_request_plan=direct and not state.custom_route and state.charged_versions < state.limits.max_plan_versions,
    )


def ask(state: MissionState, asks: Iterable[Ask], now: datetime) -> list[c.Change]:
    changes: list[c.Change] = []
    for item in {item.id: item for item in asks}.values():
        if item.id in state.interactions or is_outdated(item, state.grants, state.top_ups):
            continue
        expiry = state.oversight.expiry.get(item.kind)
        expires_at = now + timedelta(seconds=expiry.seconds) if expiry else None
        changes.append(c.Asked(ask=item, at=now, expires_at=expires_at, default=expiry and expiry.default))
    return changes


def on_report(state: MissionState, report: Report, now: datetime) -> list[c.Change]:
    """What follows from an attempt's news. News from an attempt that is not the live one changes nothing."""
    task = state.tasks.get(report.task)
    if state.end or task is None or task.status != "running" or task.attempt != report.attempt:
        return []
    match report.news:
        case Waiting(asks=asks, children=children, wants=wants, files=files, awaits=awaits, wakes=wakes, busy=busy):
            # An attempt that has been woken since will look again, and ask again if it must.
            if wakes != task.wakes or task.hold:
                return []
            if busy:
                granted = [c.WriteGranted(task=report.task)] if wants == "write" and _may_write(state, task) else []
                return [*ask(state, asks, now), *granted]
            if wants == "items":
                return expand(state, report.task, children)
            free = free_files(state, task, files)
            added = [c.FilesAdded(task=report.task, files=free)] if free else []
            if files and not (asks or children or wants):
                return [*added, c.TaskNudged(task=report.task)]
            called = [c.Delegated(node=node) for node in children if node.id not in state.tasks]
            on = "person" if asks else wants or (awaits[0].kind if awaits and not children else "delegate")
            waiting = c.TaskWaiting(task=report.task, on=on, awaits=awaits, since=now if awaits else None)
            return [*added, *ask(state, asks, now), *called, waiting]
        case Nudge(interaction=interaction):
            withdrawn = [c.Withdrawn(interaction=interaction)] if interaction in state.interactions else []
            return [*withdrawn, c.TaskNudged(task=report.task)]
        case Outcome() as outcome:
            return _on_outcome(state, task, outcome)


def on_reports(state: MissionState, reports: Iterable[Report], now: datetime) -> list[c.Change]:
    """What follows from each in turn."""
    found: list[c.Change] = []
    for report in reports:
        changes = on_report(state, report, now)
        found += changes
        state = state.after([c.Entry(changes=tuple(changes))])
    return found


def _on_outcome(state: MissionState, task: TaskState, outcome: Outcome) -> list[c.Change]:
    id = task.node.id
    parent = [c.TaskNudged(task=caller) for caller in task.node.callers[-1:]] or wake_after_last(state, task)
    if outcome.status == "accepted":
        done = c.TaskCompleted(
            task=id, attempt=task.attempt, result=outcome.text, guided=outcome.guided, shortfall=outcome.shortfall
        )
        return [
            *withdraw(state, id),
            done,
            *_missed_guidance(state, task, outcome),
            *parent,
            *_impacts(state, id, outcome),
        ]
    if outcome.status == "skipped":
        return [*withdraw(state, id), c.TaskSkipped(task=id, attempt=task.attempt, reason=outcome.text), *parent]
    if outcome.status == "escalated":
        # Completed, and not abandoned: its effects stand, and must cast no doubt on the calls of the plan's Tasks.
        done = c.TaskCompleted(task=id, attempt=task.attempt, result=outcome.text)
        return [*withdraw(state, id), done, c.PlanRequested(task=id)]
    failed = c.AttemptFailed(task=id, attempt=task.attempt, reason=outcome.text, rejected=outcome.status == "rejected")
    if outcome.status == "fatal" and not task.node.parent:
        return [failed, c.TaskStopped(task=id, status="failed"), *fail(state, outcome.text, spare=id)]
    changes = [*withdraw(state, id), failed]
    if task.spent >= state.limits.max_attempts or outcome.status in ("stuck", "fatal"):
        blocked = downstream(state, id)
        changes += [c.TaskStopped(task=id, status="failed"), *parent]
        for item in (item for item in state.items_of(id) if not item.has_ended):
            changes += [*withdraw(state, item.node.id), c.TaskStopped(task=item.node.id, status="cancelled")]
        changes += [
            c.TaskStopped(task=other.node.id, status="blocked")
            for other in state.having("pending")
            if other.node.id in blocked
        ]
    return changes


def _impacts(state: MissionState, source: str, outcome: Outcome) -> list[c.Change]:
    """They commit with the producer's completion, so no consumer can start in between."""
    changes: list[c.Change] = []
    number = state.guided
    for id, text in outcome.impacts.items():
        task = state.tasks[id]
        reached = "guidance" if task.status == "running" else "nobody" if task.is_done else "brief"
        changes.append(c.Impacted(task=id, source=source, text=text, reached=reached))
        if reached == "guidance":
            number += 1
            changes += [c.Guided(number=number, text=text, task=id, live=True, source=source), *interrupt(state, id)]
    return changes


def interrupt(state: MissionState, task: str | None) -> list[c.Change]:
    """News for one Task or for all. A call that still awaits approval comes from an older reply, so it will not run."""
    ids = [each.node.id for each in state.having("running") if task is None or task in _served_by(state, each)]
    asks = (asked.ask for asked in state.interactions.values() if asked.ask.task in ids)
    stale = [c.Withdrawn(interaction=ask.id) for ask in asks if KINDS[ask.kind].withdrawn_by_guidance]
    return [*stale, *(c.TaskNudged(task=id) for id in ids)]


def _served_by(state: MissionState, task: TaskState) -> tuple[str, ...]:
    """The Task itself, and all that wait for it."""
    chain = (*task.node.callers, task.node.id)
    return (state.tasks[chain[0]].node.item_of, *chain)


def _missed_guidance(state: MissionState, task: TaskState, outcome: Outcome) -> list[c.Change]:
    if (state.route == "direct" and not task.node.callers) or task.guided <= outcome.guided:
        return []
    note = f"Task {task.node.id!r} had just finished when guidance {task.guided} came"
    return [c.Handled(message=f"guidance-{task.guided}", kind="guide", sent_as="guide", fate="late", note=note)]


def withdraw(state: MissionState, task: str) -> list[c.Change]:
    """An attempt is over. Close its Interactions, and stop the agents that it has called."""
    called = [other.node.id for other in state.having("pending", "running") if task in other.node.callers]
    return [
        *(c.Withdrawn(interaction=id) for id, asked in state.interactions.items() if asked.ask.task in (task, *called)),
        *(c.TaskStopped(task=id, status="cancelled") for id in called),
    ]


def stop_work(state: MissionState, *, spare: str | None = None) -> list[c.Change]:
    """Close every Interaction and cancel every unfinished Task, but for the one named by `spare`."""
    return [
        *(c.Withdrawn(interaction=id) for id in state.interactions),
        *(
            c.TaskStopped(task=task.node.id, status="cancelled")
            for task in state.having("pending", "running")
            if task.node.id != spare
        ),
    ]


def end(state: MissionState, ended: c.Ended) -> list[c.Change]:
    if ended.status == "completed":
        ended = ended.model_copy(update={"shortfalls": (*ended.shortfalls, *shortfalls.of(state))})
    return [*stop_work(state), ended]


def fail(state: MissionState, cause: Ref, *, spare: str | None = None) -> list[c.Change]:
    return [*stop_work(state, spare=spare), c.Ended(status="failed", cause=cause)]
