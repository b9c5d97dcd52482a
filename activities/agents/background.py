"""What stages and briefs are told besides their own job: the conversation, the files and the workspace."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from ...adapters.postgres import documents
from ...domain.base import JsonObject, digest, to_json
from ...domain.llm import conversation_prompts, materials
from ...domain.llm.earlier_turns import EarlierTurns
from ...domain.llm.fitting import Part
from ...toolkit.files import previews
from ..missions.materials import reads_freely
from ..runtime.assignment import Assignment
from ..runtime.environment import AppEnvironment
from ..runtime.mission import MissionContext
from ..tools.files import attached_paths

NO_HISTORY = digest(to_json([]))
_READERS = {"read_file", "describe_table", "query_tables"}


@dataclass(frozen=True)
class ConversationSoFar:
    history: list[tuple[str, str]]
    """The roles and texts, as authors' code gets them."""
    earlier: EarlierTurns


async def conversation_of(mission: MissionContext) -> ConversationSoFar:
    row = mission.row
    assert row.history
    if row.history == NO_HISTORY:
        return ConversationSoFar([], EarlierTurns())
    found = await documents.get_all(mission.db, row, [row.history, row.earlier_turns])
    history = [(role, await mission.vault.hide(text)) for role, text in cast(list[list[str]], found[row.history])]
    if not row.earlier_turns:
        # An older version admitted it.
        plain = [{"role": role, "text": text} for role, text in history]
        return ConversationSoFar(history, EarlierTurns.model_validate({"turns": plain}))
    return ConversationSoFar(
        history, await mission.vault.hide_turns(EarlierTurns.model_validate(found[row.earlier_turns]))
    )


async def attachments(mission: MissionContext, work: Assignment | None, *, bare: bool = False) -> Part:
    """For an attempt, or for a stage. An agent that cannot read files is shown nothing of what they hold."""
    known, may_see = mission.pinned.materials, not (work and _READERS.isdisjoint(work.toolset.tools))
    files: dict[str, JsonObject] = {}
    for path, file in zip(attached_paths(mission), mission.files, strict=True):
        if preview := may_see and known.previews.get(file.name):
            files[path] = await mission.vault.hide(preview.model_dump(exclude_defaults=True))
        else:
            files[path] = {"from": "earlier in this conversation"} if file in known.earlier_files else {}
    return materials.attachments(files, work.toolset.tools if work and not work.has_executor else (), bare=bare)


async def files_at_hand(mission: MissionContext, work: Assignment) -> list[Part]:
    """What a direct agent is shown beside the request. Attached files are what it is about, if there are any."""
    if mission.files:
        return [await attachments(mission, work, bare=True)]
    return [materials.tree(await mission.vault.hide(mission.pinned.materials.tree), bare=True)]


def has_only_tables(mission: MissionContext, work: Assignment) -> bool:
    names = [file.name for file in mission.files]
    return bool(names) and "query_tables" in work.toolset.tools and all(map(previews.is_table, names))


async def agents_file(mission: MissionContext) -> Part:
    return materials.agents_file(await mission.vault.hide(mission.pinned.materials.agents_file))


async def for_stage(
    mission: MissionContext, env: AppEnvironment, operation: str, conversation: ConversationSoFar
) -> list[Part]:
    if operation == "review":
        return [await agents_file(mission)]
    parts = [conversation_prompts.as_section(conversation.earlier), await attachments(mission, None)]
    if operation != "plan":
        return parts
    workspace, lines = mission.workspace, [*mission.pinned.materials.tree] if mission.recording else []
    if workspace and workspace == str(env.workspace) and mission.reads_live and reads_freely(mission.pinned.release):
        lines = await mission.vault.hide(await asyncio.to_thread(previews.tree, Path(workspace)))
    return [await agents_file(mission), materials.tree(lines), materials.limits(mission.pinned.limits), *parts]
