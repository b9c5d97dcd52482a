"""Every model call passes here: the pause, the choice of model, the budget and the hooks."""

import asyncio
from collections.abc import AsyncGenerator, Mapping, Sequence, Set
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

from ...adapters.llm import Model, ModelError, Models, PooledModel
from ...adapters.postgres import attempts, model_calls
from ...adapters.postgres.model_calls import ModelTry, Piece
from ...adapters.redaction import redact
from ...domain.base import JsonObject, digest, to_json
from ...domain.errors import Unavailable
from ...domain.llm import prompts
from ...domain.llm.fitting import DoesNotFit, Room
from ...domain.llm.messages import Image
from ...domain.llm.replies import CutOffText, Reply
from ...domain.missions.request import AttemptKey
from ...domain.text import clip, storable
from ...services.stores import Stores
from ..runtime.checks import check_workflow, require_running, still_open
from ..runtime.endings import CallFailed, EndStep, HookFailed
from ..runtime.environment import AppEnvironment
from ..runtime.hooks import HookRunner
from ..runtime.mission import MissionContext
from ..runtime.retry import retried_in_outage
from ..trials.spending import check_trial_budget
from . import budget
from .early import EarlyRequest
from .failures import Unsuited, error_for, unless_always_empty
from .prompt import Compose, FittedPrompt, of_turns
from .reply import UnrecordedReply
from .request import ProviderRequest
from .streaming import PieceWriter

_OVERFLOWS = 4
# An outage is waited out for as long as it lasts, but only while that is free.
_PAID_TRIES = 5


class ModelGateway:
    """Makes the model calls of one worker.

    `own_missions` are the ids of the Missions that a run hosts this worker for, or None if it serves all on its queues.
    """

    def __init__(self, models: Models, env: AppEnvironment, stores: Stores, own_missions: Set[str] | None) -> None:
        self.models = models
        self._env, self._stores, self._own_missions = env, stores, own_missions
        self._pieces = PieceWriter(stores.db)

    def on_trial(self, mission: MissionContext) -> PooledModel | None:
        """The model that takes the place of every other in a trial Mission, if its trial names one."""
        if not ((trial := mission.pinned.request.trial) and trial.model):
            return None
        if not (served := self.models.named(trial.model)):
            raise CallFailed(f"the App has no model profile {trial.model!r}: add it to its `models`", fatal=True)
        return served

    def call(
        self,
        mission: MissionContext,
        operation: str,
        key: str,
        attempt: AttemptKey | None = None,
        *,
        model: PooledModel | None = None,
        shows_text: bool = False,
        headers: Mapping[str, str] | None = None,
        early: EarlyRequest | None = None,
    ) -> "PendingModelCall":
        """`model` is asked first. By default that is the operation's."""
        return PendingModelCall(
            mission=mission,
            operation=operation,
            key=key,
            attempt=attempt,
            first=self.on_trial(mission) or model,
            shows_text=shows_text,
            headers=headers or {},
            early=early,
            _models=self.models,
            _pieces=self._pieces,
            _env=self._env,
            _stores=self._stores,
            _own_missions=self._own_missions,
        )


@dataclass(frozen=True, kw_only=True)
class PendingModelCall:
    """`key` comes from the call's position in the Mission, so every try of it has the same one."""

    mission: MissionContext
    operation: str
    key: str
    attempt: AttemptKey | None
    first: PooledModel | None
    shows_text: bool
    """Whether its text is for people, and so is streamed. Reasoning always is."""
    headers: Mapping[str, str]
    early: EarlyRequest | None
    """A request that is under way already. It stands for this call's if their prompts are the same."""
    _models: Models
    _pieces: PieceWriter
    _env: AppEnvironment
    _stores: Stores
    _own_missions: Set[str] | None

    @property
    def _is_steering(self) -> bool:
        # "Carry on" has to be understood by a Mission that is paused or has spent its budget.
        return self.operation == "classify"

    async def ask(
        self, turns: Sequence[tuple[str, str]], schema: JsonObject | None, images: Sequence[Image] = ()
    ) -> Reply:
        identity = storable(to_json([turns, schema, *(image.sha256 for image in images)]))
        return await self.cached_reply(identity, of_turns(self.mission, turns, schema, images))

    async def text(
        self, turns: Sequence[tuple[str, str]], schema: JsonObject | None, images: Sequence[Image] = ()
    ) -> str:
        """The reply as a stage or an executor gets it."""
        reply = await self.ask(turns, schema, images)
        if not reply.truncated:
            return reply.text
        if schema:
            return CutOffText(reply.text)
        if not reply.text.strip():
            raise CallFailed(
                f"the model reached its token limit before it wrote anything: {self.cap_remedy}", fatal=True
            )
        return CutOffText(f"{reply.text}\n\n{prompts.CUT_OFF}")

    async def cached_reply(self, identity: str, compose: Compose) -> Reply:
        """The stored reply to this prompt, or else a new one. `identity` is the same whichever model is asked."""
        mission, input_hash = self.mission, digest(identity)
        async with mission.db.session(mission.row) as session:
            if stored := await model_calls.stored_reply(session, self.key, input_hash):
                return stored
        async with self.new_reply(identity, compose) as received:
            return await self._commit(received, input_hash)

    @retried_in_outage
    async def _commit(self, received: UnrecordedReply, input_hash: str) -> Reply:
        """The reply that stands, which is another try's if that was committed first."""
        async with self.mission.db.locked(self.mission.key) as tx:
            if self.attempt:
                still_open(await attempts.get(tx, self.attempt))
            if await received.record(tx):
                return received.reply
            return await model_calls.stored_reply(tx, self.key, input_hash) or received.reply

    @asynccontextmanager
    async def new_reply(self, identity: str, compose: Compose) -> AsyncGenerator[UnrecordedReply]:
        """Call a model. The caller commits the reply inside the block, while its share of the budget is still held."""
        async with AsyncExitStack() as reservations:
            received = await self._try_models(identity, compose, reservations)
            try:
                yield received
            except EndStep:
                await self._commit_unused(received.distrusted("its attempt had closed by the time it arrived"))
                raise

    async def send_early(self, composed: FittedPrompt, room: Room) -> EarlyRequest | None:
        """Send a prompt that may turn out not to be wanted. None if the model is not to be asked on a guess."""
        served = self._preferred
        if not served.has_spare_slot:
            return None
        await served.slots.acquire(self.mission.row.org)
        return EarlyRequest(self.mission, served, room, self._request(served.model, composed))

    def _request(self, model: Model, composed: FittedPrompt) -> ProviderRequest:
        return ProviderRequest(
            self.mission,
            self._stores.telemetry,
            model,
            composed,
            operation=self.operation,
            attempt=self.attempt,
            shows_text=self.shows_text,
            headers=self.headers,
        )

    async def _try_models(self, identity: str, compose: Compose, reservations: AsyncExitStack) -> UnrecordedReply:
        chain, input_hash = self._chain(), digest(identity)
        failures: list[tuple[Model, ModelError | Unsuited]] = []
        if self.attempt:
            await check_workflow(self._stores, self.mission)
        for served in chain:
            if len(chain) > 1 and (refusal := served.refusal):
                failures.append((served.model, refusal))
                continue
            try:
                return await self._try_model(served, input_hash, compose, reservations)
            except Unsuited as failure:
                failures.append((served.model, failure))
            except ModelError as error:
                if error.fault == "filtered":
                    raise CallFailed(str(error), fatal=True) from None
                if error.fault != "request":
                    failures.append((served.model, await served.failed(error)))
                elif served is self._preferred:
                    raise CallFailed(str(error), fatal=False) from None
                else:
                    failures.append((served.model, Unsuited(str(error), fatal=False)))
                if error.spent and await self._paid_tries(input_hash) >= _PAID_TRIES:
                    raise CallFailed(
                        f"{_PAID_TRIES} replies to one prompt broke off. The last time, {error}", fatal=error.timed_out
                    ) from None
        raise await error_for(self.mission, failures, self._own_missions, may_ask=not self._is_steering)

    @property
    def _preferred(self) -> PooledModel:
        return self.first or self._models.of_operation(self.operation)

    def _chain(self) -> list[PooledModel]:
        return self._models.chain(self._preferred)

    @property
    def cap_remedy(self) -> str:
        """What to do about replies that are cut off."""
        setting = self._preferred.model.setting
        return f"raise {setting('max_output_tokens')}, and {setting('context_window')} if the model's window is larger"

    async def _paid_tries(self, input_hash: str) -> int:
        async with self.mission.db.session(self.mission.row) as session:
            return await model_calls.paid_tries(session, self.key, input_hash)

    async def _try_model(
        self, served: PooledModel, input_hash: str, compose: Compose, reservations: AsyncExitStack
    ) -> UnrecordedReply:
        mission, model = self.mission, served.model
        if mission.pinned.limits.max_cost and not self._is_steering and (missing := model.prices.missing):
            prices = " and ".join(map(model.setting, missing))
            raise Unsuited(f"max_cost needs prices, and {model.name} has none listed: set {prices}", fatal=True)
        refused, overflow = None, ""
        for _ in range(_OVERFLOWS):
            room = await served.room(refused)
            try:
                composed = await compose(room)
            except DoesNotFit as error:
                remedy = f"Shorten {error.largest}, or raise {model.setting('context_window')} with the server's window"
                own = error.largest in (prompts.INSTRUCTION, prompts.CONTRACT)
                raise Unsuited(f"the model was not called: {error}. {remedy}", fatal=not own) from None
            if refused and composed.tokens >= refused:
                break
            try:
                return await self._send(served, input_hash, composed, room, reservations)
            except ModelError as error:
                if error.fault != "overflow":
                    raise
                refused, overflow = composed.tokens, str(error)
        raise Unsuited(overflow, fatal=False)

    async def _send(
        self, served: PooledModel, input_hash: str, composed: FittedPrompt, room: Room, reservations: AsyncExitStack
    ) -> UnrecordedReply:
        mission, model, known = self.mission, served.model, served.error
        try_ = ModelTry(
            key=self.key,
            input_hash=input_hash,
            operation=self.operation,
            attempt=self.attempt,
            profile=model.profile_name,
            model=model.name,
            endpoint=model.endpoint,
            price=model.prices.cost,
            sent=await composed.store(mission, room),
        )
        most = model.output_cap(room.window)
        early = self.early if self.early and self.early.is_for(served, composed) else None
        if self.early and not early:
            await self.early.discard()
        async with AsyncExitStack() as held:
            if not early:
                await held.enter_async_context(served.slots.taken(mission.row.org))
            if not self._is_steering:
                await check_trial_budget(mission, self.attempt)
                await held.enter_async_context(
                    budget.reserved(mission, self.attempt, self.key, model.prices, try_.sent.tokens, most)
                )
            # Else each call in the queue would wait out the same time-out, one after another.
            if (error := served.error) and error is not known and not self._chain()[0].is_resting:
                raise error
            if not self._is_steering:
                await self._check_may_run()
            received, vetoed = await self._hooked(model, try_, composed, early)
            served.answered()
            if received.reply.is_empty and not received.reply.distrust and (composed.schema or self.shows_text):
                received = await unless_always_empty(mission, self.attempt, model, received)
            if received.reply.distrust:
                await self._commit_unused(received)
                raise (HookFailed if vetoed else CallFailed)(received.reply.distrust, fatal=not vetoed)
            # The slot and the share of the budget are kept until the caller has committed the reply.
            reservations.push_async_exit(held.pop_all())
        return received

    async def _check_may_run(self) -> None:
        if self.attempt:
            async with attempts.reading(self.mission.db, self.attempt) as (session, attempt):
                require_running(session, attempt)
        else:
            async with self.mission.db.reading(self.mission.key) as session:
                require_running(session, None)

    async def _hooked(
        self, model: Model, try_: ModelTry, composed: FittedPrompt, early: EarlyRequest | None
    ) -> tuple[UnrecordedReply, bool]:
        """A reply, and whether a hook has failed it. It is then paid for, but not kept."""

        def facts() -> dict[str, object]:
            messages = [message.record() for message in composed.messages]
            return {"operation": self.operation, "model": model.name, "messages": messages}

        hooks = HookRunner(self.mission, self._env, "model", self.attempt, f"{self.key} {try_.input_hash}", facts)
        await hooks.enter()
        try:
            received = await self._receive(model, try_, composed, early)
        except (ModelError, asyncio.CancelledError) as error:
            await hooks.abandon(redact(storable(str(error))) or "it was broken off")
            raise
        try:
            await hooks.leave(None if received.reply.distrust else received.reply.text, received.reply.distrust)
        except CallFailed as failure:
            return received.distrusted(str(failure)), True
        return received, False

    async def _receive(
        self, model: Model, try_: ModelTry, composed: FittedPrompt, early: EarlyRequest | None
    ) -> UnrecordedReply:
        mission, request = self.mission, early.request if early else self._request(model, composed)
        try:
            async with request.stream.publishing(try_, self._pieces):
                reply = await (early.take_over() if early else request.send())
        except (ModelError, asyncio.CancelledError) as error:
            request.describe_in(try_)
            why = clip(redact(storable(str(error))), 1000) if isinstance(error, ModelError) else "it was broken off"
            if isinstance(error, ModelError) and (spent := error.spent):
                await self._commit_unused(UnrecordedReply(spent, composed, try_, {}).distrusted(why))
            else:
                spent = None if isinstance(error, ModelError) else request.spent_so_far()
                with suppress(Unavailable):
                    async with mission.db.locked(mission.key) as tx:
                        await model_calls.fail(tx, try_, why, spent)
            raise
        request.describe_in(try_)
        whole: dict[Piece, str] = {"reasoning": reply.thinking}
        if self.shows_text:
            whole["text"] = reply.text
        return UnrecordedReply(reply, composed, try_, whole)

    @retried_in_outage
    async def _commit_unused(self, received: UnrecordedReply) -> None:
        """Record what a reply cost, although nothing acts on it."""
        async with self.mission.db.locked(self.mission.key) as tx:
            await received.record(tx)
