"""Memory as an attempt has it: the records in its brief, its searches, and its proposals."""

from collections.abc import Sequence
from typing import cast

from ...adapters.postgres import attempts, conversations
from ...adapters.postgres.memory import proposals, records
from ...adapters.postgres.memory.recall import Search
from ...domain.base import JsonObject
from ...domain.errors import ToolError
from ...domain.llm import prompts
from ...domain.memory import records as memory
from ...domain.memory.records import Proposal, Record, quoted
from ...domain.missions.request import AttemptKey
from ...domain.trials.replaying import recalled_for
from ..runtime.assignment import Assignment
from ..runtime.checks import still_open
from ..runtime.mission import MissionContext
from ..runtime.retry import retried_in_outage

_MOST_RECORDS, _BRIEF_CHARACTERS = 8, 5000
# A brief's query is long, so nearly every record shares some word with it.
_BRIEF_FLOOR = 0.15


def _scopes(mission: MissionContext) -> list[memory.MemoryScope]:
    return memory.visible(mission.row.user_id or None, mission.pinned.release.app)


async def search(mission: MissionContext, query: str, floor: float = 0) -> Sequence[Record]:
    async with mission.db.connection() as connection:
        return await Search(connection, mission.row.org, _scopes(mission)).best(query, _MOST_RECORDS, floor)


async def for_brief(mission: MissionContext, work: Assignment, goal: str) -> list[JsonObject]:
    """The first choice stands, so that a brief which is written again says the same."""
    if (recording := mission.recording) and (work.start.task in recording.memory or not mission.reads_live):
        return [*recalled_for(recording.memory, work.start.task)[:_MOST_RECORDS]]
    found = await search(mission, prompts.joined(work.topic[:2000], goal), _BRIEF_FLOOR)
    if not (found or work.has_executor):
        return []
    told = await mission.vault.hide(quoted(found, _BRIEF_CHARACTERS))
    if work.is_expected:
        return told
    key = AttemptKey(mission=mission.key, task=work.start.task, number=work.start.attempt)
    async with mission.db.locked(key.mission) as tx:
        still_open(await attempts.get(tx, key))
        if (earlier := await attempts.recall(tx, key, "memory")) is not None:
            return cast(list[JsonObject], earlier)
        await attempts.remember(tx, key, "memory", [*told])
        if told:
            tx.emit("memory.recalled", {"task": key.task, "attempt": key.number, "records": [r["id"] for r in told]})
    return told


@retried_in_outage
async def propose(mission: MissionContext, work: Assignment, attempt: AttemptKey, key: str, proposal: Proposal) -> None:
    async with mission.db.locked(attempt.mission) as tx:
        still_open(await attempts.get(tx, attempt))
        if proposal.content and not mission.row.user_id and await conversations.has_a_user(tx):
            raise ToolError(
                "nothing was saved: this conversation has had a user, whose words must not enter shared memory, and "
                "this message names none. Go on without saving"
            )
        if proposal.action != "save":
            found = await records.find(tx.connection, mission.row.org, [proposal.id])
            proposals.check(proposal, found.get(proposal.id), _scopes(mission))
        await proposals.add(tx, key, [*work.start.callers, attempt.task], mission.pinned.release.app, proposal)
