"""An author's own function in place of an endpoint."""

import asyncio
import threading
from functools import partial

import openai
import pytest
from openai.types.chat import ChatCompletion

from perdure.adapters.llm import Exchange, Model, ModelError, Prompt
from perdure.authoring.models import ModelProfile
from perdure.domain.llm.messages import Message

WHOLE = {"choices": [{"message": {"content": "<think>Hm</think>Hello"}}]}
PIECES = ["<thi", "nk>Hm</think>Hel", "lo"]


async def call(provider, exchange=None, **profile):
    model = Model("own", ModelProfile(model="mine", provider=provider, **profile))
    return await model.complete(Prompt([Message.of("user", "Hi")]), exchange or Exchange({}))


async def failure_of(provider, **profile):
    with pytest.raises(ModelError) as caught:
        await call(provider, **profile)
    return caught.value


async def returning(value, body, headers):
    if isinstance(value, Exception):
        raise value
    return value


async def yielding(items, body, headers):
    for item in items:
        yield item


def blocking(body, headers):
    assert threading.current_thread() is not threading.main_thread()
    yield from PIECES


@pytest.mark.parametrize(
    "provider",
    [
        partial(returning, "".join(PIECES)),
        partial(returning, WHOLE),
        partial(returning, ChatCompletion.construct(**WHOLE)),
        partial(yielding, PIECES),
        partial(yielding, [*PIECES, WHOLE]),
        lambda *request: returning(yielding(PIECES, *request), *request),
        lambda *_: threading.current_thread() is not threading.main_thread() and WHOLE,
        blocking,
    ],
)
async def test_every_shape_of_provider_gives_the_same_reply(provider):
    heard = []
    reply = await call(provider, Exchange({}, lambda kind, piece: heard.append(piece * (kind == "text"))))
    assert (reply.text, "".join(heard), reply.thinking, reply.estimated) == ("Hello", "Hello", "Hm", True)


async def test_a_provider_can_pass_the_request_to_an_sdk_whose_errors_keep_their_meaning(server):
    async with openai.AsyncOpenAI(base_url=server.model().place, api_key="x", max_retries=0) as client:

        async def provider(body, headers):
            return await client.chat.completions.create(**body, user=headers["X-Perdure-Task"])

        exchange = Exchange({"X-Perdure-Task": "a"})
        assert (await call(provider, exchange, options={"seed": 1})).text == "Fine"
        assert server.requests[0] == exchange.options | {"messages": [{"role": "user", "content": "Hi"}], "user": "a"}
        server.reply = (429, {"error": {"message": "Slow down"}}, {"Retry-After": "7"})
        assert (await failure_of(provider, exchange=exchange)).retry_after == 7
        server.reply = (429, {"error": {"code": "insufficient_quota"}})
        assert (await failure_of(provider, exchange=exchange)).fault == "credit"


class Denied(Exception):
    status_code = 401


@pytest.mark.parametrize(
    ("provider", "fault", "words"),
    [
        (partial(returning, Denied("who?")), "setting", "401 (Denied: who?): check provider of the model profile"),
        (partial(returning, KeyError("oops")), "outage", "500 (KeyError: 'oops')"),
        (partial(returning, None), "setting", "gave a NoneType"),
        (partial(yielding, [{"choices": [{"delta": {"content": "Half"}}]}]), "outage", "finish reason"),
    ],
)
async def test_a_providers_failure_is_classified(provider, fault, words):
    failure = await failure_of(provider)
    assert (failure.fault, words in str(failure)) == (fault, True), failure


@pytest.mark.parametrize("waits", [True, False])
async def test_a_provider_that_writes_nothing_is_timed_out_and_closed(waits):
    closed = []

    async def provider(body, headers):
        try:
            while True:
                yield await asyncio.Event().wait() if waits else ""
        finally:
            closed.append(True)

    assert "timeout of the model profile 'own'" in str(await failure_of(provider, timeout=0.05))
    assert closed == [True]
