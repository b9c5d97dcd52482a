"""The doctor's check of one model: a real tool call, and the API, window and prices that Missions will use."""

import asyncio
from typing import Literal

from ...adapters.llm import Exchange, Model, ModelError, Prompt
from ...domain.base import to_json
from ...domain.errors import InvalidInput
from ...domain.llm.messages import Message
from ...domain.llm.replies import Reply, parse_arguments
from ...domain.text import headline

State = Literal["ok", "warning", "failed", "skipped"]
Diagnosis = tuple[State, str]

_SECONDS = 120
_QUESTION = "How many kettles are in stock? Call the tool count_stock to find out."
_FUNCTION = {
    "name": "count_stock",
    "description": "Count the stock of one product.",
    "parameters": {"type": "object", "properties": {"product": {"type": "string"}}, "required": ["product"]},
}
_APIS = {"chat": "chat completions", "responses": "the Responses API", "anthropic": "Anthropic's Messages API"}
_PRICES = {
    "input_price": "in",
    "cached_input_price": "cached",
    "cache_write_price": "written to the cache",
    "output_price": "out",
}


async def check_model(model: Model) -> Diagnosis:
    first_api = model.api
    try:
        async with asyncio.timeout(_SECONDS):
            state, outcome = await _call_tool(model)
    except TimeoutError:
        remedy = f"check {model.setting('provider' if model.profile.provider else 'api_base')}"
        return "failed", f"{model.place} gave no whole reply in {_SECONDS} s: {remedy}"
    except ModelError as error:
        remedies = {
            "outage": ": try again later, or see its log",
            "request": f": check {model.setting('model')}, {model.setting('options')} and the server's log",
        }
        return "failed", f"{error}{remedies.get(error.fault, '')}"
    await model.window()
    return state, ". ".join([outcome, _api(model, first_api), _window(model), _prices(model)])


async def _ask(model: Model, question: str, tools: str | None = None) -> Reply:
    return await model.complete(
        Prompt([Message.of("user", question)], tools), Exchange({"X-Perdure-Operation": "doctor"})
    )


async def _call_tool(model: Model) -> Diagnosis:
    who = f"{model.name} at {model.place}"
    # A model that is kept for operations such as routing is offered no tools.
    operations = model.profile.operations
    without_tools: State = "warning" if operations and "task" not in operations else "failed"
    try:
        reply = await _ask(model, _QUESTION, to_json([{"type": "function", "function": _FUNCTION}]))
    except ModelError as error:
        if error.fault not in ("request", "setting") or error.status in (0, 401, 403):
            raise
        await _ask(model, "Reply with OK.")
        remedy = f"Change {model.setting('model')} or {model.setting('api')}, or turn on the server's tool calls"
        return without_tools, f"{who} answers, but not when it is offered a tool: {error}. {remedy}"
    if cause := reply.distrust or reply.unparsed:
        return without_tools, cause
    if any(call.name == _FUNCTION["name"] and _names_a_product(call.arguments) for call in reply.calls):
        return "ok", f"{who} made a tool call"
    if reply.truncated:
        return "warning", f"{who} used up its reply before it called a tool: raise {model.setting('max_output_tokens')}"
    wrote = f"{reply.calls[0].name}({reply.calls[0].arguments})" if reply.calls else reply.text
    return "warning", (
        f'{who} answers, but wrote "{headline(wrote, 100)}" when it was asked to call a tool: check that the model '
        "and its server's chat template support tools"
    )


def _names_a_product(arguments: str) -> bool:
    try:
        return isinstance(parse_arguments(arguments).get("product"), str)
    except InvalidInput:
        return False


def _api(model: Model, first_api: str) -> str:
    if model.api != first_api:
        source = "to which the endpoint pointed"
    elif model.profile.api:
        source = f"as {model.setting('api')} or its URL says"
    else:
        source = "the default for this endpoint"
    return f"It is called through {_APIS[model.api]}, {source}"


def _window(model: Model) -> str:
    size, source = model.window_with_source()
    setting, cap = model.setting("context_window"), f"A reply may have {model.output_cap(size):,}"
    if source == "assumed":
        return f"It reports no window, so {size:,} tokens are assumed: if that is wrong, set {setting}. {cap}"
    sources = {
        "setting": f"from {setting}",
        "server": "as the server reports",
        "table": f"from {model.prices.listing and model.prices.listing.source}",
        "refusal": "as the server said when it refused more",
    }
    return f"Its window is {size:,} tokens, {sources[source]}. {cap}"


def _prices(model: Model) -> str:
    prices = model.prices
    known, sentences = prices.per_million(), list[str]()
    if known:
        sources = [model.setting(name) for name in prices.configured]
        if prices.listing and known.keys() - prices.configured.keys():
            sources.append(f"{prices.listing.source}, in US dollars")
        listed = ", ".join(f"{known[name]:g} {label}" for name, label in _PRICES.items() if name in known)
        sentences.append(f"A million tokens cost {listed}, from {' and '.join(sources)}")
    if prices.missing:
        sentences.append(f"For costs and max_cost, set {' and '.join(map(model.setting, prices.missing))}")
    return ". ".join(sentences)
