"""The shapes of the models that are stored or enter a history, and which changes to them are safe."""

from typing import Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from perdure.adapters.stack import record
from perdure.domain.agents import specs
from perdure.domain.interactions import answers
from perdure.domain.llm import call_record, compaction, earlier_turns, materials, messages, replies
from perdure.domain.memory import ideas, records
from perdure.domain.missions import artifacts, budget, request, state, steering, verdicts
from perdure.domain.payloads import attempt, signals, waits
from perdure.domain.payloads import mission as mission_steps
from perdure.domain.platform import webhooks
from perdure.domain.releases import channels, release
from perdure.domain.repositories import review
from perdure.domain.restores import watermarks
from perdure.domain.tools import file_history
from perdure.domain.trials import comparing, order, recording
from perdure.domain.trials import view as trials
from perdure.domain.waits import notifications, timers
from perdure.domain.workflow_calls import payloads as workflow_calls
from perdure.workflows import mission

_PAYLOADS = [each for module in (mission_steps, attempt, signals, waits) for each in vars(module).values()]
_STORED = [
    *(each for each in _PAYLOADS if isinstance(each, type) and ".payloads." in each.__module__),
    *(mission.Carried, state.MissionState, steering.Signal, steering.Sender, webhooks.Round, webhooks.Tried),
    *(release.Release, specs.AgentVersion, specs.Selection, request.Request, verdicts.Ruling, review.Raised),
    *(answers.Question, answers.Answer, call_record.PromptRecord, replies.Reply, compaction.Compaction, budget.Spend),
    answers.Approval,
    notifications.NotifySignal,
    *(records.Proposal, ideas.Source, webhooks.Try, record.ServerRecord, messages.Image, artifacts.Artifact),
    watermarks.Watermark,
    file_history.FileHistory,
    timers.WaitRecord,
    recording.Recording,
    channels.Shadow,
    *(order.TrialSpec, comparing.CaseSummary, comparing.ScoredCase, trials.Estimate, trials.TrialBudget),
    *(workflow_calls.ForWorkflow, workflow_calls.WatcherLook, workflow_calls.Sighting),
    *(earlier_turns.EarlierTurns, materials.Materials),
]

# Models that have another name than in a recording.
_RENAMED = {
    "steps.Turn": "TurnKey",
    "record.Record": "ServerRecord",
    "record.Served": "ModelServerRecord",
    "calls.Sent": "PromptRecord",
    "steps.Message": "SteeringMessage",
    "steps.Delivery": "SignalInput",
    "steps.Mail": "RawSignal",
    "steps.Detour": "NeedsRegularActivity",
    "steps.Gone": "AttemptClosed",
    "steps.Wanted": "RequestedCall",
    "steps.Call": "CallKey",
    "steps.Answer": "FinalAnswer",
    "steps.Rejected": "PlanFaults",
    "steps.Draft": "DraftPlan",
    "steps.Think": "StageInput",
}


def _within(annotation):
    yield annotation
    for part in get_args(annotation):
        yield from _within(part)


def shapes(models=_STORED):
    """For each of these models and those inside them: each field's default, and the fixed values that it takes."""
    found, due = {}, list(models)
    while due:
        model = due.pop()
        if (name := model.__name__) in found:
            continue
        model.model_rebuild()
        found[name] = {}
        for key, field in model.model_fields.items():
            parts = list(_within(field.annotation))
            due += [part for part in parts if type(part) is type(BaseModel)]
            shape = found[name][key] = {}
            if values := [value for part in parts if get_origin(part) is Literal for value in get_args(part)]:
                shape["values"] = values
            if not field.is_required():
                default = field.get_default(call_default_factory=True)
                # A model's own defaults are listed under its name.
                is_model = isinstance(default, BaseModel)
                shape["default"] = (
                    default.model_dump(exclude_defaults=True) if is_model else to_jsonable_python(default)
                )
    return found


def breaks(before, now):
    """The changes after which old data would be refused, or would mean something else."""
    for recorded, fields in before.items():
        name = _RENAMED.get(recorded, recorded.rpartition(".")[2])
        if name not in now:
            yield f"{name} is gone"
            continue
        for key, was in fields.items():
            if (shape := now[name].get(key)) is None:
                yield f"{name}.{key} is gone"
            elif "default" in was and shape.get("default", ...) != was["default"]:
                yield f"{name}.{key} has another default"
            elif "values" in shape and not set(was.get("values", [...])) <= set(shape["values"]):
                yield f"{name}.{key} takes fewer values"
        for key in now[name].keys() - fields.keys():
            if "default" not in now[name][key]:
                yield f"{name}.{key} is new, and has no default"
