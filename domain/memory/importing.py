"""Parsing and checking the records of a memory import. One fault refuses the whole import."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, cast

from ..base import fingerprint
from ..checks import checked
from ..errors import InvalidInput
from ..lenient import lower
from ..text import clip
from .records import Content, MemoryScope, Record, one_scope, placed, screened

MOST_IMPORTED = 200_000

_NEXT = re.compile(r"\S")
_FIELDS = {name.replace("_", ""): name for name in Record.model_fields}
_FORM = 'write one JSON object on each line, such as {"text": "We invoice in euros"}'


def json_values(text: str, source: str) -> Iterator[Any]:
    """The values of JSON Lines, or the items of a JSON list."""
    decoder, at = json.JSONDecoder(), 0
    while start := _NEXT.search(text, at):
        try:
            value, at = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"{source} is not JSON ({clip(str(error), 200)}): {_FORM}") from None
        yield from cast(list[object], value) if isinstance(value, list) else [value]


def read_records(
    given: Iterable[object], default: MemoryScope, now: datetime, redact: Callable[[str], str]
) -> list[Record]:
    """`default` is the scope of those that name none."""
    items: list[object] = []
    for item in given:
        if len(items) == MOST_IMPORTED:
            raise InvalidInput(f"an import takes at most {MOST_IMPORTED:,} records: split it")
        items.append(item)
    records: list[Record] = []
    for number, item in enumerate(items, 1):
        try:
            records.append(_record(_spelled(item), default, now, redact))
        except InvalidInput as error:
            raise InvalidInput(f"record {number} cannot be imported, so none was: {error}") from None
    return records


def _spelled(item: object) -> dict[str, Any]:
    if not isinstance(item, Mapping | Record):
        raise InvalidInput(f"it is not an object: {_FORM}")
    fields: dict[str, Any] = {}
    for key, value in dict(cast(Mapping[object, object], item)).items():
        if not (name := _FIELDS.get(re.sub(r"[-_\s]", "", str(key).lower()))):
            raise InvalidInput(f"{key!r:.60} is not a field. Those are: {', '.join(_FIELDS.values())}")
        if name in fields:
            raise InvalidInput(f"{name} is given twice: keep one")
        fields[name] = value.strip() if isinstance(value, str) and name != "user" else value
    # An empty user may be a name that was lost, and the record must not become the org's by that.
    return {name: value for name, value in fields.items() if value is not None and (value != "" or name == "user")}


def _record(fields: dict[str, Any], default: MemoryScope, now: datetime, redact: Callable[[str], str]) -> Record:
    owners = [str(value) if type(value) is int else value for value in (fields.get("user"), fields.get("project"))]
    scope, named = one_scope(*owners), lower(fields.get("scope"))
    if scope == MemoryScope() and named != "org":
        scope = default
    if named not in (None, scope.name):
        raise InvalidInput(
            f"its scope is {named!r:.40}, but it would belong to {scope}: "
            "give 'user' with a user, 'project' with a project, or 'org' with neither"
        )
    times = dict.fromkeys(("created_at", "updated_at"), fields.get("updated_at") or fields.get("created_at") or now)
    hidden = screened({name: fields[name] for name in Content.model_fields if name in fields}, redact)
    record = checked(Record, {"id": "new"} | times | fields | hidden | placed(scope))
    if not all(1970 <= time.year < 9000 for time in (record.created_at, record.updated_at)):
        raise InvalidInput("a time is before 1970 or far in the future: correct it, or leave it out")
    # An id that follows from the content makes a second import of the same file add nothing.
    id = record.id if "id" in fields else f"mem-{fingerprint([str(scope), record.kind, record.text])[:12]}"
    zoned = {name: (time := getattr(record, name)).replace(tzinfo=time.tzinfo or UTC) for name in times}
    return record.model_copy(update={"id": id, **zoned})
