"""Reading a person's decision on a call: whether it may run, and with which arguments."""

from contextlib import suppress
from typing import cast

from ...adapters.postgres import attempts, documents, interactions
from ...authoring.tools import AnyTool
from ...domain.base import JsonObject
from ...domain.errors import InvalidInput, ToolError
from ...domain.interactions.answers import Answer, Approval, Question
from ...domain.interactions.edits import Edit, approved_by
from ...domain.payloads.waits import Held
from ..runtime.endings import EndStep
from .arguments_as_shown import as_shown
from .call import Arguments, PendingCall


async def decided(call: PendingCall, tool: AnyTool, asked: Arguments) -> tuple[Arguments, Approval] | None:
    """The arguments that a person approved, or None if nobody has been asked. A denial is a ToolError."""
    mission = call.mission
    async with mission.db.reading(mission.key) as session:
        row = await interactions.find(session, call.approval_id)
        if row and row.status == "open":
            # Even if the reason for asking has passed, somebody may be about to deny it.
            await call.check_current(session)
            raise EndStep(Held(asks=(row.ask,)))
    if not (row and row.status == "answered" and (answered := row.answered)):
        return None
    answer = Answer.model_validate(await documents.get(mission.db, mission.row, answered.answer))
    approval = Approval(
        interaction=answered.interaction,
        approved=answered.lets_run(may_repeat=bool(call.row.earlier_shown)),
        by=answered.by,
        time=answered.at,
        edited=answer.arguments is not None,
        expired=answered.expired,
    )
    async with mission.db.locked(mission.key) as tx:
        await attempts.update_call(tx, call.at, approval=approval.model_dump(mode="json"))
    if not approval.approved:
        who = "Nobody approved this call in time" if answered.expired else "A person denied this call"
        raise ToolError(f"{who}, so it was not run" + (f". The reason: {answer.text}" if answer.text else ""))
    if answer.arguments is not None:
        return await edited(call, tool, answer.arguments), approval
    return await as_shown(mission, tool, asked, await _shown(call)), approval


async def edited(
    call: PendingCall, tool: AnyTool, typed: JsonObject, seen_by_policy: JsonObject | None = None
) -> Arguments:
    """The arguments that an approver's edit, or a policy's, stands for. A ToolError says why they will not do."""
    shown = await _shown(call) if seen_by_policy is None else seen_by_policy
    vault = call.mission.vault
    valid, again = await call.validate(tool, typed), await call.validate(tool, typed)
    # A tool whose JSON has other names than it reads cannot validate its own output.
    revalidated = again
    with suppress(ToolError):
        revalidated = await call.validate(tool, valid.json)
    shown, typed, once, twice, of_once = vault.reveal([shown, typed, valid.json, again.json, revalidated.json])
    edit = Edit(shown, typed, once, twice, of_once, by_policy=seen_by_policy is not None)
    try:
        wanted = cast(JsonObject, approved_by(edit))
    except InvalidInput as error:
        raise ToolError(str(error)) from None
    return await as_shown(call.mission, tool, valid, await vault.hide(wanted))


async def _shown(call: PendingCall) -> JsonObject:
    mission = call.mission
    async with mission.db.session(mission.row) as session:
        row = await interactions.find(session, call.approval_id)
    assert row and row.ask.question, "an approval shows its call"
    return Question.model_validate(await documents.get(mission.db, mission.row, row.ask.question)).arguments or {}
