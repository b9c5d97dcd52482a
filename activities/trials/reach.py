"""Which tools may run in a trial. A tool is known by its code, since an App may give its own a built-in one's name."""

from typing import Literal

from ...authoring.tools import AnyTool
from ...domain.trials.recording import RecordedCall
from ...toolkit.artifacts import read_artifact, save_artifact
from ...toolkit.asking import ask_user, request_plan, request_revision
from ...toolkit.discovery import activate_tools, read_skill, search_tools
from ...toolkit.files.tools import list_files, read_file, search_files
from ...toolkit.files.writing import edit_file, write_file
from ...toolkit.tables.tools import describe_table, query_tables
from ...toolkit.teamwork import delegate, hand_over, post_note, read_notes
from ...toolkit.waiting import sleep, wait_for_event

ToolReach = Literal["mission", "folder", "world"]
"""What a tool touches: only the Mission's own rows, only the folder that it works in, or anything at all."""

_OF_THE_MISSION: list[AnyTool] = [
    *(read_artifact, save_artifact, ask_user, request_plan, request_revision, sleep, wait_for_event),
    *(activate_tools, read_skill, search_tools, delegate, hand_over, post_note, read_notes),
]
_OF_THE_FOLDER: list[AnyTool] = [
    list_files,
    read_file,
    search_files,
    write_file,
    edit_file,
    describe_table,
    query_tables,
]


def reach_of(tool: AnyTool) -> ToolReach:
    if any(tool.function is each.function for each in _OF_THE_MISSION):
        return "mission"
    return "folder" if any(tool.function is each.function for each in _OF_THE_FOLDER) else "world"


def is_a_wait(tool: AnyTool) -> bool:
    return tool.function in (sleep.function, wait_for_event.function)


def is_settled_by(tool: AnyTool, recorded: RecordedCall) -> bool:
    """Whether a tool of the Mission need not run. A sleep tells the time, and guidance may have broken off a wait."""
    return tool.function is sleep.function or (tool.function is wait_for_event.function and recorded.failed)
