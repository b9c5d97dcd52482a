"""The commands of `perdure memory`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..options import JsonOption

MemoryOrgOption = Annotated[str, Option("--org", metavar="ORG", help="The org whose memory it is.")]
RecordIdArgument = Annotated[str, Argument(metavar="ID", help="The record's id.")]
User = Annotated[str | None, Option("--user", metavar="NAME", help="The scope of this user.")]
Project = Annotated[str | None, Option("--project", metavar="APP", help="The scope of the App with this name.")]
KindOption = Annotated[
    str | None, Option("--kind", metavar="KIND", help="A short word, such as fact, preference or lesson.")
]
Tags = Annotated[list[str] | None, Option("--tag", metavar="TAG", help="A tag. Repeatable.")]
Cites = Annotated[
    list[str] | None, Option("--cite", metavar="IDEA", help="An idea that it is evidence on. Repeatable.")
]
Archived = Annotated[bool, Option("--archived", help="The archived records, in place of the others.")]
Limit = Annotated[int, Option(metavar="N", min=1, max=1000, help="At most this many.")]
Yes = Annotated[bool, Option("--yes", help="Really do it. Without this it only previews.")]


def add(
    text: Annotated[str, Argument(metavar="TEXT", help="What to remember.")],
    user: User = None,
    project: Project = None,
    kind: KindOption = "fact",
    tag: Tags = None,
    cite: Cites = None,
    org: MemoryOrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Store a record and print its id. It is the whole org's, unless given --user or --project."""
    from ..output.reporting import report

    report(
        org,
        as_json,
        lambda client: client.memory.add(
            text, user=user, project=project, kind=kind or "", tags=tag or (), cites=cite or ()
        ),
        lambda record: [record.id],
    )


def search(
    query: Annotated[str, Argument(metavar="QUERY", help="Words that the record would use.")],
    user: User = None,
    project: Project = None,
    kind: KindOption = None,
    tag: Tags = None,
    archived: Archived = False,
    limit: Limit = 10,
    org: MemoryOrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Find records, the closest first: the org's, and those of --user and --project."""
    from ..output.reporting import report
    from .records import listing

    report(
        org,
        as_json,
        lambda client: client.memory.search(
            query, user=user, project=project, kind=kind, tags=tag or (), archived=archived, limit=limit
        ),
        listing,
        "No record matches."
        if user or project
        else "No record matches. A user's or a project's are searched with --user or --project.",
    )


def list_records(
    user: User = None,
    project: Project = None,
    archived: Archived = False,
    limit: Limit = 50,
    org: MemoryOrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """List the records of one user or project, or else of every scope. The last written come first."""
    from ..output.reporting import report
    from .records import listing

    report(
        org,
        as_json,
        lambda client: client.memory.list(user=user, project=project, archived=archived, limit=limit),
        listing,
        "There are no records.",
    )


def show(id: RecordIdArgument, org: MemoryOrgOption = "default", as_json: JsonOption = False) -> None:
    """Show one record in full."""
    from ..output.reporting import report
    from .records import details

    report(org, as_json, lambda client: client.memory.get(id), details)


def update(
    id: RecordIdArgument,
    revision: Annotated[int, Option(metavar="N", min=1, help="The revision that you saw.")],
    text: Annotated[str | None, Argument(metavar="TEXT", help="Its new text.")] = None,
    kind: KindOption = None,
    tag: Tags = None,
    cite: Cites = None,
    org: MemoryOrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Replace a record's text, kind, tags or citations. `--tag ''` leaves no tags, and `--cite ''` no citations.

    It exits with 1 if the record has changed since that revision.
    """
    from ..output.reporting import report
    from .records import details

    tags, cites = (each and [*filter(None, each)] for each in (tag, cite))
    report(
        org,
        as_json,
        lambda client: client.memory.update(id, revision=revision, text=text, kind=kind, tags=tags, cites=cites),
        details,
    )


def confirm(id: RecordIdArgument, org: MemoryOrgOption = "default", as_json: JsonOption = False) -> None:
    """Say that a record helped, which ranks it higher wherever it matches."""
    from ..output.reporting import report
    from .records import details

    report(org, as_json, lambda client: client.memory.confirm(id), details)


def archive(id: RecordIdArgument, org: MemoryOrgOption = "default", as_json: JsonOption = False) -> None:
    """Take a record out of recall, until it is restored."""
    from ..output.reporting import report
    from .records import details

    report(org, as_json, lambda client: client.memory.archive(id), details)


def restore(id: RecordIdArgument, org: MemoryOrgOption = "default", as_json: JsonOption = False) -> None:
    """Bring an archived record back."""
    from ..output.reporting import report
    from .records import details

    report(org, as_json, lambda client: client.memory.restore(id), details)


def move(
    id: RecordIdArgument,
    user: User = None,
    project: Project = None,
    everyone: Annotated[bool, Option("--everyone", help="The scope of the whole org.")] = False,
    org: MemoryOrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Give a record to --user, --project or --everyone."""
    from ..output.reporting import report
    from .records import details, moved

    report(org, as_json, lambda client: moved(client, id, user, project, everyone), details)


def duplicates(
    user: User = None, project: Project = None, org: MemoryOrgOption = "default", as_json: JsonOption = False
) -> None:
    """Find groups of near-copies, each within one scope."""
    from ..output.reporting import report
    from .records import groups

    report(
        org,
        as_json,
        lambda client: client.memory.duplicates(user=user, project=project),
        lambda found: groups(found, org),
        "There are no near-copies.",
    )


def merge(
    keep: Annotated[str, Argument(metavar="KEEP", help="The record whose text stays.")],
    others: Annotated[list[str], Argument(metavar="ID...", help="Those to archive.")],
    divergent: Annotated[bool, Option("--divergent", help="Consent to merging texts that differ.")] = False,
    yes: Yes = False,
    org: MemoryOrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Keep one record, with the tags, citations and confirmations of the others, and archive those."""
    from ..output.reporting import report
    from .records import merging

    report(org, as_json, lambda client: client.memory.merge(keep, *others, divergent=divergent, confirm=yes), merging)


def forget(
    ids: Annotated[list[str], Argument(metavar="ID...", help="The records' ids.")],
    yes: Yes = False,
    by: Annotated[str | None, Option("--by", metavar="NAME", help="Who is recorded. By default your login.")] = None,
    org: MemoryOrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Delete records for good. Each leaves an audit entry without its content."""
    from ..execution import execute
    from .records import forgetting

    execute(forgetting(ids, by, yes, org, as_json))


def audit(
    limit: Annotated[int, Option(metavar="N", min=1, help="At most this many.")] = 50,
    org: MemoryOrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """List the records that were forgotten, with when and by whom."""
    from ..output.reporting import report
    from .records import audit_log

    report(org, as_json, lambda client: client.memory.audit(limit=limit), audit_log, "Nothing has been forgotten.")


def export(
    user: User = None, project: Project = None, org: MemoryOrgOption = "default", as_json: JsonOption = False
) -> None:
    """Print the records of one user or project, or else all, as JSON Lines. With --json, as one list."""
    from ..execution import execute
    from .records import exporting

    execute(exporting(user, project, org, as_json))


def import_records(
    file: Annotated[Path, Argument(metavar="FILE", help="JSON Lines, or a JSON list. Only `text` is required.")],
    user: User = None,
    project: Project = None,
    org: MemoryOrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Add a file's records. Those that name no scope get that of --user or --project, or else the org's.

    It changes no record that is there, and one fault refuses the whole file.
    """
    from ..execution import execute
    from .records import importing

    execute(importing(file, user, project, org, as_json))


COMMANDS = (
    *(add, search, list_records, show, update, confirm, archive, restore, move),
    *(duplicates, merge, forget, audit, export, import_records),
)
