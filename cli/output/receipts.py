"""Sending a message to a Mission, and printing its receipt."""

from collections.abc import Awaitable, Callable

from ...client import Client, MissionHandle
from ...domain.missions.view import Receipt
from .console import FAILED, complain, note, out, out_json

_KINDS = {
    "guide": "guidance",
    "revise_goal": "goal revision",
    "follow_up": "follow-up goal",
    "status": "status question",
    "new": "request",
    "notify": "event",
}
_FATES = {
    "applied": "was applied",
    "queued": "is queued",
    "ignored": "changed nothing",
    "rejected": "was rejected",
    "late": "came too late",
}
_APPLIED_AS = {
    "answer": "was accepted",
    "status": "was answered",
    "follow_up": "was accepted",
    "notify": "was received",
}


def describe(receipt: Receipt, *, free_text: bool = False) -> str:
    kind = _KINDS.get(receipt.kind, receipt.kind)
    detail = f": {receipt.detail}" if receipt.detail else ""
    fate = _APPLIED_AS.get(receipt.kind) if receipt.status == "applied" else None
    fate = fate or _FATES[receipt.status]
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
