"""The output of the `perdure memory` commands, and the work of those that take more than one step."""

import json
from collections.abc import Sequence
from pathlib import Path

from ...client import Client
from ...domain.errors import InvalidInput
from ...domain.memory.importing import json_values
from ...domain.memory.records import Forgotten, Merge, Record
from ..output.console import Lines, command, fitted, note, out, out_json, sender, table
from ..output.render import count, moment

_LARGEST_FILE = 128 * 2**20


def _scope(record: Record) -> str:
    return f"{record.scope} {record.user or record.project or ''}".strip()


def listing(records: Sequence[Record]) -> Lines:
    return fitted(
        table(("ID", "REV", "SCOPE", "KIND", "TEXT"), [[r.id, r.revision, _scope(r), r.kind, r.text] for r in records])
    )


def details(record: Record) -> Lines:
    facts = {
        "Scope": _scope(record),
        "Kind": record.kind,
        "Tags": ", ".join(record.tags),
        "Cites": ", ".join(record.cites),
        "Mission": record.mission,
        "Helped": record.confirmations and count(record.confirmations, "time"),
        "Changed": moment(record.updated_at),
    }
    heading = f"{record.id}, revision {record.revision}{', archived' if record.archived else ''}"
    return [heading, *(f"{name}: {value}" for name, value in facts.items() if value), "", record.text]


def groups(found: Sequence[Sequence[Record]], org: str) -> Lines:
    return [
        line
        for group in found
        for line in (*listing(group), command("memory", "merge", *(each.id for each in group), org=org), "")
    ][:-1]


def merging(merge: Merge) -> Lines:
    if merge.confirmed:
        return ["Kept:", *listing([merge.kept]), "Archived:", *listing(merge.archived)]
    remedy = "The texts differ, so add --divergent --yes" if merge.divergent else "Add --yes"
    preview = f"This was a preview. {remedy} to merge them."
    return ["Would keep:", *listing([merge.kept]), "Would archive:", *listing(merge.archived), preview]


def audit_log(entries: Sequence[Forgotten]) -> Lines:
    return fitted(
        table(
            ("ID", "SCOPE", "FORGOTTEN", "BY"), [[each.id, each.scope, moment(each.time), each.by] for each in entries]
        )
    )


async def moved(client: Client, id: str, user: str | None, project: str | None, everyone: bool) -> Record:
    if [user is not None, project is not None, everyone].count(True) != 1:
        raise InvalidInput("say where the record goes: give one of --user, --project and --everyone")
    return await client.memory.move(id, user=user, project=project)


async def forgetting(ids: Sequence[str], by: str | None, yes: bool, org: str, as_json: bool) -> None:
    async with await Client.connect(org=org) as client:
        entries = await client.memory.forget(*ids, by=sender(by), confirm=yes)
        if as_json:
            out_json(entries)
        elif yes:
            out(f"Forgot {count(len(entries), 'record')}.")
        else:
            out("Would forget:", *listing([await client.memory.get(each.id) for each in entries]))
    if not yes:
        note("This was a preview. To forget for good, add --yes.")


async def exporting(user: str | None, project: str | None, org: str, as_json: bool) -> None:
    async with await Client.connect(org=org) as client:
        records = client.memory.export(user=user, project=project)
        if as_json:
            out_json([each async for each in records])
        else:
            async for each in records:
                out_json(each, indent=None)


def _read(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(_LARGEST_FILE + 1)
        if len(content) > _LARGEST_FILE:
            raise InvalidInput(f"{file} is over {_LARGEST_FILE >> 20} MiB: split it")
        return content.decode(json.detect_encoding(content))
    except OSError as error:
        raise InvalidInput(f"cannot read {file} ({error.strerror}): check the path") from None
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{file} is not Unicode text, from byte {error.start:,} on: save it as UTF-8") from None


async def importing(file: Path, user: str | None, project: str | None, org: str, as_json: bool) -> None:
    records = json_values(_read(file), str(file))
    async with await Client.connect(org=org) as client:
        done = await client.memory.import_records(records, user=user, project=project)
    if as_json:
        out_json(done)
        return
    out(f"Added {count(done.added, 'record')}. Already there: {done.known:,}.")
    for ids, why in ((done.conflicts, "the id is there with other content"), (done.forgotten, "it was forgotten")):
        out(*(f"Left out {id}: {why}" for id in ids))
