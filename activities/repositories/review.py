"""The review gate: commands that must pass, then reviewers side by side, then a round of fixes or a person."""

import threading
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import cast

from pydantic import JsonValue

from ...adapters.aio import finish_all
from ...adapters.git import locked
from ...adapters.postgres import attempts, documents, effects, interactions
from ...authoring.stages import StageContext
from ...domain.base import JsonObject, digest, fingerprint
from ...domain.errors import InvalidInput, NoSandbox, ToolError
from ...domain.interactions.answers import Ask, Question, interaction_id
from ...domain.llm import prompts
from ...domain.llm.compaction import Line
from ...domain.llm.fitting import Part, Sectioned
from ...domain.llm.messages import Message
from ...domain.payloads.attempt import Done, TurnKey
from ...domain.payloads.waits import Held
from ...domain.repositories.diffs import of_call, pieces
from ...domain.repositories.globs import covers
from ...domain.repositories.review import LENSES, Command, Finding, Findings, Lens, Raised, Review, merge
from ...domain.repositories.write_sets import may_write
from ...domain.text import abridge, clip, headline
from ...domain.trials.replaying import checks_for
from ..agents.outcomes import stop_if_frozen
from ..runtime.assignment import Assignment
from ..runtime.checks import check_may_run, still_open
from ..runtime.endings import CallFailed, EndStep
from ..runtime.environment import AppEnvironment
from ..runtime.mission import MissionContext
from ..runtime.retry import retried_in_outage
from ..tools.files import TaskFiles
from ..trials.checks import recorded_outcome
from .leases import Leased

_MOST_FINDINGS = 40
_MOST_PIECES = 20
_LONGEST_OUTPUT = 3000

_REVIEWER = """You review the work of another agent, through one lens and no other. {lens}
Reply with one JSON object: {{"findings": [{{"severity": "serious" or "minor", "place": "file or part", "text": \
"what is wrong, and what to do"}}]}}. Serious means that the work must not stand. If it is sound, give no findings."""


class ReviewFailed(Exception):
    """The attempt's result does not stand, and it has no round left in which to mend that."""


@dataclass(frozen=True)
class ReviewGate:
    """One result on its way through the gate. Each step is stored, so a crash or a wait repeats none."""

    mission: MissionContext
    env: AppEnvironment
    work: Assignment
    turn: TurnKey
    held: Leased | None

    @property
    def review(self) -> Review:
        return self.mission.review_of(self.work) or Review(lenses=())

    async def recall(self, name: str) -> JsonValue:
        async with self.mission.db.session(self.mission.row) as session:
            return await attempts.recall(session, self.turn.attempt, f"gate/{self.turn.number}/{name}")

    async def stored_step(
        self, name: str, step: Callable[[], Awaitable[JsonObject]], event: str | None = None
    ) -> JsonObject:
        """The step's stored result. If there is none, the step runs now."""
        if found := await self.recall(name):
            return cast(JsonObject, found)
        return await self.remember(name, await self.mission.vault.hide(await step()), event)

    @retried_in_outage
    async def remember(self, name: str, value: JsonObject, event: str | None = None) -> JsonObject:
        key, stored_as = self.turn.attempt, f"gate/{self.turn.number}/{name}"
        async with self.mission.db.locked(key.mission) as tx:
            still_open(await attempts.get(tx, key))
            if event and not await attempts.recall(tx, key, stored_as):
                tx.emit(event, {"task": key.task, "attempt": key.number, **value})
            return cast(JsonObject, await attempts.remember(tx, key, stored_as, value))

    async def commit(self) -> None:
        assert self.held
        # Only the first time: after that, what is uncommitted was left by a command that was cut off.
        if not await self.recall("commit"):
            await self.held.commit(self.work)
            await self.remember("commit", {"head": await self.held.tree.head()})
        await self.held.restore()

    async def failing(self, commands: Sequence[Command]) -> str | None:
        """What the first command that fails has to say."""
        head = await self.held.tree.head() if self.held and commands else None
        for command in commands:
            ran = await self.stored_step(_step_of(command, head), lambda c=command: self._run(c), "review.verified")
            if not ran["passed"]:
                return (
                    f"This command failed: {clip(command.run, 500)}\n{prompts.verbatim('output', str(ran['output']))}"
                )
        return None

    async def verified(self) -> str:
        """The `verify` commands that have passed on this result, each with its output."""
        head = await self.held.tree.head() if self.held and self.review.verify else None
        runs = [cast(JsonObject | None, await self.recall(_step_of(command, head))) for command in self.review.verify]
        return "\n".join(
            f"$ {ran['command']}\n{abridge(str(ran['output']), _LONGEST_OUTPUT)}".rstrip()
            for ran in runs
            if ran and ran["passed"]
        )

    async def _run(self, command: Command) -> JsonObject:
        mission, files = self.mission, TaskFiles(self.mission, self.env, self.turn.attempt, work=self.work)
        if mission.recording:
            return await recorded_outcome(mission, mission.recording, self.turn, clip(command.run, 500))
        self.env.check_workspace(mission)
        await files.prepare()
        locks = self.env.home / "leases"
        locks.mkdir(parents=True, exist_ok=True)
        async with locked(locks / f"{digest(command.exclusive)[:16]}.lock") if command.exclusive else nullcontext():
            async with mission.db.reading(mission.key) as session:
                await check_may_run(session, self.turn.attempt)
            try:
                ran = await files.run_command(command.run, command.env, command.timeout, threading.Event())
                code, output = ran.exit_code, ran.report
            except NoSandbox as error:
                # No agent can mend this, so it gets no round and no further attempt.
                raise CallFailed(str(error), fatal=True) from None
            except ToolError as error:
                code, output = None, str(error)
        if self.held:
            await self.held.restore()
        return {"command": clip(command.run, 500), "passed": code == 0, "output": output}

    async def verify(self) -> None:
        if fault := await self.failing(self.review.verify):
            await self._send_back(fault)
            raise ReviewFailed(fault)

    async def check_as_recorded(self) -> None:
        """A trial integrates nothing, so it gets here the outcome of the checks that its original's integration ran."""
        recording, leases = self.mission.recording, self.mission.leases
        if recording and leases:
            task = self.turn.attempt.task
            ran = [each for each in leases.check if checks_for(recording.checks, clip(each.run, 500), task)]
            if fault := await self.failing(ran):
                raise CallFailed(f"the integration check refused the work. {fault}", fatal=False)

    async def is_outdated(self, reviewed_on: str | None) -> bool:
        """Whether the base has since changed something that the Task writes or reads."""
        assert self.held
        tree, task = self.held.tree, self.work.task
        if not (reviewed_on and self.review.lenses):
            return bool(self.review.lenses)
        moved, own = await tree.changed(reviewed_on, await tree.fork_point()), set(await self.held.changed())
        return any(path in own or covers([*task.writes, *task.reads], path) for path in moved)

    async def changes(self) -> str:
        """What the attempt really did: its diff or, without a lease, the calls by which it changed anything."""
        if self.held:
            return await self._diff(await self.held.tree.fork_point(), await self.held.tree.head())
        task = self.turn.attempt.task
        async with self.mission.db.session(self.mission.row) as session:
            # What its earlier attempts changed is still in the workspace.
            made = [effect for effect in await effects.unclaimed(session) if effect.task == task]
            made += await effects.claimed_by(session, task)
        return await self.mission.vault.hide("".join(of_call(effect.tool, effect.arguments) for effect in made))

    async def _diff(self, since: str, until: str) -> str:
        assert self.held
        # Once it is cut into pieces, a secret can no longer be found.
        return await self.mission.vault.hide(await self.held.tree.diff(since, until))

    async def outside_write_set(self) -> list[str]:
        """What its lease changes outside the write set. A change to a frozen contract ends the attempt."""
        changed = await self.held.changed() if self.held else []
        await stop_if_frozen(self.mission, self.work, self.turn.attempt, changed)
        return [path for path in changed if not may_write(self.work.task, path)]

    async def check_write_set(self) -> None:
        if outside := await self.outside_write_set():
            listed, allowed = clip(", ".join(outside), 2000), ", ".join(self.work.task.writes) or "nothing"
            fault = f"It changed {listed}, and may write only {allowed}."
            if self.mission.may_add_files:
                await self._send_back(f"{fault} Undo those changes, or call request_revision with them in `files`.")
            raise ReviewFailed(f"{fault} Nothing of it was integrated.")

    async def inspect(self, context: Callable[[str], Awaitable[StageContext]], result: str) -> None:
        """Returns if the reviewers let the result stand."""
        if not self.review.lenses:
            return
        base, moved = "", ""
        if held := self.held:
            base = held.row.reviewed_on or ""
            if not await self.recall(f"review/{base}") or await self.is_outdated(base):
                before, base = base, await held.tree.fork_point()
                moved = await self._diff(before, base) if await self.recall(f"review/{before}") else ""

        async def read() -> JsonObject:
            changes = await self.changes()
            facts = [
                prompts.quotation("the result", "The agent's result", "result", result),
                prompts.listing("the checks", "Checks that passed", "output", await self.verified(), priority=2),
                prompts.listing("the base's move", "What others have changed meanwhile", "base", moved, priority=1),
            ]
            readers = [self._read(await context(lens), lens, facts, changes) for lens in self.review.lenses]
            found = merge(each for findings in await finish_all(readers) for each in findings)[:_MOST_FINDINGS]
            return {"findings": [each.model_dump(mode="json") for each in found]}

        found = (await self.stored_step(f"review/{base}", read, "review.completed"))["findings"]
        if held:
            await held.update(reviewed_on=base)
        if findings := [Raised.model_validate(each) for each in cast(list[JsonObject], found)]:
            await self._send_back(f"Reviewers found these faults.\n{prompts.data('findings', found)}")
        if serious := [each for each in findings if each.serious]:
            await self._ask(serious, base)

    async def _read(
        self, ctx: StageContext, lens: Lens, facts: Sequence[Part], changes: str
    ) -> list[tuple[str, Finding]]:
        task, system = self.work.task, prompts.joined(_REVIEWER.format(lens=LENSES[lens]), prompts.AS_DATA)
        found: list[Finding] = []
        shown = pieces(changes, ctx.room)
        heading = "What it changed, in part" if len(shown) > 1 else "What it changed"
        for piece in shown[:_MOST_PIECES]:
            prompt = Sectioned(
                *ctx.background.parts,
                prompts.passage(prompts.INSTRUCTION, "Task", task.instruction),
                Part(prompts.CONTRACT, prompts.contract(task)),
                prompts.passage("the guidance", "Guidance from the user", prompts.bullets(ctx.guidance)),
                *facts,
                prompts.listing("the changes", heading, "changes", piece),
            )
            try:
                found += (await ctx.ask_for(Findings, prompt, system=system)).findings
            except InvalidInput as error:
                found.append(Finding(text=f"The {lens} reviewer gave no readable verdict ({error})."))
        if len(shown) > _MOST_PIECES:
            found.append(Finding(text="The change is too large to be reviewed whole: make it smaller."))
        return [(lens, each.model_copy(update={"text": abridge(each.text, 1500)})) for each in found]

    async def _send_back(self, feedback: str) -> None:
        """Raises what makes the agent take another turn, if it has a round left."""
        mission, key, number = self.mission, self.turn.attempt, self.turn.number
        if self.work.has_executor or number >= mission.pinned.limits.max_turns:
            return
        async with mission.db.locked(key.mission) as tx:
            if (rounds := still_open(await attempts.get(tx, key)).rounds) >= self.review.rounds:
                return
            if await attempts.add_line(tx, key, Line(number, 1, Message.of("user", prompts.mend(feedback)))):
                await attempts.update(tx, key, rounds=rounds + 1)
                tx.emit("review.returned", {"task": key.task, "attempt": key.number, "round": rounds + 1})
        raise EndStep(Done())

    async def _ask(self, serious: Sequence[Raised], base: str) -> None:
        mission, key = self.mission, self.turn.attempt
        id = interaction_id("review", mission.row.uid, key.task, key.number, self.turn.number, base)
        listed = prompts.bullets([f"{each.place or ', '.join(each.lenses)}: {each.text}" for each in serious])
        if not (found := await interactions.committed_answer(mission.db, mission.row, id)):
            summary = f"Task {key.task} has serious findings, and no round left."
            prompt = f"{summary}\n{listed}\nLet its result stand all the same?"
            ref = await documents.put(mission.db, mission.row, Question(prompt=prompt).model_dump(mode="json"))
            raise EndStep(
                Held(asks=(Ask(id=id, kind="review", headline=headline(summary, 120), question=ref, task=key.task),))
            )
        answer, answered = found
        if answered.action == "refuse":
            raise ReviewFailed(prompts.joined(f"A person upheld these findings:\n{listed}", answer.text))


def _step_of(command: Command, head: str | None) -> str:
    return fingerprint([head, command.run, *command.env])
