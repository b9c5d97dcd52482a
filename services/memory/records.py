"""`Client.memory`: adding, searching, changing, merging, forgetting, exporting and importing records."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from ...adapters.postgres.database import Database
from ...adapters.postgres.memory import ideas, records
from ...adapters.postgres.memory.recall import Search
from ...adapters.redaction import redact
from ...domain.base import check_id
from ...domain.checks import check_count, check_flags, check_ids, checked
from ...domain.errors import InvalidInput
from ...domain.memory.importing import read_records
from ...domain.memory.records import (
    MOST_LISTED,
    TEXT_OF_A_COMMIT,
    Content,
    Forgotten,
    Imported,
    Merge,
    Record,
    check_revision,
    merged,
    one_scope,
    placed,
    scope_of,
    screened,
    visible,
)
from ...domain.memory.similarity import clusters
from ...domain.missions.request import check_name, check_text

_BATCH = 250


def _given(**fields: object) -> dict[str, Any]:
    """Those that are not None, checked and without their secrets."""
    return screened({name: value for name, value in fields.items() if value is not None}, redact)


def _batches(given: Sequence[Record]) -> Iterator[Sequence[Record]]:
    start = size = 0
    for at, record in enumerate(given):
        if at - start == _BATCH or size + len(record.text) > TEXT_OF_A_COMMIT:
            yield given[start:at]
            start, size = at, 0
        size += len(record.text)
    if given:
        yield given[start:]


class Memory:
    """An org's records. It is `Client.memory`.

    A record belongs to a `user`, to a `project`, which is an App's name, or with neither to the whole org.
    """

    def __init__(self, db: Database, org: str) -> None:
        self._db = db
        self._org = org

    async def add(
        self,
        text: str,
        *,
        user: str | None = None,
        project: str | None = None,
        kind: str = "fact",
        tags: Sequence[str] = (),
        cites: Sequence[str] = (),
    ) -> Record:
        """Store a record. If its scope has that text and kind, that record is returned, with these tags added."""
        scope, content = (
            one_scope(user, project),
            checked(Content, _given(text=text, kind=kind, tags=tags, cites=cites)),
        )
        async with records.writing(self._db, self._org) as writer:
            await ideas.check_exist(writer.connection, self._org, content.cites)
            return await writer.add(f"mem-{secrets.token_hex(6)}", scope, content)

    async def get(self, id: str) -> Record:
        """One record, archived or not."""
        async with self._db.connection() as connection:
            return (await records.get(connection, self._org, [check_id(id, "record id")]))[0]

    async def search(
        self,
        query: str,
        *,
        user: str | None = None,
        project: str | None = None,
        kind: str | None = None,
        tags: Sequence[str] = (),
        archived: bool = False,
        limit: int = 10,
    ) -> Sequence[Record]:
        """The closest records that a Mission of this user and project would read: theirs, and the org's."""
        scopes, wanted = visible(user, project), _given(kind=kind, tags=tags)
        query, limit = check_text(query), check_count(limit, "the limit", MOST_LISTED)
        check_flags(archived=archived)
        async with self._db.connection() as connection:
            return await Search(connection, self._org, scopes, archived=archived, **wanted).best(query, limit)

    async def list(
        self, *, user: str | None = None, project: str | None = None, archived: bool = False, limit: int = 50
    ) -> Sequence[Record]:
        """One user's or project's records, or else those of every scope. The last written come first."""
        test, owner = records.within(one_scope(user, project))
        check_flags(archived=archived)
        rest = f"{test} AND archived = $3 ORDER BY position DESC LIMIT {check_count(limit, 'the limit', MOST_LISTED)}"
        async with self._db.connection() as connection:
            return [*(await records.select(connection, self._org, rest, owner, archived)).values()]

    async def update(
        self,
        id: str,
        *,
        revision: int,
        text: str | None = None,
        kind: str | None = None,
        tags: Sequence[str] | None = None,
        cites: Sequence[str] | None = None,
    ) -> Record:
        """Replace what is given. It is `Refused` unless the record is still at the `revision` that you saw."""
        check_count(revision, "the revision", 10**9)
        if not (changes := _given(text=text, kind=kind, tags=tags, cites=cites)):
            raise InvalidInput("there is nothing to update: give a text, a kind, tags or citations")
        async with records.writing(self._db, self._org) as writer:
            [record] = await writer.get(check_id(id, "record id"))
            check_revision(record, revision)
            await ideas.check_exist(writer.connection, self._org, {*changes.get("cites", ())} - {*record.cites})
            return await writer.change(record, **changes)

    async def _change(self, id: str, **changes: Any) -> Record:
        async with records.writing(self._db, self._org) as writer:
            return await writer.change(*await writer.get(check_id(id, "record id")), **changes)

    async def archive(self, id: str) -> Record:
        """Take a record out of recall, until it is restored."""
        return await self._change(id, archived=True)

    async def restore(self, id: str) -> Record:
        """Bring an archived record back."""
        return await self._change(id, archived=False)

    async def move(self, id: str, *, user: str | None = None, project: str | None = None) -> Record:
        """Give a record to a user, to a project or, with neither, to the whole org."""
        return await self._change(id, **placed(one_scope(user, project)))

    async def confirm(self, id: str) -> Record:
        """Say that a record helped, which ranks it higher wherever it matches."""
        async with records.writing(self._db, self._org) as writer:
            return await writer.confirm(*await writer.get(check_id(id, "record id")))

    async def duplicates(self, *, user: str | None = None, project: str | None = None) -> Sequence[Sequence[Record]]:
        """Groups of near-copies, each within one scope and with its oldest first. By default in every scope."""
        async with self._db.connection() as connection:
            buckets = await records.buckets(connection, self._org, one_scope(user, project))
            found = await records.find(connection, self._org, {id for bucket in buckets for id in bucket})
        texts = {each.id: each.text for each in sorted(found.values(), key=lambda each: (each.created_at, each.id))}
        return [[found[id] for id in group] for group in await asyncio.to_thread(clusters, buckets, texts)]

    async def merge(self, keep: str, *others: str, divergent: bool = False, confirm: bool = False) -> Merge:
        """Keep one record and archive the others. It only previews unless `confirm`.

        Texts that differ are `Refused` unless `divergent` consents to that.
        """
        check_flags(divergent=divergent, confirm=confirm)
        async with records.writing(self._db, self._org) as writer:
            chosen = await writer.get(*check_ids([keep, *others], "record id"))
            merge = merged(chosen, writer.now, consent=divergent, confirm=confirm)
            if confirm:
                await writer.write(*merge.archived, merge.kept)
            return merge

    async def forget(self, *ids: str, by: str | None = None, confirm: bool = False) -> Sequence[Forgotten]:
        """Delete records for good, leaving an audit entry for each. It only previews unless `confirm`."""
        check_flags(confirm=confirm)
        async with records.writing(self._db, self._org) as writer:
            entries = [
                Forgotten(id=each.id, scope=each.scope, by=check_name(by), time=writer.now if confirm else None)
                for each in await writer.get(*check_ids(ids, "record id"))
            ]
            if confirm:
                await writer.forget(entries)
            return entries

    async def audit(self, *, limit: int = 50) -> Sequence[Forgotten]:
        """The records that were forgotten, the latest first."""
        async with self._db.connection() as connection:
            return await records.forgotten(connection, self._org, None, check_count(limit, "the limit", 10**9))

    async def export(self, *, user: str | None = None, project: str | None = None) -> AsyncIterator[Record]:
        """One user's or project's records, or else all. Archived ones are among them."""
        (test, owner), after = records.within(one_scope(user, project)), 0
        while True:
            async with self._db.connection() as connection:
                rest = f"{test} AND position > $3 ORDER BY position LIMIT {MOST_LISTED}"
                page = await records.select(connection, self._org, rest, owner, after)
            if not page:
                return
            after = max(page)
            for record in page.values():
                yield record

    async def import_records(
        self, records: Iterable[Record | Mapping[str, Any]], *, user: str | None = None, project: str | None = None
    ) -> Imported:
        """Add records, of which only `text` is required. Those that name no scope get the one given here.

        One fault refuses them all. If an import breaks off, run it again: repeats add nothing.
        """
        given = await asyncio.to_thread(read_records, records, one_scope(user, project), datetime.now(UTC), redact)
        fates: dict[str, list[str]] = {name: [] for name in Imported.model_fields}
        for batch in _batches(given):
            await self._import(batch, fates)
        counts = {name: len(fates[name]) for name in ("added", "known")}
        return Imported.model_validate(fates | counts)

    async def _import(self, batch: Sequence[Record], fates: Mapping[str, Any]) -> None:
        def said(record: Record) -> object:
            return scope_of(record), record.kind, record.text

        rows = await asyncio.to_thread(lambda: [records.row_of(self._org, each) for each in batch])
        async with records.writing(self._db, self._org) as writer:
            ids, new = [each.id for each in batch], list[Any]()
            gone = {each.id for each in await records.forgotten(writer.connection, self._org, ids, _BATCH)}
            stored = await records.find(writer.connection, self._org, ids)
            live = {*map(said, await writer.twins([(scope_of(each), each) for each in batch]))}
            for record, row in zip(batch, rows, strict=True):
                if record.id in gone:
                    fate = "forgotten"
                elif there := stored.get(record.id):
                    fate = "known" if said(there) == said(record) else "conflicts"
                elif not record.archived and said(record) in live:
                    fate = "known"
                else:
                    fate, stored[record.id] = "added", record
                    live.update([] if record.archived else [said(record)])
                    new.append(row)
                fates[fate].append(record.id)
            await writer.put(new)
