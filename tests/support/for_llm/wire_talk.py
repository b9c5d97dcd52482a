"""A conversation with one `Model`, kept as an agent's transcript is: each message goes through its stored form."""

import json

import pytest
from mock_anthropic import MockAnthropic
from mock_openai import MockChat
from mock_responses import MockResponses

from perdure import ModelProfile
from perdure.adapters.llm import Exchange, Model, ModelError, Prompt
from perdure.domain.llm.messages import Message
from perdure.domain.llm.tool_definitions import call_id

MOCKS = {mock.API: mock for mock in (MockChat, MockResponses, MockAnthropic)}

STOCK = {
    "name": "stock",
    "description": "How many of an item are left.",
    "parameters": {
        "type": "object",
        "properties": {"item": {"type": "string", "enum": ["kettle", "mug"]}, "cold": {"type": "boolean"}},
        "required": ["item"],
    },
}
TOOLS = json.dumps([{"type": "function", "function": STOCK}])
KETTLE, MUG = ("stock", {"item": "kettle"}), ("stock", {"item": "mug"})


async def _read_image(image):
    return image.name.encode()


class Talk:
    def __init__(self, profile):
        self.profile, self.models = profile, []
        self.use()
        self.begin()

    def use(self, profile=None, **changes):
        """Carry on with a new `Model`, which has learnt nothing, as in another worker."""
        self.profile = (profile or self.profile) | changes
        self.model = Model("default", ModelProfile(**self.profile))
        self.models.append(self.model)

    def begin(self, user="How many kettles are left?", system="You keep a shop's stock.", tools=TOOLS):
        self.messages, self.tools = [Message.of("system", system), Message.of("user", user)], tools

    async def ask(self, schema=None):
        """The reply, which joins the messages. `pieces` are what streamed."""
        self.pieces = {"text": [], "reasoning": []}
        self.exchange = Exchange({}, lambda kind, text: self.pieces[kind].append(text))
        reply = await self.model.complete(Prompt(self.messages, self.tools, schema, _read_image), self.exchange)
        turn = len(self.messages)
        calls = [call.model_copy(update={"id": call_id(turn, n)}) for n, call in enumerate(reply.calls, 1)]
        said = Message.of("assistant", reply.text).with_calls(calls).with_reasoning(reply.reasoning)
        self.messages = [*self.messages, Message.load(said.dump())]
        return reply

    def give(self, result="7", images=()):
        """Answer each of the last reply's calls."""
        self.messages = [*self.messages, *(Message.result(call.id, result, images) for call in self.messages[-1].calls)]

    def tell(self, text, images=()):
        self.messages = [*self.messages, Message.of("user", text, images)]

    async def turn(self, result="7"):
        reply = await self.ask()
        self.give(result)
        return reply

    async def failure(self, schema=None):
        with pytest.raises(ModelError) as caught:
            await self.ask(schema)
        return caught.value

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        for model in self.models:
            await model.close()


def calls_of(reply):
    return [(call.name, json.loads(call.arguments)) for call in reply.calls]
