"""What one Mission costs the worker, Temporal and Postgres. docs/capacity.md works from these figures.

    python benchmarks/scale_costs.py [--missions N]

The model is scripted, with the pace of benchmarks/paced.py, and a client reads each Mission's text as it comes. A chat
is routed, and answered in one turn. An agent is routed, and takes 6 turns with 5 `read` calls of 2 KB. A planned
Mission is routed and planned, has two Tasks side by side and a third after them, and is aggregated. Each of its Tasks
takes 3 turns with 2 `once` calls. The Missions of one kind run at once.
"""

import argparse
import asyncio
import random
import string
from collections import Counter

from peers.contestants import scripted_endpoint
from rig import Rig, rig
from scale_meter import completed, histories, runs_of, spent, table
from temporalio.api.enums.v1 import EventType
from temporalio.client import Client as Temporal
from temporalio.client import WorkflowHistory

from perdure import App, ToolContext, tool

KINDS = {"Chat": "[paced]", "Agent": "[paced] [look_up x5]", "Planned": "[paced] [planned] [refund x2]"}

# From https://docs.temporal.io/cloud/actions. A child workflow is two: its own start, and its parent's request.
_BILLED = {
    EventType.EVENT_TYPE_WORKFLOW_EXECUTION_STARTED,
    EventType.EVENT_TYPE_START_CHILD_WORKFLOW_EXECUTION_INITIATED,
    EventType.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED,
    EventType.EVENT_TYPE_TIMER_STARTED,
    EventType.EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED,
}
# No history of the Mission shows these: the heartbeat that gives Temporal the intent, and the record of the key's use.
_ACTIONS_OF_A_KEYED_CALL = 2
# Nor this: the record of the conversation's use.
_ACTIONS_OF_AN_ATTEMPT_WITH_EFFECTS = 1


@tool(effect="read")
def look_up(number: int) -> str:
    """Read an order."""
    # Random letters, so that no store gains by compressing them.
    return "".join(random.choices(string.ascii_letters + " " * 10, k=2000))


def order_of(number: int, ctx: ToolContext) -> str:
    return f"{ctx.mission}-{ctx.task}-{number}"


@tool(effect="once", key=order_of)
def refund(number: int) -> str:
    """Refund an order."""
    return f"Refunded {number}"


app = App("scale-costs", tools=[look_up, refund])


def actions(history: WorkflowHistory) -> int:
    """Temporal Cloud's Actions, as far as a history shows them. The local activities of a workflow task are one."""
    count, tasks_with_local_activities = 0, set[int]()
    for event in history.events:
        marker = event.marker_recorded_event_attributes
        attributes = event.upsert_workflow_search_attributes_event_attributes.search_attributes.indexed_fields
        if event.event_type in _BILLED or set(attributes) - {"TemporalChangeVersion"}:
            count += 1
        elif marker.marker_name == "core_local_activity":
            tasks_with_local_activities.add(marker.workflow_task_completed_event_id)
    return count + len(tasks_with_local_activities)


async def measure(bench: Rig, name: str, prompt: str, count: int) -> dict[str, str]:
    totals = Counter[str]()

    async def run(number: int) -> None:
        handle = await bench.client.start(prompt, app=app, id=f"{name}-{number}")
        async for _ in handle.events():
            pass
        mission = await completed(handle)
        assert mission.usage and all(effect.status == "happened" for effect in mission.effects)
        totals.update(calls=mission.usage.model_calls, effects=len(mission.effects))
        totals["actions"] += len(mission.effects) * _ACTIONS_OF_A_KEYED_CALL
        totals["actions"] += len({effect.task for effect in mission.effects}) * _ACTIONS_OF_AN_ATTEMPT_WITH_EFFECTS

    before = await spent(bench)
    await asyncio.gather(*map(run, range(count)))
    cost, history = (await spent(bench)).since(before, count), await histories(bench, f"{name}-")
    temporal = await Temporal.connect(bench.temporal_address)
    for each in await runs_of(bench, f"{name}-"):
        totals["actions"] += actions(await temporal.get_workflow_handle(each.id, run_id=each.run_id).fetch_history())
    return {
        "Model calls": f"{totals['calls'] / count:.0f}",
        "`once` calls": f"{totals['effects'] / count:.0f}",
        "The worker's CPU, s": f"{cost.worker:.3f}",
        "Temporal's CPU, s": f"{cost.temporal:.3f}",
        "Postgres's CPU, s": f"{cost.postgres:.3f}",
        "Temporal Cloud's Actions": f"{totals['actions'] / count:.0f}",
        "Temporal's state transitions": f"{history.transitions / count:.0f}",
        "Temporal's history, kB": f"{history.size / count / 1000:.0f}",
        "Postgres's commits that write": f"{cost.commits:.0f}",
        "Postgres's write-ahead log, kB": f"{cost.wal / 1000:.0f}",
        "Postgres's tables and indexes, kB": f"{cost.stored / 1000:.0f}",
    }


async def main(count: int) -> None:
    async with rig("scale_costs:app", scripted_endpoint()) as bench:
        await measure(bench, "warm", "[planned] [refund x1]", 2)
        kinds = {name: await measure(bench, name, prompt, count) for name, prompt in KINDS.items()}
    print("The model is scripted.\n")
    table(("For each Mission", *kinds), ((row, *(kind[row] for kind in kinds.values())) for row in kinds["Chat"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--missions", type=int, default=30, help="Missions of each kind (default: 30)")
    missions: int = parser.parse_args().missions
    if missions < 1:
        parser.error("--missions must be 1 or more")
    asyncio.run(main(missions))
