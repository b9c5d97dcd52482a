"""A call to another agent. Its work is a Task beside the plan, so all that steers a Mission reaches it."""

from ...adapters.postgres import attempts, documents
from ...domain.base import Ref, digest, to_json
from ...domain.errors import InvalidInput, ToolError
from ...domain.llm import prompts
from ...domain.missions.plan import InvalidPlan, Node, Task, check_size
from ...domain.payloads.waits import Held
from ...domain.text import clip
from ...domain.waits.kinds import ForAgent
from ..missions.admission import outlines
from ..repositories.added_files import with_added_files
from ..runtime.endings import EndStep
from ..tools.call import PendingCall
from .briefs import task_output


async def result_of(call: PendingCall, wait: ForAgent) -> tuple[str, Ref | None]:
    """The agent's result and, if the Task was handed over, what that is as the caller's."""
    if call.row.child:
        return await _ended(call, Node.model_validate(call.row.child))
    return await _ended(call, await _begin(call, wait.agent, wait.instruction, handed=wait.handed))


async def _begin(call: PendingCall, name: str, text: str, *, handed: bool) -> Node:
    mission, work = call.mission, call.work
    allowed = [agent.name for agent in work.toolset.delegates]
    if name not in allowed:
        raise ToolError(f"you may not call the agent {clip(name, 80)!r}. You may call: {', '.join(allowed)}")
    # An App has no cycles, but versions from different deploys could make one.
    if any(each.agent_name == name for each in work.chain):
        raise ToolError(f"the agent {name!r} is among those who are waiting for you: do this yourself")
    if len(work.start.callers) >= (limit := mission.pinned.limits.max_depth):
        raise ToolError(f"work can be delegated no further (max_depth is {limit}): do this yourself")
    node = await _child(call, name, text, handed)
    async with mission.db.locked(call.attempt.mission) as tx:
        await call.check_current(tx)
        if handed and (work.has_executor or len(await attempts.calls_of(tx, call.at.turn)) > 1):
            raise ToolError("hand_over must be the only call of a model's turn: call it again alone, or use delegate")
        await attempts.update_call(tx, call.at, child=node.model_dump(mode="json"))
    return node


async def _child(call: PendingCall, agent: str, text: str, handed: bool) -> Node:
    mission = call.mission
    own = await with_added_files(mission, call.work.task)
    id = f"{agent[:100]}-{digest(to_json(call.position))[:8]}"
    task = Task(
        id=id,
        agent=agent,
        instruction=text.strip() or "-",
        writes=own.writes,
        reads=own.reads,
        out_of_scope=own.out_of_scope,
    )
    if handed:
        note = prompts.section("A note from the agent that handed this over", text and prompts.data("note", text))
        task = own.model_copy(
            update={
                "id": id,
                "agent": agent,
                "instruction": prompts.joined(own.instruction, note),
                "when": "",
                "impacts": (),
            }
        )
    [node] = await outlines(mission.db, mission.row, mission.vault, [task], mission.leases)
    callers = (*call.work.start.callers, own.id)
    return node.model_copy(
        update={"callers": callers, "handed": handed, "depends_on": tuple(call.work.start.inputs) if handed else ()}
    )


async def _ended(call: PendingCall, node: Node) -> tuple[str, Ref | None]:
    """Wait until the journal has the child's end. A caller that went on earlier would cancel its own child."""
    mission = call.mission
    state = await mission.current_state()
    if not (child := state.tasks.get(node.id)):
        try:
            check_size([node, *(task.node for task in state.tasks.values())])
        except InvalidPlan:
            raise ToolError("the Mission has as many Tasks as it can hold: do this yourself") from None
    if not child or child.status in ("pending", "running"):
        raise EndStep(Held(children=(node,)))
    [text] = await mission.texts([ref]) if (ref := child.result or child.failure) else ["it was stopped"]
    if not child.result:
        raise ToolError(f"the agent failed: {text}")
    if not node.handed:
        return text, None
    try:
        result = task_output(mission, call.env, call.work).check(text)
    except InvalidInput as error:
        raise ToolError(f"the agent's result cannot be yours, since {error}. It was: {text}") from None
    return text, await documents.put(mission.db, mission.row, result)
