"""Making the recording of an ended Mission."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ...adapters.postgres import documents, missions, reading, secrets
from ...adapters.postgres.database import Database, MissionRow
from ...adapters.postgres.earlier import files as earlier_files
from ...adapters.postgres.effects import EffectRow
from ...adapters.postgres.ledger import matching
from ...adapters.postgres.trials import originals, replays
from ...adapters.postgres.trials.originals import MadeCall
from ...domain.base import JsonObject
from ...domain.effects import wording
from ...domain.effects.rule import IN_DOUBT
from ...domain.errors import Refused
from ...domain.llm import prompts
from ...domain.llm.earlier_turns import EarlierTurns
from ...domain.llm.materials import Materials
from ...domain.llm.messages import Message
from ...domain.llm.replies import arguments_or_empty
from ...domain.missions.request import Attachment, Request
from ...domain.missions.verdicts import Ruling
from ...domain.missions.view import Event
from ...domain.secrets import in_strings
from ...domain.trials.event_log import EVENTS_READ, EventLog, LoggedCall
from ...domain.trials.recording import RecordedCall, Recording

T = TypeVar("T")

_NO_OUTCOME = "the call's outcome is not known"


async def logged(db: Database, row: MissionRow, types: Collection[str]) -> list[Event]:
    found: list[Event] = []
    while page := await reading.events(db, row, found[-1].sequence if found else 0, types=types):
        found += page
    return found


def _why_not(row: MissionRow, request: Request) -> str | None:
    if not row.ended_at:
        return "it has not ended: wait for it, or cancel it"
    if row.request_lost:
        return "a restore of Postgres lost its request: choose another"
    if row.trial:
        return None
    if not row.asked:
        return "it never began: choose another"
    if request.job:
        return "it worked on ideas, and had no request: choose another"
    if (origin := request.origin) and origin.relation != "follow_up":
        return f"it is a {origin.relation}, which did only a part of the work: try {origin.mission!r}"
    return None


async def record(db: Database, row: MissionRow) -> Recording:
    """Of an original or of a trial Mission, so that the two can be compared. Raises Refused if there can be none."""
    request = await missions.request_of(db, row)
    if why := _why_not(row, request):
        raise Refused(f"Mission {row.id!r} cannot be tried, because {why}")
    recorder = _Recorder(db, row, (await secrets.load(db, row)).hide)
    view = await reading.mission(db, row, await reading.state_of(db, row), None)
    async with db.session(row) as session:
        usage = await originals.usage(session)
        own = {"calls": await replays.calls(session)} if row.trial else None
    return Recording.model_validate(
        {
            **view.model_dump(include={"release", "status", "answer", "error", "workspace"}),
            **await recorder.given(request),
            **(own or await recorder.told()),
            "mission": row.id,
            "time": row.created_at,
            "usage": usage,
            "seconds": row.worked_seconds,
            "stop": row.trial_stop,
        }
    )


@dataclass(frozen=True)
class _Recorder:
    """Each method gives some of a `Recording`'s fields."""

    db: Database
    row: MissionRow
    hide_text: Callable[[str], str]

    def hide(self, value: T) -> T:
        """A value may have been marked as a secret only after the text that holds it was stored."""
        return in_strings(value, self.hide_text)

    async def given(self, request: Request) -> dict[str, Any]:
        row = self.row
        found = await documents.get_all(self.db, row, [row.history, row.earlier_turns, row.materials])
        turns = EarlierTurns.model_validate(found[row.earlier_turns]) if row.earlier_turns else None
        known = Materials.model_validate(found.get(row.materials or "", {}))
        fields = request.model_dump(mode="json", exclude_defaults=True, exclude={"trial", "traceparent"})
        fields |= self.hide({name: fields[name] for name in ("request", "plan", "target") if name in fields})
        texts = self.hide(known.model_dump(mode="json", include={"previews", "agents_file"}))
        return {
            "request": fields | {"timezone": row.timezone},
            "history": self.hide(found.get(row.history or "", [])),
            "earlier_turns": turns and turns.with_texts(self.hide_text),
            "materials": dict(known) | texts,
        }

    async def told(self) -> dict[str, Any]:
        row, release = self.row, await missions.release_of(self.db, self.row)
        assert release
        async with self.db.session(row) as session:
            made = {call.place: call for call in await originals.calls(session)}
            remembered = await originals.remembered(session)
            effects = await matching.of_conversation(session, [*release.built_in_tools])
            left = await earlier_files.saved(session, earlier_files.MOST_ARTIFACTS)
        overtaken = {
            place
            for place, call in made.items()
            if call.result_kind == "overtaken" or not (call.has_run or call.message)
        }
        log = EventLog(await logged(self.db, row, EVENTS_READ), overtaken)
        about_repeats = {call.approval for call in made.values() if call.may_repeat}
        edits = {id: answer.answer.arguments for id, answer in log.answers}
        memory = {task: value for task, _, key, value in reversed(remembered) if key == "memory"}
        return {
            "calls": [
                self._call(call, seen, edits.get(call.approval or ""))
                for place, seen in log.calls.items()
                if (call := made[place]).has_run and (call.message or call.effect) and place not in overtaken
            ],
            "answers": [answer.model_copy(update={"about_repeat": id in about_repeats}) for id, answer in log.answers],
            "events": log.events,
            "messages": log.messages,
            "checks": log.checks,
            "memory": {task: self.hide(memory.get(task, [])) for task in log.tasks},
            "remembered": {
                f"{task}/{n}/{key}": self.hide(value) for task, n, key, value in remembered if key != "memory"
            },
            "earlier_effects": self._earlier(effects),
            "earlier_artifacts": [Attachment(**dict(each)) for each in left],
        }

    def _earlier(self, effects: Sequence[EffectRow]) -> list[RecordedCall]:
        return [
            RecordedCall(
                tool=each.tool,
                effect=each.effect,
                arguments=self.hide(each.arguments),
                result=self.hide(each.result or ""),
                failed=each.status != "happened",
                unsure=each.status != "happened",
                time=each.time,
            )
            for each in effects
            if each.time < self.row.created_at
        ]

    def _call(self, call: MadeCall, seen: LoggedCall, edit: JsonObject | None) -> RecordedCall:
        ruled = Ruling.model_validate(call.ruling).valid if call.ruling else None
        known = (call.arguments, edit, ruled, arguments_or_empty(call.given))
        arguments = next(each for each in known if each is not None)
        if call.message:
            message = Message.load(call.message)
            failed, images = call.status == "failed", message.images
            text = "" if call.result_kind == "empty" else message.text
            # A trial's call may be edited in another way, or not at all, and gets a note of its own.
            text = (text.removeprefix(prompts.ERROR) if failed else text).replace(wording.edited(arguments), "")
        else:
            failed, images = call.effect_status not in ("happened", "undoing", "undone"), ()
            text = call.result or (_NO_OUTCOME if failed else "")
        task, _, turn, ordinal = call.place
        return RecordedCall(
            task=task,
            turn=turn,
            ordinal=ordinal,
            tool=call.tool,
            effect=call.effect or "read",
            arguments=self.hide(arguments),
            result=self.hide(text),
            failed=failed,
            unsure=failed and (call.effect_status in IN_DOUBT or bool(call.unvouched)),
            repeats=seen.repeats,
            took_time=seen.took_time,
            files=tuple([file for file in seen.saved if file.name in text] or seen.saved),
            images=tuple(images),
            time=seen.ended_at,
        )
