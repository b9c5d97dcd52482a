"""Refusing a turn's `once` calls that have a made-up argument. The rule is in `domain/agents/guesses.py`."""

from collections.abc import Sequence

from ...adapters.postgres import attempts
from ...adapters.postgres.database import Transaction
from ...domain.agents.guesses import HELD_BACK, Grounds
from ...domain.agents.loop_guard import GUESS_MARK, mark
from ...domain.base import to_json
from ...domain.llm.compaction import Line
from ...domain.llm.messages import Message, ToolCall
from ...domain.llm.prompts import ERROR
from ...domain.llm.replies import arguments_or_empty
from ...domain.llm.tool_definitions import call_id
from ...domain.payloads.attempt import CallKey
from ..runtime.assignment import Assignment


def refusals(
    work: Assignment, active: Sequence[str], sent: Sequence[Message], calls: Sequence[ToolCall]
) -> dict[int, str]:
    """What to tell the model, by the ordinal of each call that must not run."""
    toolset = work.toolset
    called = (toolset.tools.get(toolset.tool_named(call.name)) for call in calls)
    specs = {ordinal: spec for ordinal, spec in enumerate(called, 1) if spec and spec.effect == "once"}
    if not (specs and work.model.model.profile.check_guesses):
        return {}
    own = (spec for spec in toolset.shown(active) if spec.name not in toolset.release.built_in_tools)
    grounds = Grounds(sent, [toolset.wire_names[spec.name] for spec in own if spec.effect == "read"])
    found: dict[int, str] = {}
    for ordinal, spec in specs.items():
        arguments = arguments_or_empty(calls[ordinal - 1].arguments)
        definition = to_json([spec.description, spec.parameters])
        # What a command does is the agent's own work.
        if not spec.writes_files and (guesses := grounds.guesses(arguments, definition)):
            found[ordinal] = grounds.refusal(guesses)
    # An agent may answer a refusal by sending its whole reply again.
    return dict.fromkeys(specs, HELD_BACK) | found if found else {}


async def refuse(tx: Transaction, at: CallKey, tool: str, call: ToolCall, reason: str) -> None:
    """Answer a call that has just been recorded, so that the tool gateway finds it over."""
    turn, text = at.turn.number, ERROR + reason
    signature = GUESS_MARK + mark(tool, call.arguments, text, failed=False)
    line = Line(turn, at.ordinal, Message.result(call_id(turn, at.ordinal), text), signature)
    await attempts.finish_call(tx, at, line, reason, ran=False, kind="text")
    attempts.emit_result(tx, at, tool, text, failed=True)
