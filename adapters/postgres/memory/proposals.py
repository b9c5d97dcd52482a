"""Agents' proposed changes to memory, which are applied in the commit that completes the Task."""

from contextlib import suppress

from ....domain.errors import InvalidInput, NotFound, Refused, ToolError
from ....domain.memory.records import TEXT_OF_A_COMMIT, MemoryScope, Proposal, Record, check_revision, scope_of, visible
from ..database import Transaction
from .records import RecordWriter

_MOST_OF_A_TASK = 100
_OF_MISSION = "FROM perdure.proposals WHERE org = $1 AND mission = $2"


async def add(tx: Transaction, key: str, tasks: list[str], project: str | None, proposal: Proposal) -> None:
    [(count, characters)] = await tx.fetch(
        f"""SELECT count(*), coalesce(sum(length(change -> 'content' ->> 'text')), 0)
            {_OF_MISSION} AND tasks[1] = $3 AND key <> $4""",
        *(tasks[0], key),
    )
    if (
        count >= _MOST_OF_A_TASK
        or characters + len(proposal.content.text if proposal.content else "") > TEXT_OF_A_COMMIT
    ):
        raise ToolError(
            f"a Task may change at most {_MOST_OF_A_TASK} records, with {TEXT_OF_A_COMMIT:,} characters in all: "
            "go on without this one"
        )
    facts = {"number": tx.mission.proposals + 1, "tasks": tasks, "project": project}
    change = proposal.model_dump(mode="json")
    if await tx.insert("proposals", "ON CONFLICT DO NOTHING RETURNING true", key=key, change=change, **facts):
        tx.update(proposals=facts["number"])
        tx.emit("memory.proposed", {"task": tasks[-1], "action": proposal.action, "record": proposal.id})


async def discard(tx: Transaction, task: str) -> None:
    """An attempt is abandoned, and with it what the agents that it called have proposed."""
    await tx.value(f"DELETE {_OF_MISSION} AND $3 = ANY(tasks)", task)


def check(proposal: Proposal, record: Record | None, scopes: list[MemoryScope]) -> Record:
    """The record that a proposal is about, if a Mission that reads these scopes may do that to it."""
    if not record or record.archived or scope_of(record) not in scopes:
        raise NotFound(f"there is no record {proposal.id!r}: take an id from search_memory")
    if proposal.action != "confirm":
        if scope_of(record) != scopes[0]:
            raise Refused(f"record {record.id} is the {record.scope}'s, so you may not change it: save one of your own")
        check_revision(record, proposal.revision)
    return record


async def commit(tx: Transaction, task: str) -> None:
    """A change that no longer holds is reported, and never holds the Mission up."""
    rows = await tx.fetch(f"DELETE {_OF_MISSION} AND tasks[1] = $3 RETURNING number, project, change", task)
    if not rows:
        return
    writer, confirmed = await RecordWriter.join(tx.connection, tx.mission.org), set[str]()
    for _, project, change in sorted(map(tuple, rows)):
        proposal = Proposal.model_validate(change)
        about = {"task": task, "action": proposal.action, "record": proposal.id}
        if proposal.action == "confirm":
            if proposal.id in confirmed:
                continue
            confirmed.add(proposal.id)
        try:
            record = await _apply(writer, proposal, visible(tx.mission.user_id or None, project), tx.mission.id)
            tx.emit("memory.committed", about | {"record": record.id, "revision": record.revision})
        except (InvalidInput, NotFound, Refused) as error:
            tx.emit("memory.rejected", about | {"reason": str(error)})


async def _apply(writer: RecordWriter, proposal: Proposal, scopes: list[MemoryScope], mission: str) -> Record:
    content, found = proposal.content, None
    if content and proposal.action == "save":
        return await writer.add(proposal.id, scopes[0], content, mission)
    with suppress(NotFound):
        [found] = await writer.get(proposal.id)
    record = check(proposal, found, scopes)
    if proposal.action == "confirm":
        return await writer.confirm(record)
    return await writer.change(record, mission=mission, **{"text": content.text} if content else {"archived": True})
