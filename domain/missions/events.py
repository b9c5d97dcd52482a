"""The types of event, and the events that each change in the journal produces."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..base import JsonObject, Ref
from ..interactions.kinds import KINDS
from . import changes as c
from .shortfalls import Shortfall

EVENT_TYPES = {
    "mission.started": "Admitted. Holds the request and the release, and `queued` if it must wait for room.",
    "mission.routed": "The router chose direct, clarify or mission, perhaps by a `custom` route. Holds the slots.",
    "mission.paused": "From here no model or tool call starts.",
    "mission.resumed": "The pause is over.",
    "mission.undoing": "Cancelled with undo: its effects are being reversed.",
    "mission.undo_ended": "The undo of a Mission that had already failed or been cancelled is over.",
    "mission.recovered": "It goes on from what Postgres holds, because `postgres` or `temporal` `lost` a part of it.",
    "mission.completed": "Holds the answer and the `shortfalls`.",
    "mission.failed": "Holds the error and its cause.",
    "mission.cancelled": "Ended by a person.",
    "goal.restated": "The router or the planner put the goal into its own words.",
    "goal.revised": "A revision, a clarification or a plan's review was added to the goal.",
    "guidance.added": "Guidance for the Mission or for one Task.",
    "plan.rejected": "The planner's plan was invalid. Holds the faults.",
    "plan.requested": "The direct route's agent found the job large. The result of that `task` is its findings.",
    "plan.fallback": "No valid plan came, so the goal runs as a single Task.",
    "plan.created": "The first plan. Holds every Task.",
    "plan.revised": "A later version. Holds every Task, and which were kept.",
    "task.started": "An attempt began.",
    "task.delegated": "An agent called another. Names the new Task and its `parent`.",
    "task.expanded": "A Task with `for_each` read its list. Holds the `tasks` that were added for its items.",
    "task.files_added": "Names the `files` that were added to the Task's write set.",
    "task.waiting": (
        "The Task waits `on` a person, a delegate, its items, its turn to write, its integration, a timer, an event "
        "or a workflow. Holds the `name` of an event or the id of a workflow, and the deadline as `until`."
    ),
    "task.resumed": "The Task has a slot again.",
    "task.completed": "Holds the result, and the kind of its `shortfall` if it has one.",
    "task.skipped": "Its condition does not hold. Holds the reason.",
    "task.writing": "A Task without a write set has the shared workspace to itself.",
    "task.impacted": "What its `source` changed has `reached` the Task's brief, its agent as guidance, or nobody.",
    "task.failed": "The Task has no attempts left.",
    "task.blocked": "A Task that it depends on failed.",
    "task.cancelled": "The Mission, or the attempt that had delegated the Task, ended before it did.",
    "task.superseded": "A plan revision replaced or dropped the Task.",
    "attempt.failed": "An attempt ended without a result. Holds the reason.",
    "attempt.rejected": "The evaluator rejected a result. Holds its feedback.",
    "agent.selected": "Which definition an attempt runs, and `by` what it was chosen.",
    "agent.reflected": "A draft was criticised. Holds the `round`, its `outcome` and the feedback.",
    "agent.warned": "An agent that repeats itself, keeps failing or has not made its change was told so.",
    "review.verified": "A `verify` or `check` command ran. Holds whether it `passed`, and its output.",
    "review.completed": "The reviewers have read a result. Holds their merged `findings`.",
    "review.returned": "The result went back to its agent, for that `round` of fixes.",
    "lease.opened": "An attempt has its branch and worktree.",
    "lease.rebased": "The base had moved, and the lease's commits are now on top of it.",
    "lease.integrated": "The base has the lease's commits.",
    "lease.removed": "The worktree and the branch are gone.",
    "lease.kept": "The worktree stays. Holds the reason.",
    "context.compacted": "Words replaced an agent's older pictures or turns. The stored transcript stays whole.",
    "model.text": "A piece of the text that a model is writing, with its `call` and `try`.",
    "model.reasoning": "A piece of a model's reasoning, with its `call` and `try`.",
    "model.failed": "A try came to nothing, so discard its pieces. Holds the error.",
    "model.replied": "A call was paid for. Holds its usage, and the whole `text`, which overrules the pieces.",
    "tool.called": "A call was recorded, before it ran. Its arguments may be `clipped`.",
    "tool.ruled": "The policy denied a call, asked about it or rewrote it.",
    "tool.completed": "A call returned. Holds its result, which may be `clipped`.",
    "tool.failed": "A call was refused or failed, and the model was told.",
    "effect.started": "The intent to make a change was committed.",
    "effect.settled": "The ledger learned whether a change happened.",
    "effect.replayed": "A call was matched with an earlier effect, and gets its outcome or its idempotency key.",
    "effect.conflict": "An effect booked as not having happened did happen.",
    "effect.undone": "An effect was reversed.",
    "effect.not_undone": "An effect could not be reversed. Holds the reason.",
    "trial.called": "In a trial, a call got its result from this `source`. Holds its `effect` and `arguments`.",
    "trial.stopped": "A trial's Mission cannot go on. Holds the `reason` and a `detail`.",
    "artifact.saved": "Holds the name, size and hash.",
    "note.posted": "A note was added to the blackboard.",
    "memory.recalled": "Names the `records` that entered an attempt's brief.",
    "memory.proposed": "An agent asked for an `action` on a `record`, which waits for its Task to be completed.",
    "memory.committed": "The Mission made a proposed change. Names the `record` and its `revision`.",
    "memory.rejected": "A proposed change no longer held when its Task was completed. Holds the reason.",
    "ideas.generated": "Names the `ideas` that were stored, and the known ones of which others were near-`copies`.",
    "idea.reviewed": "An `idea` has a new `status`.",
    "hook.failed": "A hook that warns or fails raised an error.",
    "interaction.opened": "Something waits for a person.",
    "interaction.answered": "Holds the answer and who gave it.",
    "interaction.withdrawn": "It no longer needs an answer.",
    "event.received": "An event came from outside. Holds its `name`, its `data` and who sent it.",
    "event.late": "As `event.received`, but the Mission had ended or its wait had timed out. Holds the reason.",
    "event.taken": "A wait for that `name` got the event with this `data`.",
    "event.timed_out": "A wait for that `name` ended without an event.",
    "event.unused": "The Mission ends, and no wait has taken `count` events of that `name`.",
    "message.classified": "What free text was taken to mean.",
    "message.ignored": "A message that changed nothing, such as a second pause.",
    "message.rejected": "A message that cannot be applied. Holds the reason.",
    "message.late": "A message that came after its Mission or Task had ended.",
    "follow_up.queued": "A goal that starts when this Mission ends.",
    "follow_up.started": "Names the Mission that has the follow-up goal.",
}

MISSION_ENDS = frozenset({"mission.completed", "mission.failed", "mission.cancelled"})

Refs = dict[str, Ref | list[Ref] | None]


def each_ref(refs: Refs) -> Iterator[Ref]:
    for named in refs.values():
        if named:
            yield from named if isinstance(named, list) else [named]


@dataclass(frozen=True)
class Note:
    """An event before it is numbered. Readers find each of `refs` in `data`, as its document's content."""

    type: str
    data: Mapping[str, object]
    refs: Refs


def _note(type: str, change: c.Change, *fields: str, **refs: Ref | list[Ref] | None) -> Note:
    return Note(type, change.model_dump(mode="json", include=set(fields)), refs)


def notes(change: c.Change) -> list[Note]:
    match change:
        case c.Routed():
            return [_note("mission.routed", change, "route", "custom", reason=change.reason, slots=change.slots)]
        case c.GoalRestated():
            return [_note("goal.restated", change, goal=change.text)]
        case c.GoalAmended():
            return [_note("goal.revised", change, "cause", "by", text=change.text)]
        case c.PlanRejected():
            return [_note("plan.rejected", change, faults=change.faults)]
        case c.PlanAdopted():
            type = "plan.created" if change.version == 1 else "plan.revised"
            plan = _note(type, change, "version", "reason", "kept", tasks=[node.spec for node in change.nodes])
            return [_note("plan.fallback", change, "version"), plan] if change.fallback else [plan]
        case c.TaskStarted():
            return [_note("task.started", change, "task", "attempt")]
        case c.TaskExpanded():
            specs = [node.spec for node in change.nodes]
            return [Note("task.expanded", {"task": change.task, "count": len(specs)}, {"tasks": specs})]
        case c.PlanRequested():
            return [_note("plan.requested", change, "task")]
        case c.FilesAdded():
            return [_note("task.files_added", change, "task", "files")]
        case c.WriteGranted():
            return [_note("task.writing", change, "task")]
        case c.Impacted():
            return [_note("task.impacted", change, "task", "source", "reached", text=change.text)]
        case c.TaskSkipped():
            return [_note("task.skipped", change, "task", "attempt", reason=change.reason)]
        case c.Delegated(node=node):
            about = {"task": node.id, "parent": node.callers[-1], "handed_over": node.handed}
            return [Note("task.delegated", about, {"spec": node.spec})]
        case c.TaskWaiting(awaits=(first, *_)):
            about = {"name": first.name, **first.model_dump(mode="json", include={"until"})}
            return [Note("task.waiting", {"task": change.task, "on": change.on, **about}, {})]
        case c.TaskWaiting():
            return [_note("task.waiting", change, "task", "on")]
        case c.TaskResumed():
            return [_note("task.resumed", change, "task")]
        case c.TaskNudged() | c.Guided(live=True):
            return []
        case c.TaskCompleted():
            return [_note("task.completed", change, "task", "attempt", "shortfall", result=change.result)]
        case c.AttemptFailed():
            type = "attempt.rejected" if change.rejected else "attempt.failed"
            return [_note(type, change, "task", "attempt", reason=change.reason)]
        case c.TaskStopped():
            return [_note(f"task.{change.status}", change, "task")]
        case c.Asked(ask=ask):
            data: JsonObject = change.model_dump(mode="json", include={"expires_at", "default"})
            data |= {"interaction": ask.id, "kind": ask.kind, "task": ask.task, "headline": ask.headline}
            data["options"] = [*KINDS[ask.kind].words]
            return [Note("interaction.opened", data, {"question": ask.question})]
        case c.Answered():
            return [_note("interaction.answered", change, "interaction", "kind", "by", "expired", answer=change.answer)]
        case c.Withdrawn():
            return [_note("interaction.withdrawn", change, "interaction")]
        case c.Paused():
            return [_note("mission.paused", change, "by")]
        case c.Resumed():
            return [_note("mission.resumed", change, "by")]
        case c.Guided():
            return [_note("guidance.added", change, "task", "by", text=change.text)]
        case c.FollowUp():
            return [_note("follow_up.queued", change, "message", text=change.text)]
        case c.Handled():
            classified = change.sent_as == "message" and change.kind != "message"
            types = ["classified"] if classified else []
            if change.fate != "applied":
                types.append(change.fate)
            return [_note(f"message.{type}", change, "message", "kind", "note", text=change.text) for type in types]
        case c.Undoing():
            return [_note("mission.undoing", change, "by")]
        case c.UndoEnded():
            return [_note("mission.undo_ended", change)]
        case c.Recovered():
            return [_note("mission.recovered", change, "lost")]
        case c.Ended(status="completed"):
            listed = [Shortfall.of(*each).model_dump() for each in change.shortfalls]
            return [Note("mission.completed", {"shortfalls": listed}, {"answer": change.answer})]
        case c.Ended(status="failed"):
            return [_note("mission.failed", change, "error", cause=change.cause)]
        case c.Ended():
            return [_note("mission.cancelled", change, "by")]
