"""The router that an App has unless it brings its own.

A model that is asked whether a request is clear finds a question for almost any, so it is not asked: an agent can
look things up first, and ask then. But an agent may also make up an argument that it lacks, which does harm where the
tool changes something. For such a tool the model copies the user's words for each parameter, and the user is asked
about those for which there are none.
"""

import json
from collections.abc import Sequence

from pydantic import JsonValue

from ...authoring.stages import StageContext, read_as
from ...domain.agents.specs import ToolSpec
from ...domain.base import JsonObject, to_json
from ...domain.errors import InvalidInput
from ...domain.lenient import lower
from ...domain.llm.fitting import Part, Sectioned
from ...domain.llm.json_replies import read_json
from ...domain.llm.prompts import AS_DATA, bullets, joined, passage, section
from ...domain.llm.replies import as_object, as_text
from ...domain.missions.quotes import gives_a_value
from ...domain.missions.verdicts import Route
from ..artifacts import save_artifact
from ..files.writing import edit_file, write_file
from .built_in import agent_choice, can_change, listed_tools, object_of, signature, situation, system_prompt

_ROUTER = "Decide how a request should be handled. Do not answer it. Reply with one JSON object."
_TOOL = '"tool" is the tool that does what the user wants in the end, or "none" if no tool is needed or fits.'
_ROUTES = """"route" is one of:
- "direct": one agent can do it, from what it knows or with a few tool calls. Nearly all requests are direct.
- "mission": it is a large job of several separate parts, which should be planned, run side by side and checked."""
_KIND = """"request" is "change" if the user wants something to be different afterwards, such as a file, a record or a \
message that is sent, and "answer" if they only want to be told something."""
_CUSTOM = "Where one of these fits, choose it instead:"
_CONFIDENCE = 'Add "confidence": how sure you are of your choice, from 0 to 1.'
_SLOTS = 'Add "slots": an object with those of these details that the request states. Guess none.'
_EXAMPLE_FIELDS = ("tool", "route", "request")
_EXAMPLES = {
    "Which flight to Rome is the cheapest, and when does it land?": ("find_flights", "direct", "answer"),
    "Why is the sky blue?": ("none", "direct", "answer"),
    "Move it.": ("move_booking", "direct", "change"),
    "Make this more polite: send me my ticket.": ("none", "direct", "answer"),
    "Upgrade Ann Lee if she has enough points.": ("upgrade", "direct", "change"),
    "Put right the gate number in boarding.md.": ("edit_file", "direct", "change"),
    "What does fares.yaml say about pets?": ("read_file", "direct", "answer"),
    "Warn the crew of the delay.": ("send_message", "direct", "change"),
    "Study five airlines, write a profile of each, and draft a contract.": ("search", "mission", "answer"),
}

_QUOTER = """A tool is to be called for a request. For each of its parameters, copy the user's own words that give \
the value, or by which it can be looked up. Write null if the user has not said. Make nothing up. Reply with one \
JSON object.

Examples:
Move booking K7. {"words_for_booking_id": "K7", "words_for_new_day": null}
Text Ann Lee that boarding has begun. {"words_for_phone": "Ann Lee", "words_for_message": "boarding has begun"}
Give her a seat. {"words_for_passenger_id": null, "words_for_seat": null}
Pay back all the fees on Bo's booking. {"words_for_booking_id": "Bo's booking", "words_for_dollars": "all the fees"}
Get me a taxi next Monday at noon. {"words_for_date": "next Monday", "words_for_time": "at noon"}
Change the baggage limit. {"words_for_booking_id": null, "words_for_kilos": null}"""

_ASKER = """A tool is to be called for a request, but the user has left out some of its parameters. Write one short \
question, in the user's language, that asks what they want for those. Reply with one JSON object: \
{"question": "..."}. If another tool can find them all, or they are not the user's to choose, reply \
{"question": null}."""

_TEXT: JsonObject = {"type": "string"}
_TEXT_OR_NULL: JsonObject = {"type": ["string", "null"]}
_MOST_PARAMETERS = 8


async def route(ctx: StageContext) -> Route:
    actions = _actions(ctx)
    role, schema = _instructions(ctx, names_tool=bool(actions))
    text = await ctx.ask(Sectioned(*situation(ctx)), system=system_prompt(ctx, role), schema=schema)
    try:
        chosen, tool = read_json(text, _route_and_tool)
    except InvalidInput as error:
        return Route(route="", reason=f"the router's reply was not usable ({error})")
    # A named agent's instructions may say what the request does not, and the router does not see them.
    if chosen.route != "direct" or chosen.agent in ctx.agents or tool not in actions:
        return chosen
    left_out = await _left_out(ctx, actions[tool])
    if left_out and (question := await _question_about(ctx, actions[tool], left_out)):
        return chosen.model_copy(update={"route": "clarify", "questions": (question,)})
    return chosen


def _actions(ctx: StageContext) -> dict[str, ToolSpec]:
    """The tools whose arguments are to be checked. What goes into a file is the agent's own work."""
    # What a request leaves out may be in the files that came with it.
    if ctx.files or not ctx.may_ask:
        return {}
    return {
        tool.name: tool
        for tool in listed_tools(ctx)
        if tool.effect != "read"
        and tool.required
        and tool.name not in (write_file.name, edit_file.name, save_artifact.name)
    }


def _instructions(ctx: StageContext, *, names_tool: bool) -> tuple[str, JsonObject]:
    # A server that decodes by the schema keeps this order, and a model that has named the tool routes better.
    lines = [_ROUTER]
    fields: dict[str, JsonObject] = {}
    if names_tool:
        lines.append(_TOOL)
        fields["tool"] = {"type": "string", "enum": [*dict.fromkeys([*(t.name for t in listed_tools(ctx)), "none"])]}
    lines.append(_ROUTES)
    fields["route"] = {"type": "string", "enum": ["direct", "mission", *ctx.routes]}
    if ctx.routes:
        lines += [_CUSTOM, *(f'- "{name}": {text}' for name, text in ctx.routes.items())]
    if can_change(ctx):
        # A word, which a small model gets right more often than a boolean. It takes "action" to mean any tool call.
        # The field comes last, so as not to sway the route.
        lines.append(_KIND)
        fields["request"] = {"type": "string", "enum": ["change", "answer"]}
    required = [*fields, "confidence"] if ctx.routes else [*fields]
    lines.append("\nExamples, from another application:")
    for request, values in _EXAMPLES.items():
        reply = {name: value for name, value in zip(_EXAMPLE_FIELDS, values, strict=True) if name in fields}
        lines.append(f"{request} {json.dumps(reply)}")
    fields |= agent_choice(ctx)
    if ctx.routes or "agent" in fields:
        lines.append(_CONFIDENCE)
        fields["confidence"] = {"type": "number"}
    if ctx.wanted_slots:
        lines += [_SLOTS, bullets([f"{name}: {text}" for name, text in ctx.wanted_slots.items()])]
        fields["slots"] = object_of([], **dict.fromkeys(ctx.wanted_slots, _TEXT))
    return "\n".join(lines), object_of(required, **fields)


def _route_and_tool(value: JsonValue) -> tuple[Route, str]:
    chosen, reply = read_as(Route, to_json(value)), as_object(value)
    if lower(reply.get("request")) == "change":
        chosen = chosen.model_copy(update={"changes": True})
    return chosen, as_text(reply.get("tool"))


async def _left_out(ctx: StageContext, tool: ToolSpec) -> list[str]:
    """The tool's required parameters about which the user has said nothing."""
    # Under a parameter's own name, a model writes a value for it and not the user's words.
    keys = {f"words_for_{name}": name for name in tool.required[:_MOST_PARAMETERS]}
    system = Sectioned(
        Part("the stage's instructions", joined(_QUOTER, AS_DATA)),
        passage("the App's instructions", "About this application", ctx.instructions, priority=3),
    )
    prompt = Sectioned(Part("the tool", section("Tool", signature(tool))), *situation(ctx))
    quotes = _read(
        await ctx.ask(prompt, system=system, schema=object_of([*keys], **dict.fromkeys(keys, _TEXT_OR_NULL)))
    )
    said = joined(ctx.request, ctx.goal, ctx.instructions, *ctx.guidance, ctx.background)
    return [
        name
        for key, name in keys.items()
        if key in quotes and not gives_a_value(quotes[key], said, f"{tool.name} {name}", follows_up=bool(ctx.history))
    ]


async def _question_about(ctx: StageContext, tool: ToolSpec, left_out: Sequence[str]) -> str:
    """Empty if the model sees no need to ask."""
    details = joined(section("Tool", signature(tool)), section("Left out", left_out))
    prompt = Sectioned(*situation(ctx), Part("the missing parameters", details))
    schema = object_of(["question"], question=_TEXT_OR_NULL)
    reply = _read(await ctx.ask(prompt, system=system_prompt(ctx, _ASKER), schema=schema))
    return as_text(reply.get("question")).strip()


def _read(text: str) -> JsonObject:
    """A check that cannot be read leads to no question. The agent can still ask one."""
    try:
        return read_json(text, as_object)
    except InvalidInput:
        return {}
