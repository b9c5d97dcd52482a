"""Every model call passes here: the pause, the choice of model, the budget, and what a failure means."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

from temporalio import activity

from ...adapters.llm import Exchange, Model, ModelError, PooledModel
from ...adapters.postgres import attempts, model_calls
from ...adapters.postgres.database import Transaction
from ...adapters.postgres.model_calls import ModelTry, Piece
from ...adapters.redaction import redact
from ...domain.base import JsonObject, digest, to_json
from ...domain.errors import InvalidInput, Unavailable
from ...domain.interactions.answers import Ask, credit_id
from ...domain.llm import prompts
from ...domain.llm.fitting import DoesNotFit, Omission, Room
from ...domain.llm.messages import Image, ToolCall
from ...domain.llm.replies import CutOffText, Reply, parse_arguments
from ...domain.missions.request import AttemptKey
from ...domain.payloads.waits import Held
from ...domain.text import clip, headline, storable
from ..runtime.context import CallFailed, Halt, HookFailed, MissionContext, require_running, still_open
from ..runtime.hooks import HookRunner
from ..runtime.retry import persist
from . import budget
from .prompt import Compose, FittedPrompt, of_turns
from .streaming import Stream

T = TypeVar("T")

# An endpoint that has never once answered and keeps giving 500 is set up wrongly, not down.
_TRIES_OF_UNPROVEN_ENDPOINT = 5
_OVERFLOWS = 4
# An outage is waited out for as long as it lasts, but only while that is free.
_PAID_TRIES = 5
# In a row, where something was asked for. Further attempts and plans would only pay for more of them.
_EMPTY_REPLIES = 4


class _Unsuited(CallFailed):
    """This model cannot take the call, though one that stands in for it might."""


@dataclass(frozen=True)
class UnrecordedReply:
    """A reply, which its caller records in the transaction that acts on it."""

    reply: Reply
    composed: FittedPrompt
    _try: ModelTry
    _cost: float | None
    _whole: dict[Piece, str]

    @property
    def tokens(self) -> int:
        """The size that its prompt was taken to have."""
        return self._try.sent.tokens

    async def record(self, tx: Transaction) -> bool:
        """False if another try's reply got there first, and stands."""
        return await model_calls.record(tx, self._try, self.reply, self._cost, self._whole)


@dataclass(frozen=True)
class ModelGateway:
    """`key` comes from the call's position in the Mission, so every try of it has the same one."""

    scope: MissionContext
    operation: str
    key: str
    attempt: AttemptKey | None = None
    first: PooledModel | None = None
    """The model to ask first, if it is not that of the operation."""
    shows_text: bool = False
    """Whether its text is for people, and so is streamed. Reasoning always is."""
    headers: dict[str, str] = field(default_factory=dict[str, str])

    @property
    def _is_steering(self) -> bool:
        # "Carry on" has to be understood by a Mission that is paused or has spent its budget.
        return self.operation == "classify"

    async def ask(
        self, turns: Sequence[tuple[str, str]], schema: JsonObject | None, images: Sequence[Image] = ()
    ) -> Reply:
        identity = storable(to_json([turns, schema, *(image.sha256 for image in images)]))
        return await self.once(identity, of_turns(self.scope, turns, schema, images))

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

    async def once(self, identity: str, compose: Compose) -> Reply:
        """The stored reply to this prompt, or else a new one. `identity` is the same whichever model is asked."""
        scope, input_hash = self.scope, digest(identity)
        async with scope.db.session(scope.mission) as session:
            if stored := await model_calls.stored_reply(session, self.key, input_hash):
                return stored

        async def commit(paid: UnrecordedReply) -> Reply:
            async with scope.db.locked(scope.mission.key) as tx:
                if self.attempt:
                    still_open(await attempts.get(tx, self.attempt))
                earlier = None if await paid.record(tx) else await model_calls.stored_reply(tx, self.key, input_hash)
                return earlier or paid.reply

        return await self.pay(identity, compose, commit)

    async def pay(self, identity: str, compose: Compose, commit: Callable[[UnrecordedReply], Awaitable[T]]) -> T:
        """Get a reply and `commit` it, while its share of the budget is still held."""
        chain, input_hash = self._chain(), digest(identity)
        failures: list[tuple[Model, ModelError | _Unsuited]] = []
        if self.attempt:
            await self.scope.check_workflow()
        for served in chain:
            if len(chain) > 1 and (refusal := served.refusal):
                failures.append((served.model, refusal))
                continue
            try:
                return await self._with(served, input_hash, compose, commit)
            except _Unsuited as failure:
                failures.append((served.model, failure))
            except ModelError as error:
                if error.fault == "filtered":
                    raise CallFailed(str(error), fatal=True) from None
                if error.fault != "request":
                    failures.append((served.model, await served.failed(error)))
                elif served is self._own:
                    raise CallFailed(str(error), fatal=False) from None
                else:
                    failures.append((served.model, _Unsuited(str(error), fatal=False)))
                if error.spent and await self._paid_tries(input_hash) >= _PAID_TRIES:
                    raise CallFailed(
                        f"{_PAID_TRIES} replies to one prompt broke off. The last time, {error}", fatal=error.timed_out
                    ) from None
        raise await self._verdict(failures)

    @property
    def _own(self) -> PooledModel:
        return self.first or self.scope.rt.models.of_operation(self.operation)

    def _chain(self) -> list[PooledModel]:
        return self.scope.rt.models.chain(self._own)

    @property
    def cap_remedy(self) -> str:
        """What to do about replies that are cut off."""
        setting = self._own.model.setting
        return f"raise {setting('max_output_tokens')}, and {setting('context_window')} if the model's window is larger"

    async def _paid_tries(self, input_hash: str) -> int:
        async with self.scope.db.session(self.scope.mission) as session:
            return await model_calls.paid_tries(session, self.key, input_hash)

    async def _with(
        self, served: PooledModel, input_hash: str, compose: Compose, commit: Callable[[UnrecordedReply], Awaitable[T]]
    ) -> T:
        scope, model = self.scope, served.model
        if scope.pinned.limits.max_cost and not self._is_steering and (missing := model.prices.missing):
            prices = " and ".join(map(model.setting, missing))
            raise _Unsuited(f"max_cost needs prices, and {model.name} has none listed: set {prices}", fatal=True)
        refused, overflow = None, ""
        for _ in range(_OVERFLOWS):
            room = await served.room(refused)
            try:
                composed = await compose(room)
            except DoesNotFit as error:
                remedy = f"Shorten {error.largest}, or raise {model.setting('context_window')} with the server's window"
                own = error.largest in (prompts.INSTRUCTION, prompts.CONTRACT)
                raise _Unsuited(f"the model was not called: {error}. {remedy}", fatal=not own) from None
            if refused and composed.tokens >= refused:
                break
            try:
                return await self._send(served, input_hash, composed, room, commit)
            except ModelError as error:
                if error.fault != "overflow":
                    raise
                refused, overflow = composed.tokens, str(error)
        raise _Unsuited(overflow, fatal=False)

    async def _send(
        self,
        served: PooledModel,
        input_hash: str,
        composed: FittedPrompt,
        room: Room,
        commit: Callable[[UnrecordedReply], Awaitable[T]],
    ) -> T:
        scope, model, known = self.scope, served.model, served.error
        try_ = ModelTry(
            key=self.key,
            input_hash=input_hash,
            operation=self.operation,
            attempt=self.attempt,
            profile=model.profile_name,
            model=model.name,
            endpoint=model.endpoint,
            sent=await composed.store(scope, room),
        )
        most = model.output_cap(room.window)
        share = budget.reserved(scope, self.attempt, self.key, model.prices, try_.sent.tokens, most)
        async with served.slots, nullcontext() if self._is_steering else share:
            # Else each call in the queue would wait out the same time-out, one after another.
            if (error := served.error) and error is not known and not self._chain()[0].is_resting:
                raise error
            if not (self._is_steering or scope.is_fresh(self.attempt)):
                await self._pass_gate()
            paid, vetoed = await self._hooked(model, try_, composed)
            served.answered()
            if paid.reply.is_empty and not paid.reply.distrust and (composed.schema or self.shows_text):
                paid = await self._unless_always_empty(model, paid)
            if not paid.reply.distrust:
                return await persist(lambda: commit(paid))
            await persist(lambda: self._write(paid.record))
            raise (HookFailed if vetoed else CallFailed)(paid.reply.distrust, fatal=not vetoed)

    async def _unless_always_empty(self, model: Model, paid: UnrecordedReply) -> UnrecordedReply:
        async def count() -> int:
            async with self.scope.db.session(self.scope.mission) as session:
                task = self.attempt and self.attempt.task
                return await model_calls.empty_replies(session, task, model.profile_name, _EMPTY_REPLIES - 1)

        if await persist(count) + 1 < _EMPTY_REPLIES:
            return paid
        remedy = f"check {model.setting('model')}, and its server's chat template"
        cause = f"the model at {model.place} gave {_EMPTY_REPLIES} empty replies in a row: {remedy}"
        return replace(paid, reply=paid.reply.model_copy(update={"distrust": cause}))

    async def _pass_gate(self) -> None:
        if self.attempt:
            async with attempts.reading(self.scope.db, self.attempt) as (session, attempt):
                require_running(session, attempt)
        else:
            async with self.scope.db.reading(self.scope.mission.key) as session:
                require_running(session, None)

    async def _hooked(self, model: Model, try_: ModelTry, composed: FittedPrompt) -> tuple[UnrecordedReply, bool]:
        """A reply, and whether a hook has failed it. It is then paid for, but not kept."""

        def facts() -> dict[str, object]:
            messages = [message.record() for message in composed.messages]
            return {"operation": self.operation, "model": model.name, "messages": messages}

        hooks = HookRunner(self.scope, "model", self.attempt, f"{self.key} {try_.input_hash}", facts)
        await hooks.enter()
        try:
            paid = await self._receive(model, try_, composed)
        except (ModelError, asyncio.CancelledError) as error:
            await hooks.abandon(redact(storable(str(error))) or "it was broken off")
            raise
        try:
            await hooks.leave(None if paid.reply.distrust else paid.reply.text, paid.reply.distrust)
        except CallFailed as failure:
            return replace(paid, reply=paid.reply.model_copy(update={"distrust": str(failure)})), True
        return paid, False

    async def _receive(self, model: Model, try_: ModelTry, composed: FittedPrompt) -> UnrecordedReply:
        scope, prompt = self.scope, composed.prompt(self.scope)
        stream = Stream(scope, try_, ("reasoning", "text") if self.shows_text else ("reasoning",))
        headers = {"X-Perdure-Mission": scope.mission.id, "X-Perdure-Org": scope.mission.org, **self.headers}
        headers["X-Perdure-Operation"] = self.operation
        if self.attempt:
            headers["X-Perdure-Task"] = self.attempt.task
        about = {"operation": self.operation, "profile": model.profile_name, "model": model.name, "place": model.place}
        exchange = Exchange(headers)
        try:
            async with stream.flowing():
                with scope.rt.stores.telemetry.model_call(
                    scope.mission, self.attempt, messages=prompt.messages, api=model.api, **about
                ) as span:

                    def listen(kind: Piece, text: str) -> None:
                        span.heard()
                        stream.hear(kind, text)

                    exchange.headers, exchange.listen = headers | span.headers, listen
                    span.replied(reply := await self._hidden(await model.complete(prompt, exchange)))
        except (ModelError, asyncio.CancelledError) as error:
            _note(try_, exchange)
            why = clip(redact(storable(str(error))), 1000) if isinstance(error, ModelError) else "it was broken off"
            if isinstance(error, ModelError) and (spent := error.spent):
                wasted = UnrecordedReply(
                    spent.model_copy(update={"distrust": why}), composed, try_, model.prices.cost(spent), {}
                )
                await persist(lambda: self._write(wasted.record))
            else:
                with suppress(Unavailable):
                    await self._write(lambda tx: model_calls.fail(tx, try_, why))
            raise
        _note(try_, exchange)
        whole: dict[Piece, str] = {"reasoning": reply.thinking}
        if self.shows_text:
            whole["text"] = reply.text
        return UnrecordedReply(reply, composed, try_, model.prices.cost(reply), whole)

    async def _write(self, write: Callable[[Transaction], Awaitable[object]]) -> None:
        async with self.scope.db.locked(self.scope.mission.key) as tx:
            await write(tx)

    async def _hidden(self, reply: Reply) -> Reply:
        hide = self.scope.vault.hide

        async def hidden(call: ToolCall) -> ToolCall:
            # As JSON, a value's line breaks are escaped, and it would be revealed with the escapes.
            try:
                given = parse_arguments(call.arguments)
                arguments = call.arguments if (safe := await hide(given)) == given else to_json(safe)
            except InvalidInput:
                arguments = await hide(call.arguments)
            return call.model_copy(update={"name": await hide(call.name), "arguments": arguments})

        texts = await hide({"text": reply.text, "thinking": reply.thinking})
        return reply.model_copy(update={**texts, "calls": tuple([await hidden(call) for call in reply.calls])})

    async def _verdict(self, failures: Sequence[tuple[Model, ModelError | _Unsuited]]) -> BaseException:
        """What to raise when no model has answered. The Mission waits if one may yet, and asks if one lacks credit."""
        message = "; then ".join(str(error) for _, error in failures)
        passing = [
            error for model, error in failures if isinstance(error, ModelError) and await self._may_pass(model, error)
        ]
        if outages := [error for error in passing if error.fault == "outage"]:
            return ModelError("outage", message, retry_after=min(error.retry_after or 0 for error in outages) or None)
        if unpaid := next((error for error in passing if error.fault == "credit"), None):
            if self._is_steering:
                return CallFailed(message, fatal=False)
            said = headline(f"Out of credit: {unpaid}. Then answer 'retry'.", 700)
            # The count is from before the call, so a refusal that is older than the last answer asks nothing.
            return Halt(Held(asks=(Ask(id=credit_id(self.scope.mission.top_ups), kind="credit", headline=said),)))
        if passing:
            return ModelError("setting", message)
        return CallFailed(message, fatal=all(isinstance(error, ModelError) or error.fatal for _, error in failures))

    async def _may_pass(self, model: Model, error: ModelError) -> bool:
        scope = self.scope
        stubborn = error.status == 500 and activity.info().attempt >= _TRIES_OF_UNPROVEN_ENDPOINT
        # One worker's wrong setting must not fail a Mission that is under way, or that is somebody else's.
        own = scope.rt.own is None or scope.mission.id in scope.rt.own
        if not (own and (error.fault == "setting" or stubborn)):
            return True
        async with scope.db.session(scope.mission) as session:
            return await model_calls.has_worked(session, model.endpoint, model.profile_name)


def _note(try_: ModelTry, exchange: Exchange) -> None:
    """Keep what the model's adapter added to the prompt, or changed in it."""
    changes = tuple(Omission(part="the messages", reason=change) for change in exchange.changes)
    try_.options = exchange.options
    try_.sent = try_.sent.model_copy(update={"api": exchange.api, "left_out": try_.sent.left_out + changes})
