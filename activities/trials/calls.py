"""A tool call in a trial Mission. Its tool runs only where this module says so, and the ledger is never reached."""

import threading
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ...adapters import stalls
from ...adapters.postgres import artifacts, attempts
from ...adapters.postgres.trials import replays
from ...authoring.tools import AnyTool, wanted_by
from ...domain.base import JsonObject, Ref, to_json
from ...domain.effects import wording
from ...domain.errors import AuthRequired, Corrupted, ToolError
from ...domain.interactions.answers import Ask
from ...domain.llm import prompts
from ...domain.llm.fitting import preview_in
from ...domain.payloads.attempt import Done
from ...domain.schemas import defaults_of
from ...domain.text import clip, storable
from ...domain.trials import replaying
from ...domain.trials.marker import Stop, Trial
from ...domain.trials.recording import RecordedCall, Recording
from ...services.stores import Stores
from ...toolkit.documents.parts import Picture
from ..runtime.checks import still_open
from ..runtime.endings import CallFailed, EndStep
from ..runtime.user_code import describe, invoke
from ..tools import policy
from ..tools.call import Arguments, Overtaken, PendingCall, recorded
from ..tools.files import copied_paths
from ..tools.media import ToolOutput
from ..tools.runtime import tool_context
from ..waits.tool_waits import check_may_start
from . import messages
from .checks import has_other_files
from .reach import is_a_wait, is_settled_by, reach_of
from .stopping import stop

_OPENING = 40
"""The characters by which a preview is told from a result that only quotes one."""


@dataclass(frozen=True)
class ToolRun:
    """What a tool or its stand-in gave."""

    output: ToolOutput
    failed: bool = False
    handed: Ref | None = None


RunTool = Callable[[PendingCall, Arguments], Awaitable[ToolRun]]


@dataclass(frozen=True)
class TrialCall:
    call: PendingCall
    tool: AnyTool
    trial: Trial
    recording: Recording
    stores: Stores
    run_tool: RunTool

    async def answer(self) -> Done:
        call, tool = self.call, self.tool
        asked = await policy.asked_arguments(call, tool)
        approved = await policy.approved_arguments(call, tool, asked)
        arguments, ignored = approved or asked, await self._unsteady()
        async with call.mission.db.reading(call.attempt.mission) as session:
            await check_may_start(session, call)
        await self._give_way_to_guidance()
        equal = await self._equal_calls(arguments, ignored)
        if any(self.recording.calls[at].repeats for at in equal) and await self._is_deliberate(arguments, ignored):
            equal = [at for at in equal if not self.recording.calls[at].repeats]
        if not approved:
            await self._ask_if_the_original_was(asked, ignored, equal)
        is_edited = call.row.given != call.row.arguments or arguments.json != asked.json
        done = await self._answer(arguments, ignored, await self._take(equal), is_edited=is_edited)
        if call.work.has_executor:
            await messages.send_to_task(self.stores, call.mission, call.attempt.task)
        return done

    async def _answer(
        self, arguments: Arguments, ignored: Collection[str], found: RecordedCall | None, *, is_edited: bool
    ) -> Done:
        call, reach = self.call, reach_of(self.tool)
        is_own_folder = reach == "folder" and not self.recording.workspace
        if is_own_folder or (reach == "mission" and not (found and is_settled_by(self.tool, found))):
            ran = await self.run_tool(call, arguments)
            # The original's folder also had what its commands and the App's own tools had written.
            if not (found and is_own_folder) or await has_other_files(call.mission):
                made = self._made(arguments, source="ran", took_time=found.took_time if found else is_a_wait(self.tool))
                return await self._give(ran, made, is_new=not found, is_edited=is_edited)
        if found:
            return await self._replay(found, arguments, ignored, is_edited=is_edited)
        if earlier := await self._repeated(arguments, ignored):
            return await self._replay(earlier, arguments, ignored, is_edited=is_edited)
        if reader := self._reader(arguments):
            ran, made = await self._read_live(reader, arguments), self._made(arguments, source="ran")
        elif self.trial.stand_ins and self.tool.stand_in:
            ran, made = await self._stand_in(self.tool.stand_in, arguments), self._made(arguments, source="stand_in")
        else:
            made = self._made(arguments, source="stopped")
            raise await self._stop(arguments, replaying.stop_at_call(made, live_reads=self.trial.live_reads))
        # A tool or a stand-in that was refused a command has not given its real result.
        if why := (await call.mission.db.mission(call.mission.key)).trial_stop:
            raise await self._stop(arguments, Stop.model_validate(why))
        return await self._give(ran, made, is_new=True, is_edited=is_edited)

    @property
    def _key(self) -> str:
        return self.call.idempotency_key

    async def _unsteady(self) -> set[str]:
        """The arguments that get a new value on every call, such as a random id. They cannot tell calls apart."""
        once, twice = [await self.call.validate(self.tool, self.call.row.given) for _ in range(2)]
        return replaying.unsteady(once.json, twice.json)

    def _likeness(self, arguments: JsonObject, ignored: Collection[str]) -> str:
        """With the defaults, so that an optional argument which the tool has gained is no difference."""
        whole = defaults_of(self.call.spec.parameters) | arguments
        return replaying.likeness(self.call.mission.vault.reveal(whole), ignored)

    def _is_equal(self, arguments: Arguments, other: JsonObject, ignored: Collection[str]) -> bool:
        return self._likeness(arguments.json, ignored) == self._likeness(other, ignored)

    async def _equal_calls(self, arguments: Arguments, ignored: Collection[str]) -> list[int]:
        mission, spec = self.call.mission, self.call.spec
        name = to_json([spec.owner, spec.name, *sorted(ignored)])
        if (index := mission.pinned.recorded_calls.get(name)) is None:
            index = dict[str, list[int]]()
            for at, each in enumerate(self.recording.calls):
                if each.tool == spec.name and each.source != "stopped":
                    # Only an effect's arguments were stored as its tool had read them.
                    read = await recorded(mission, self.tool, each.arguments, spec) if each.effect == "read" else None
                    index.setdefault(self._likeness(read.json if read else each.arguments, ignored), []).append(at)
            mission.pinned.recorded_calls[name] = index
        return index.get(self._likeness(arguments.json, ignored), [])

    async def _ask_if_the_original_was(self, asked: Arguments, ignored: Collection[str], equal: Sequence[int]) -> None:
        """Any other call goes on as if it were approved, since a trial is to show what would be put to a person."""
        call = self.call
        matches = [
            at
            for at, each in enumerate(self.recording.answers)
            if (each.kind, each.question.tool) == ("approval", call.row.tool)
            and (call.why_ask is not None or each.about_repeat)
            and self._is_equal(asked, each.question.arguments or {}, ignored)
        ]
        if not matches:
            return
        matches.sort(key=lambda at: self.recording.answers[at].task != call.attempt.task)
        async with call.mission.db.locked(call.attempt.mission) as tx:
            if call.why_ask is None and await replays.free(tx, "call", self._key, equal):
                return
            position = await replays.take(tx, "answer", call.approval_id, matches)
        if position is not None:
            raise await call.ask_approval(asked)

    async def _take(self, equal: Sequence[int]) -> RecordedCall | None:
        """A `read` that is made more often than the original made it gets the last result again."""
        call, calls = self.call, self.recording.calls
        if not equal:
            return None
        task, ordinal = call.attempt.task, None if call.work.has_executor else call.at.ordinal
        async with call.mission.db.locked(call.attempt.mission) as tx:
            position = await replays.take(
                tx,
                "call",
                self._key,
                equal,
                lambda free: replaying.call_to_replay(self.recording, equal, free, task, ordinal),
            )
        if position is not None:
            return calls[position]
        return calls[equal[-1]] if call.spec.effect == "read" else None

    async def _give_way_to_guidance(self) -> None:
        call = self.call
        if not await messages.would_overtake(call.mission, call.attempt.task, call.row.tool, call.at.ordinal):
            return
        if call.why_ask is not None:
            ask = Ask(id=call.approval_id, kind="approval", headline=call.row.tool, task=call.attempt.task)
            async with call.mission.db.locked(call.attempt.mission) as tx:
                await replays.add_withdrawn(tx, ask)
        if call.work.has_executor:
            await messages.send_to_task(self.stores, call.mission, call.attempt.task)
        raise Overtaken(prompts.NOT_RUN)

    async def _earlier_changes(self, arguments: Arguments, ignored: Collection[str]) -> list[replays.TrialCallRow]:
        """The Mission's other calls with these arguments that would have taken effect."""
        call = self.call
        async with call.mission.db.session(call.mission.row) as session:
            rows = await replays.changes(session, call.row.tool)
        others = [row for row in rows if row.at != call.position[1:] and row.call.source != "stopped"]
        return [row for row in others if not row.call.failed and self._is_equal(arguments, row.call.arguments, ignored)]

    async def _is_deliberate(self, arguments: Arguments, ignored: Collection[str]) -> bool:
        """Whether the agent repeats a call whose result it has seen. The ledger would let that run again."""
        if self.call.spec.effect != "once" or self.tool.key:
            return False
        earlier = await self._earlier_changes(arguments, ignored)
        if not earlier or any(row.abandoned for row in earlier):
            return False
        call, (task, attempt, turn, _) = self.call, earlier[-1].at
        return (task, attempt) == (call.attempt.task, call.attempt.number) and turn < call.at.turn.number

    async def _repeated(self, arguments: Arguments, ignored: Collection[str]) -> RecordedCall | None:
        """What the ledger would have given a call that repeats abandoned work, or an effect that has a key."""
        if self.call.spec.effect == "read" or not self.call.spec.replay:
            return None
        for row in await self._earlier_changes(arguments, ignored):
            if row.abandoned or self.tool.key:
                is_told = not (row.abandoned or self.call.work.has_executor) and row.call.time
                note = [wording.already_done(is_told, keyed=True)] if is_told else []
                return row.call.model_copy(update={"repeats": True, "result": "\n\n".join([row.call.result, *note])})
        return None

    def _reader(self, arguments: Arguments) -> PendingCall | None:
        """The call as it may run, if it is a `read` that is harmless or allowed."""
        call, workspace = self.call, self.recording.workspace
        if call.spec.effect != "read" or self.tool.effect != "read" or call.spec.is_workflow:
            return None
        is_for_folder = reach_of(self.tool) == "folder"
        if is_for_folder and arguments.json.get("path") in copied_paths(call.mission):
            return call
        if not self.trial.live_reads:
            return None
        if workspace and workspace == str(call.env.workspace):
            return replace(call, read_only_folder=call.env.workspace)
        return None if is_for_folder else call

    async def _read_live(self, reader: PendingCall, arguments: Arguments) -> ToolRun:
        try:
            return await self.run_tool(reader, arguments)
        except AuthRequired as error:
            why = Stop(reason="read", detail=f"{reader.row.tool} lacks credentials: {clip(storable(str(error)), 500)}")
            raise await self._stop(arguments, why) from None

    async def _stand_in(self, function: Callable[..., object], arguments: Arguments) -> ToolRun:
        call, stopping = self.call, threading.Event()
        await call.files.prepare()
        given = wanted_by(function, arguments.values | {"ctx": tool_context(call.files, self._key, stopping)})
        try:
            async with stalls.timeout(call.spec.timeout):
                return ToolRun(call.output_of(await invoke(function, **given)))
        except ToolError as error:
            return ToolRun(ToolOutput(storable(str(error))), failed=True)
        except Exception as error:
            why = Stop(reason="code", detail=f"the stand_in of {call.row.tool} failed: {clip(describe(error), 500)}")
            raise await self._stop(arguments, why) from None
        finally:
            stopping.set()

    def _made(self, arguments: Arguments, **facts: Any) -> RecordedCall:
        at, spec = self.call.at, self.call.spec
        place = {"task": at.turn.attempt.task, "turn": at.turn.number, "ordinal": at.ordinal}
        return RecordedCall(**place, tool=spec.name, effect=spec.effect, arguments=arguments.json, **facts)

    async def _stop(self, arguments: Arguments, why: Stop) -> EndStep:
        await self._add(self._made(arguments, source="stopped"), is_new=True)
        return EndStep(await stop(self.call.mission, why, self.call.attempt.task))

    async def _add(self, made: RecordedCall, *, is_new: bool, takes_over: int | None = None) -> None:
        call = self.call
        async with attempts.locked(call.mission.db, call.attempt) as (tx, attempt):
            still_open(attempt)
            made = made.model_copy(update={"time": replays.advance_clock(tx, made.time)})
            if not await replays.add_call(tx, call.at, made, is_new=is_new):
                return
            if takes_over:
                await replays.take_over(tx, takes_over, call.attempt.task)
            for file in made.files:
                await artifacts.add(tx, file.model_copy(update={"task": call.attempt.task}))
            tx.emit(
                "trial.called", call.about | made.model_dump(mode="json", include={"effect", "arguments", "source"})
            )

    async def _noted(self, text: str, arguments: JsonObject, *, is_edited: bool) -> str:
        return await self.call.with_edit_noted(self.tool, text, arguments) if is_edited else text

    async def _give(self, ran: ToolRun, made: RecordedCall, *, is_new: bool, is_edited: bool) -> Done:
        call, output = self.call, ran.output
        files = await call.files.save_returned(output.files)
        text = await call.files.excerpt(output.text)
        await self._add(made.model_copy(update={"result": text, "failed": ran.failed}), is_new=is_new)
        return await call.finish(
            await self._noted(text, made.arguments, is_edited=is_edited),
            failed=ran.failed,
            excerpted=True,
            handed=ran.handed,
            took_time=made.took_time,
            files=files,
            pictures=output.pictures,
            original=output.original,
        )

    async def _replay(
        self, found: RecordedCall, arguments: Arguments, ignored: Collection[str], *, is_edited: bool
    ) -> Done:
        call = self.call
        own = self._made(arguments).model_dump(include={"task", "turn", "ordinal", "effect"})
        abandoned = await self._earlier_changes(arguments, ignored) if found.repeats else []
        takes_over = next((row.id for row in abandoned if row.abandoned), None)
        made = found.model_copy(update=own | {"source": found.source or "recording"})
        await self._add(made, is_new=False, takes_over=takes_over)
        text = await self._fitted(found.result)
        return await call.finish(
            await self._noted(text, arguments.json, is_edited=is_edited),
            failed=found.failed,
            excerpted=True,
            took_time=found.took_time,
            pictures=await self._pictures(found),
        )

    async def _fitted(self, result: str) -> str:
        """A preview was cut to the original's room, and this model may have more or less."""
        files, mission = self.call.files, self.call.mission
        if found := preview_in(result):
            name, remarks = found
            if sha256 := await files.hash_of(name):
                with suppress(Corrupted):
                    whole = (await mission.db.blobs.get(mission.row.org, sha256)).decode(errors="replace")
                    if whole.startswith(result[:_OPENING]):
                        return await files.excerpt(whole) + remarks
        return await files.excerpt(result)

    async def _pictures(self, found: RecordedCall) -> dict[str, Picture]:
        mission = self.call.mission
        try:
            return {
                each.name: Picture(
                    await mission.db.blobs.get(mission.row.org, each.sha256), each.media_type, each.width, each.height
                )
                for each in found.images
            }
        except Corrupted as error:
            raise CallFailed(f"a picture of the recording is gone: {error}", fatal=True) from None
