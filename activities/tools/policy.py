"""What a call passes before its tool is looked at: the App's policy, and then the hooks before it."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import replace

from ...adapters import stalls
from ...adapters.postgres import attempts, effects
from ...authoring.tools import AnyTool, wanted_by
from ...domain.base import JsonObject, to_json
from ...domain.errors import ToolError
from ...domain.missions.verdicts import Decision
from ...domain.text import clip, storable
from ...toolkit.teamwork import delegate, hand_over
from ..runtime.endings import CallFailed
from ..runtime.user_code import describe, invoke
from . import approvals
from .arguments_as_shown import as_shown
from .call import Arguments, PendingCall
from .runtime import tool_context

_SECONDS = 120


async def apply_policy(call: PendingCall, tool: AnyTool) -> PendingCall:
    """The ruling is stored, so that every try of the call, and its approval, have the same arguments."""
    mission = call.mission
    if call.row.ruling or call.row.effect or not (call.policy or call.hooks.listed):
        return call
    arguments = await call.validate(tool, call.row.arguments)
    async with mission.db.reading(call.attempt.mission) as session:
        await call.check_current(session)
    decision = await _decide(call, arguments)
    if decision.arguments is not None:
        try:
            rewritten = await mission.vault.hide_arguments(decision.arguments)
            arguments = await approvals.edited(call, tool, rewritten, arguments.json)
        except ToolError as error:
            raise ToolError(f"the call was not run, because the policy rewrote it and {error}") from None
    ruling = {**await mission.vault.hide(decision.model_dump(mode="json")), "valid": arguments.json}
    hooks = "open" if call.hooks.listed else None
    await _enter_hooks(call, ruling)
    async with mission.db.locked(call.attempt.mission) as tx:
        if not (await attempts.get_call(tx, call.at)).ruling:
            await attempts.update_call(tx, call.at, ruling=ruling, hooks=hooks)
            if decision.action == "ask" or decision.arguments is not None:
                tx.emit("tool.ruled", call.about | {name: ruling[name] for name in Decision.model_fields})
        return replace(call, row=await attempts.get_call(tx, call.at))


async def asked_arguments(call: PendingCall, tool: AnyTool) -> Arguments:
    """The call's arguments, with the values that an earlier try had, or else that the policy and the hooks saw."""
    arguments, ruling = await call.validate(tool, call.row.given), call.row.ruling
    seen = ruling and ruling.valid
    if call.row.effect and call.spec.effect == "idempotent":
        async with call.mission.db.session(call.mission.row) as session:
            effect = await effects.find(session, call.row.effect)
        seen = effect.arguments if effect else seen
    return await as_shown(call.mission, tool, arguments, seen) if seen else arguments


async def approved_arguments(call: PendingCall, tool: AnyTool, asked: Arguments) -> Arguments | None:
    """The arguments that a person approved, if one has. The policy may still deny them, after an edit or a wait."""
    approved, approval = await approvals.decided(call, tool, asked) or (None, None)
    if approved and approval and approval.edited and not call.row.starts:
        await check_edited(call, tool, approved)
    elif (approved or call.row.auth) and not call.row.starts:
        await _decide(call, approved or asked)
    return approved


async def check_edited(call: PendingCall, tool: AnyTool, edited: Arguments) -> None:
    """Raises ToolError unless the policy lets these arguments through as they are."""
    decision, ruling = await _decide(call, edited), call.row.ruling
    if decision.arguments is None or (ruling and ruling.valid == edited.json):
        return
    if decision.arguments != call.mission.vault.reveal(edited.json):
        wanted = await call.validate(tool, decision.arguments)
        if wanted.identity != edited.identity:
            raise ToolError(
                "the call was not run, because the policy would rewrite what a person had approved, "
                f"to {clip(to_json(wanted.json), 200)}"
            )


async def show_edit_to_hooks(call: PendingCall, edited: Arguments) -> None:
    """A hook that guards or logs a call sees the arguments with which it will run. Raises ToolError if it refuses."""
    if not (call.row.hooks and call.row.ruling):
        return
    ruling = call.row.ruling.model_dump(mode="json") | {"edited": edited.json}
    await _enter_hooks(call, ruling)
    async with call.mission.db.locked(call.attempt.mission) as tx:
        await attempts.update_call(tx, call.at, ruling=ruling)


async def _enter_hooks(call: PendingCall, ruling: JsonObject) -> None:
    try:
        await replace(call, row=replace(call.row, _ruling=ruling)).hooks.enter()
    except CallFailed as failure:
        raise ToolError(f"the call was not run, because {failure}") from None


async def _decide(call: PendingCall, arguments: Arguments) -> Decision:
    """Raises ToolError unless the call may go on. An agent may do nothing that those who called it may not."""
    decision, policy = Decision(), call.policy
    if not policy:
        return decision
    narrows = wanted_by(policy, {"agent": None}) and call.row.tool not in (delegate.name, hand_over.name)
    for work in call.work.chain if narrows else [call.work]:
        given = arguments.json if decision.arguments is None else decision.arguments
        found = await _ask(call, policy, work.agent_name, given)
        rewritten = decision.arguments if found.arguments is None else found.arguments
        decision = (decision if decision.action == "ask" else found).model_copy(update={"arguments": rewritten})
    return decision


async def _ask(call: PendingCall, policy: Callable[..., object], agent: str | None, arguments: JsonObject) -> Decision:
    """A policy that fails allows nothing."""
    mission = call.mission
    facts: dict[str, object] = {
        "ctx": tool_context(call.files, call.idempotency_key),
        "agent": agent,
        "tool": call.row.tool,
        "effect": call.spec.effect,
        "arguments": copy.deepcopy(mission.vault.reveal(arguments)),
    }
    if "risk" in inspect.signature(policy).parameters:
        facts["risk"] = await call.risk(arguments)
    try:
        async with stalls.timeout(_SECONDS):
            decision = await invoke(policy, **wanted_by(policy, facts))
        if not isinstance(decision, Decision | None):
            raise TypeError(f"it returned a {type(decision).__name__}, and must return a perdure.Decision or None")
    except Exception as error:
        decision = Decision(action="deny", reason=f"the policy itself failed ({describe(error)})")
    if decision is None:
        return Decision()
    decision = decision.model_copy(update={"reason": clip(await mission.vault.hide(storable(decision.reason)), 2000)})
    if decision.action == "deny":
        raise Denied(decision.reason)
    return decision


class Denied(ToolError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            "The policy denied this call, so it was not run" + (f". The reason: {reason}" if reason else "")
        )
        self.reason = reason
