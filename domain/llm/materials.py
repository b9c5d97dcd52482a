"""What a Mission has to work with, as its prompts tell it: files, the workspace, AGENTS.md and the limits."""

from collections.abc import Collection, Mapping, Sequence

from pydantic import Field

from ..base import Frozen, JsonObject
from ..missions.budget import caps
from ..missions.request import Attachment
from ..releases.release import Limits
from .fitting import Part
from .prompts import data, listing, passage, section

AGENTS_FILE = "AGENTS.md"
_ATTACHED = "Attached files, in the workspace"


class FilePreview(Frozen):
    """`shape` is such as "text, 1,204 lines", and `start` is how the file begins."""

    shape: str
    start: str = ""


class Materials(Frozen):
    """What admission found. `earlier_files` and `earlier_artifacts` are from the conversation's earlier Missions."""

    previews: dict[str, FilePreview] = Field(default_factory=dict[str, FilePreview])
    earlier_files: tuple[Attachment, ...] = ()
    earlier_artifacts: tuple[str, ...] = ()
    agents_file: str = ""
    tree: tuple[str, ...] = ()
    """A short list of the workspace's files."""


def attachments(files: Mapping[str, JsonObject], tools: Collection[str], *, bare: bool = False) -> Part:
    """`files` has what is known of each, by its path. `tools` are those of the model that reads this.

    A `bare` list has no heading and no advice.
    """
    lead: list[str] = []
    if "read_file" in tools:
        lead.append("You can read them: call read_file with the path.")
    if "query_tables" in tools:
        lead.append("To count, sum or filter the rows of a table, call query_tables.")
    if any("start" in known for known in files.values()):
        lead.append('"start" is only how a file begins.')

    def text(items: Sequence[object]) -> str:
        more = f"There are {len(files) - len(items):,} more." if len(items) < len(files) else ""
        listed = "\n".join(filter(None, [data("files", items), more])) if items else ""
        return listed if bare or not listed else section(_ATTACHED, "\n".join(filter(None, [" ".join(lead), listed])))

    def paths(characters: int) -> str:
        names = list(files)
        return text(names[: max(1, len(names) * characters // sum(len(name) + 6 for name in names))])

    whole = text([{"path": path, **known} if known else path for path, known in files.items()])
    return Part("the attached files", whole, paths, priority=2)


def earlier_artifacts(names: Sequence[str]) -> Part:
    title = "Artifacts from earlier in this conversation. Read one with read_artifact"
    return listing("the conversation's artifacts", title, "artifacts", "\n".join(names), priority=1)


def agents_file(text: str) -> Part:
    """The workspace's owner wrote it for agents, so it is instructions and not data."""
    return passage(AGENTS_FILE, f"The workspace's {AGENTS_FILE}, which work in it must follow", text, priority=3)


def tree(lines: Sequence[str], *, bare: bool = False) -> Part:
    title = "" if bare else "Files in the workspace"
    return listing("the workspace's files", title, "workspace", "\n".join(lines), priority=2)


def limits(given: Limits) -> Part:
    said = [
        f"A Task's agent can call tools in at most {given.max_turns} replies, so split work that needs more.",
        f"At most {given.max_concurrency} Tasks run at once.",
    ]
    if budget := [f"{name.replace('_', ' ')} {cap:,.10g}" for name, cap in caps(given).items()]:
        said.append(f"The budget for all Tasks together: {', '.join(budget)}.")
    return Part("the limits", section("Limits", said), priority=2)
