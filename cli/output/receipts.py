"""Sending a message to a Mission, and printing its receipt."""

import asyncio
from collections.abc import Awaitable, Callable

from ...client import Client, MissionHandle
from ...domain.missions.view import Mission, Receipt
from . import render
from .console import FAILED, command, complain, note, out, out_json

_KINDS = {
    "guide": "guidance",
    "revise_goal": "goal revision",
    "follow_up": "follow-up goal",
    "status": "status question",
    "new": "request",
}
_FATES = {
    "applied": "was applied",
    "queued": "is queued",
    "ignored": "changed nothing",
    "rejected": "was rejected",
    "late": "came too late",
}


def describe(receipt: Receipt, *, free_text: bool = False) -> str:
    kind = _KINDS.get(receipt.kind, receipt.kind)
    detail = f": {receipt.detail}" if receipt.detail else ""
    fate = {"answer": "was accepted", "status": "was answered", "follow_up": "was accepted"}.get(receipt.kind)
    fate = fate if fate and receipt.status == "applied" else _FATES[receipt.status]
    if free_text and receipt.kind != "message":
        return f"Mission {receipt.mission}: the message was classified as {kind}, and {fate}{detail}"
    return f"Mission {receipt.mission}: the {kind} {fate}{detail}"


async def send(
    org: str, id: str, as_json: bool, message: Callable[[MissionHandle], Awaitable[Receipt]], *, free_text: bool = False
) -> int:
    async with await Client.connect(org=org) as client:
        receipt = await message(client.handle(id))
    if as_json:
        out_json(receipt)
    if receipt.status in ("rejected", "late"):
        complain(describe(receipt, free_text=free_text))
        return FAILED
    if not as_json:
        out(describe(receipt, free_text=free_text))
    elif receipt.status == "queued":
        note(describe(receipt))
    return 0


async def cancel_and_undo(org: str, id: str, by: str, as_json: bool) -> int:
    async with await Client.connect(org=org) as client:
        handle = client.handle(id)
        receipt = await handle.cancel(undo=True, by=by)
        (note if as_json else out)(describe(receipt))
        mission = await _undone(handle) if receipt.status == "applied" else await handle.status()
    if as_json:
        out_json(receipt.model_dump(mode="json") | {"effects": mission.effects})
    elif mission.ended_at:
        _report_undo(mission)
    if not mission.ended_at:
        note(f"The undo has not finished. `{command('show', id, org=org)}` will list what was undone.")
    return FAILED if receipt.status in ("rejected", "late") else 0


async def _undone(handle: MissionHandle) -> Mission:
    """The Mission once its undo is over, or cannot go on."""
    while not (mission := await handle.status()).ended_at:
        if mission.waiting_on and mission.waiting_on.reason not in ("person", "paused"):
            note(render.why(mission.waiting_on))
            break
        await asyncio.sleep(0.2)
    return mission


def _report_undo(mission: Mission) -> None:
    undone = [effect for effect in mission.effects if effect.status == "undone"]
    left = [effect for effect in mission.effects if effect.status not in ("undone", "failed", "not_happened")]
    for title, effects in (("Undone:", undone), ("Not undone:", left)):
        if effects:
            out(title, *render.effects(effects))
    if not undone and not left:
        out("It had changed nothing, so there was nothing to undo.")
