"""One tool call, and the steps that every kind of tool shares."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...adapters.postgres import attempts, documents, effects, interactions
from ...adapters.postgres.attempts import AttemptRow, CallRow, ResultKind
from ...adapters.postgres.database import Session, Transaction
from ...adapters.postgres.memory import experience
from ...adapters.telemetry import Telemetry, ToolSpan
from ...authoring.tools import AnyTool
from ...domain.agents.loop_guard import mark
from ...domain.agents.specs import ToolSpec
from ...domain.base import JsonObject, Ref, digest, faults_of, fingerprint, to_json
from ...domain.effects import wording
from ...domain.effects.rule import IN_DOUBT, IN_FORCE
from ...domain.effects.wording import MOST_SHOWN
from ...domain.errors import InvalidInput, ToolError
from ...domain.interactions.answers import Ask, Question, interaction_id
from ...domain.interactions.kinds import InteractionKind
from ...domain.llm import prompts
from ...domain.llm.compaction import Line
from ...domain.llm.messages import Image, Message
from ...domain.llm.replies import parse_arguments
from ...domain.llm.tool_definitions import call_id
from ...domain.memory.experience import Risk
from ...domain.missions.artifacts import Artifact
from ...domain.missions.request import AttemptKey
from ...domain.missions.verdicts import Decision
from ...domain.payloads.attempt import CallKey, Done
from ...domain.payloads.waits import Held
from ...domain.schemas import defaults_of
from ...domain.text import clip, headline
from ...toolkit.documents.parts import Picture
from ...toolkit.results import check_no_line_for_base64
from ..repositories.leases import Leased
from ..runtime.assignment import Assignment
from ..runtime.checks import require_running, still_open
from ..runtime.endings import EndStep, RunAgain
from ..runtime.environment import AppEnvironment
from ..runtime.hooks import HookRunner
from ..runtime.mission import MissionContext
from ..runtime.retry import retried_in_outage
from ..runtime.user_code import describe
from ..workers.attribution import named
from ..workflow_calls.arguments import check_no_secret
from . import media
from .files import TaskFiles

MAX_CALLS_IN_A_TURN = 128


class Overtaken(ToolError):
    """New guidance came before the call started, so it does not run."""


@dataclass(frozen=True)
class Arguments:
    """The tool gets `values`, with the secrets revealed. `json` has their markers, and is stored and shown."""

    values: dict[str, Any]
    json: JsonObject
    identity: str
    """The same for equal values, whichever of them have been marked by now."""


async def validate(
    mission: MissionContext, tool: AnyTool, given: str | JsonObject, pinned: ToolSpec | None = None
) -> Arguments:
    defaults = defaults_of(tool.spec.parameters)
    # An argument that is left out means what the model was told, whatever a deploy has made the default since.
    told = {name: v for name, v in defaults_of(pinned.parameters).items() if v != defaults.get(name)} if pinned else {}
    if not mission.vault.secrets.knows(to_json(given)):
        await mission.vault.inherit()
    try:
        revealed = mission.vault.reveal(told | (parse_arguments(given) if isinstance(given, str) else given))
        values, marked = tool.validate(revealed, mission.vault.secrets.mark)
        identity = identity_of_values(mission, tool, values)
    except ValidationError as error:
        raise ToolError(f"the arguments are not valid: {'; '.join(faults_of(error))}") from None
    except InvalidInput as error:
        raise ToolError(str(error)) from None
    except Exception as error:
        raise ToolError(f"the arguments could not be checked: {describe(error)}") from None
    return Arguments(values, await mission.vault.hide(marked), identity)


def identity_of_values(mission: MissionContext, tool: AnyTool, values: Mapping[str, Any]) -> str:
    defaults, identifying = defaults_of(tool.spec.parameters), tool.identifying(values, mission.vault.secrets.mark)
    # Without the defaults, so that a call is still the same one after its tool has gained an optional argument.
    telling = {name: value for name, value in identifying.items() if name not in defaults or value != defaults[name]}
    return fingerprint(mission.vault.reveal(telling))


async def recorded(
    mission: MissionContext, tool: AnyTool, arguments: JsonObject, pinned: ToolSpec | None = None
) -> Arguments:
    """Arguments that were valid when the call was made. If they no longer are, they stay plain JSON."""
    try:
        return await validate(mission, tool, arguments, pinned)
    except ToolError:
        values = mission.vault.reveal(dict(arguments))
        return Arguments(values, arguments, fingerprint(values))


def tool_hooks(
    mission: MissionContext, env: AppEnvironment, at: CallKey, row: CallRow, agent: str | None
) -> HookRunner:
    def facts() -> dict[str, object]:
        [spec] = mission.pinned.release.named([row.tool]).values()
        arguments = row.ruling and (row.ruling.valid if row.ruling.edited is None else row.ruling.edited)
        return {"agent": agent, "tool": row.tool, "effect": spec.effect, "arguments": arguments}

    return HookRunner(mission, env, "tool", at.turn.attempt, at.model_dump_json(), facts)


@dataclass(frozen=True)
class PendingCall:
    mission: MissionContext
    env: AppEnvironment
    telemetry: Telemetry
    at: CallKey
    row: CallRow
    work: Assignment
    lease: Leased | None = None
    doubt: str = ""
    """Why a person must approve an executor's call: it may repeat what an earlier start did."""
    read_only_folder: Path | None = None

    @property
    def spec(self) -> ToolSpec:
        return self.work.toolset.tools[self.row.tool]

    @property
    def policy(self) -> Callable[..., object] | None:
        return self.env.policy(self.mission)

    @property
    def hooks(self) -> HookRunner:
        return replace(tool_hooks(self.mission, self.env, self.at, self.row, self.work.agent_name), work=self.work)

    @property
    def why_ask(self) -> str | None:
        """None if it needs no approval, and otherwise the policy's reason, if that has one."""
        ruling, spec, orphans = self.row.ruling or Decision(), self.spec, self.work.orphans
        release = self.mission.pinned.release
        if ruling.action == "ask":
            return prompts.joined(ruling.reason, self.doubt)
        if self.doubt:
            return self.doubt
        could_be_renamed = spec.effect != "read" and spec.name not in release.built_in_tools
        if done := [name for name in orphans if name == spec.name or (could_be_renamed and not release.named([name]))]:
            return (
                f"An earlier release already ran {', '.join(done)} for this work, and the ledger cannot tell "
                "whether this is the same call. Deny it if it is."
            )
        is_contained = self.mission.is_leased and self.env.sandbox(self.mission).contains_changes
        pinned_and_installed = spec, self.env.tool(self.mission, spec)
        is_asked = any(each.approval and not (each.trusts_sandbox and is_contained) for each in pinned_and_installed)
        return "" if is_asked else None

    async def validate(self, tool: AnyTool, arguments: str | JsonObject) -> Arguments:
        valid = await validate(self.mission, tool, arguments, self.spec)
        check_no_line_for_base64(valid.json)
        if self.spec.is_workflow:
            check_no_secret(tool, valid.values, self.mission.vault.secrets)
        return valid

    def output_of(self, value: object) -> media.ToolOutput:
        return media.result_of(
            value,
            self.spec.name,
            self.mission.vault.secrets.hide,
            for_model=not self.work.has_executor,
            may_fail=self.spec.effect == "read",
        )

    @property
    def attempt(self) -> AttemptKey:
        return self.at.turn.attempt

    @property
    def position(self) -> tuple[str, str, int, int, int]:
        # The Mission's uid, because its id could be used again in another database.
        return (self.mission.row.uid, self.attempt.task, self.attempt.number, self.at.turn.number, self.at.ordinal)

    @property
    def idempotency_key(self) -> str:
        return digest(to_json(self.position))[:32]

    @property
    def files(self) -> TaskFiles:
        work, turn = self.work, self.at.turn.number
        return TaskFiles(self.mission, self.env, self.attempt, work.room, work, turn, self.read_only_folder)

    @property
    def about(self) -> JsonObject:
        return attempts.about(self.at, self.row.tool)

    @contextmanager
    def span(self, arguments: Arguments) -> Generator[ToolSpan]:
        id = call_id(self.at.turn.number, self.at.ordinal)
        traced = self.telemetry.tool_call(
            self.mission.row, self.attempt, tool=self.row.tool, call_id=id, arguments=arguments.json
        )
        with traced as span, named(f"the tool {self.row.tool}"):
            yield span

    async def check_current(self, session: Session, attempt: AttemptRow | None = None) -> None:
        """Raise unless the call may start now. `attempt` is its row, if that came with the session."""
        require_running(session, attempt := attempt or await attempts.get(session, self.attempt))
        if await attempts.unseen_guidance(session, attempt):
            raise Overtaken(prompts.NOT_RUN)

    async def wait_for_write_access(self) -> None:
        """A Task that has not said what it writes might write anything, so it needs a shared workspace to itself."""
        mission = self.mission
        if self.spec.writes_files and mission.row.workspace and not (mission.leases or self.work.task.is_bounded):
            async with mission.db.reading(self.attempt.mission) as session:
                if not (await attempts.get(session, self.attempt)).writing:
                    await self.check_current(session)
                    raise EndStep(Held(wants="write"))

    async def hold(self, kind: InteractionKind, id: str, question: Question, summary: str) -> EndStep:
        """What to raise so that the Task waits for a person. The call runs again once they have answered."""
        asked, summary = (
            await self.mission.vault.hide(question.model_dump(mode="json")),
            await self.mission.vault.hide(summary),
        )
        ref = await documents.put(self.mission.db, self.mission.row, asked)
        ask = Ask(id=id, kind=kind, headline=headline(summary, 120), question=ref, task=self.attempt.task)
        return EndStep(Held(asks=(ask,)))

    @property
    def approval_id(self) -> str:
        """An approval covers the earlier effects that it names, so a call that meets others is asked about again."""
        row = self.row
        return interaction_id("approval", *self.position, row.tool, to_json(row.given), *row.earlier_shown)

    async def risk(self, arguments: JsonObject) -> Risk:
        row = self.mission.row
        return await experience.risk(self.mission.db, row.org, row.app or "", self.row.tool, arguments)

    async def ask_approval(self, arguments: Arguments, why: str = "") -> EndStep:
        name, why = self.row.tool, prompts.joined(self.why_ask or "", why, str(await self.risk(arguments.json)))
        prompt = prompts.joined(f"Run {name} with {clip(to_json(arguments.json), 2000)}?", why)
        earlier = tuple(self.row.earlier_shown[-MOST_SHOWN:])
        question = Question(prompt=prompt, tool=name, arguments=arguments.json, why=why, earlier=earlier)
        return await self.hold("approval", self.approval_id, question, f"Task {self.attempt.task} wants to run {name}.")

    async def record_missing_credentials(self, tx: Transaction, said: str) -> None:
        count = self.row.auth[0] + 1 if self.row.auth else 1
        await attempts.update_call(tx, self.at, auth=(count, clip(said, 2000)), starts=0)

    async def check_credentials(self) -> None:
        """Hold a call that lacked credentials, until a person says that it has them now."""
        if not self.row.auth:
            return
        (count, said), name = self.row.auth, self.row.tool
        id = interaction_id("auth", *self.position, count)
        if not (found := await interactions.committed_answer(self.mission.db, self.mission.row, id)):
            prompt = f"{name} lacks credentials, and did nothing: {said}\nAnswer 'retry' once it has them."
            raise await self.hold("auth", id, Question(prompt=prompt, tool=name), f"{name} lacks credentials.")
        answer, answered = found
        if answered.action == "refuse":
            raise ToolError(f"the call was not run, because it lacks credentials: {said} {answer.text}".strip())

    async def finish(
        self,
        result: str,
        *,
        failed: bool = False,
        excerpted: bool = False,
        handed: Ref | None = None,
        ran: bool = False,
        overtaken: bool = False,
        took_time: bool = False,
        files: Sequence[Artifact] = (),
        pictures: Mapping[str, Picture] | None = None,
        original: str | None = None,
        outcome_of: int | None = None,
    ) -> Done:
        """Give the model the result. Raises CallFailed if a hook will not have that.

        `ran` records the outcome of a call that the ledger does not hold. The model is shown `pictures`, and those
        among `files`. Hooks get the `original`, if the result was changed for the model. A call that `took_time`, at a
        sleep or a wait for an event, is no repeat of an earlier one. If the result is the `outcome_of` an effect, and
        a restore has since taken that outcome from the ledger, the step runs again.
        """
        text = await (self.mission.vault.hide(result) if excerpted else self.files.excerpt(result))
        if self.row.hooks:
            await self._leave_hooks(await self.mission.vault.hide(original or result), failed)
        images: Sequence[Image] = ()
        # An executor gets the bare result, and sends a file to its model itself.
        if (files or pictures) and not self.work.has_executor:
            returned, remarks = await media.pictures_in(self.mission, files)
            images = await media.images_of(self.mission, {**returned, **(pictures or {})})
            text = "\n".join([text, *await self.mission.vault.hide(remarks)])
        await self._commit_result(
            text,
            images,
            handed,
            failed=failed,
            ran=ran,
            overtaken=overtaken,
            took_time=took_time,
            outcome_of=outcome_of,
        )
        return Done()

    async def _leave_hooks(self, text: str, failed: bool) -> None:
        try:
            await self.hooks.leave(*((None, text) if failed else (text, None)))
        finally:
            async with self.mission.db.locked(self.attempt.mission) as tx:
                await attempts.update_call(tx, self.at, hooks="closed")

    async def _may_have_acted(self, tx: Transaction) -> bool:
        """Another try may have begun a `once` call meanwhile. Told that it failed, the model would repeat it."""
        if not (id := (await attempts.get_call(tx, self.at)).effect):
            return False
        effect = await effects.find(tx, id)
        return effect is not None and effect.effect == "once" and effect.status in IN_FORCE

    @retried_in_outage
    async def _commit_result(
        self,
        text: str,
        images: Sequence[Image],
        handed: Ref | None,
        *,
        failed: bool,
        ran: bool,
        overtaken: bool,
        took_time: bool,
        outcome_of: int | None,
    ) -> None:
        async with attempts.locked(self.mission.db, self.attempt) as (tx, attempt):
            still_open(attempt)
            if outcome_of and (effect := await effects.find(tx, outcome_of)) and effect.status in IN_DOUBT:
                raise EndStep(RunAgain())
            if failed and await self._may_have_acted(tx):
                raise EndStep(Held(seconds=0.1))
            await self.add_result(
                tx, text, images, handed, failed=failed, ran=ran, overtaken=overtaken, took_time=took_time
            )

    async def add_result(
        self,
        tx: Transaction,
        text: str,
        images: Sequence[Image] = (),
        handed: Ref | None = None,
        *,
        failed: bool = False,
        ran: bool = False,
        overtaken: bool = False,
        took_time: bool = False,
    ) -> None:
        """Answer the call in the transcript of its open attempt. `text` is as the agent gets it."""
        turn, ordinal = self.at.turn.number, self.at.ordinal
        kind: ResultKind = "overtaken" if overtaken else "text" if text or failed else "empty"
        error = clip(text, 1000) if failed else None
        text = prompts.ERROR + text if failed else text
        message = Message.result(call_id(turn, ordinal), text or prompts.NO_OUTPUT, images)
        # Two screenshots may differ in nothing but their pixels.
        seen = text + "".join(image.sha256 for image in images) + (f"\n{turn}" if took_time else "")
        line = Line(turn, ordinal, message, mark(self.row.tool, self.row.arguments, seen, failed=failed), handed)
        if await attempts.finish_call(tx, self.at, line, error, ran=ran, kind=kind):
            attempts.emit_result(tx, self.at, self.row.tool, text, failed=failed)

    async def with_edit_noted(self, tool: AnyTool, result: str, used: JsonObject) -> str:
        """An executor gets the bare result, which it may well parse."""
        asked = await recorded(self.mission, tool, parse_arguments(self.row.arguments), self.spec)
        defaults = defaults_of(tool.spec.parameters)
        if self.work.has_executor or defaults | asked.json == defaults | used:
            return result
        return result + wording.edited(used)
