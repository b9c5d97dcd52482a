"""Memory's records, and the rules for changing them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, cast

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from ..base import Frozen, Id, JsonObject, Text, check_id, storable_json, to_json
from ..checks import checked
from ..errors import InvalidInput, Refused
from ..lenient import Ids, commas
from ..missions.request import MAX_NAME
from ..secrets import in_strings
from ..text import clip, storable

ScopeName = Literal["user", "project", "org"]

LONGEST_TEXT = 4000
MOST_LABELS = 32
MOST_LISTED = 1000
TEXT_OF_A_COMMIT = 50_000
"""Indexing takes longer the more text there is, and the org's other writers wait for it."""


@dataclass(frozen=True)
class MemoryScope:
    """Whose records: a user's, a project's or, with neither, the org's."""

    user: str | None = None
    project: str | None = None

    @property
    def name(self) -> ScopeName:
        return "user" if self.user else "project" if self.project else "org"

    def __str__(self) -> str:
        return f"{self.name} {self.user or self.project}" if self.user or self.project else "the org"


def visible(user: object, project: object) -> list[MemoryScope]:
    """The scopes that a Mission of this user and project reads, the narrowest first."""
    scopes = [MemoryScope()]
    if project is not None:
        scopes.insert(0, MemoryScope(project=check_id(project, "project")))
    if user is not None:
        if not (isinstance(user, str) and user and len(user) <= MAX_NAME):
            raise InvalidInput(f"the user is not a name of 1 to {MAX_NAME} characters: give one, or leave it out")
        scopes.insert(0, MemoryScope(user=storable(user)))
    return scopes


def one_scope(user: object, project: object) -> MemoryScope:
    if user is not None and project is not None:
        raise InvalidInput("a record has one scope: give a user, a project, or neither for the whole org")
    return visible(user, project)[0]


def _text(text: str) -> str:
    if not (text := text.replace("\r\n", "\n").strip()):
        raise ValueError("it is empty: give some")
    if len(text) > LONGEST_TEXT:
        raise ValueError(f"it is over {LONGEST_TEXT:,} characters: store each fact as a record of its own")
    return text


def _label(text: str) -> str:
    if not 1 <= len(label := " ".join(text.split()).lower()) <= 64 or "," in label:
        raise ValueError("give 1 to 64 characters, with no comma")
    return label


def _few(items: tuple[str, ...]) -> tuple[str, ...]:
    if len(unique := tuple(dict.fromkeys(items))) > MOST_LABELS:
        raise ValueError(f"there are over {MOST_LABELS}: keep fewer")
    return unique


def _ids(items: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(check_id(each, "idea id") for each in _few(items))


Label = Annotated[Text, AfterValidator(_label)]


class Content(Frozen):
    """What a record says, as its writer gives it."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    text: Annotated[Text, AfterValidator(_text)] = Field(description="At most 4,000 characters.")
    kind: Label = Field(default="fact", description="Any short word, such as `fact`, `preference` or `lesson`.")
    tags: Annotated[tuple[Label, ...], BeforeValidator(commas), AfterValidator(_few)] = Field(
        default=(), description="In lower case. Search finds their words too."
    )
    cites: Annotated[Ids, AfterValidator(_ids)] = Field(default=(), description="The ideas that it is evidence on.")


def screened(given: Mapping[str, object], hide: Callable[[str], str]) -> dict[str, Any]:
    """Some fields of `Content`, checked and without their secrets. Text past the limit is not even searched."""
    plain = cast(JsonObject, storable_json(given))
    checked(Content, {"text": "-"} | plain)
    return checked(Content, {"text": "-"} | in_strings(plain, hide)).model_dump(include={*given})


class Record(Content):
    """One thing that is remembered."""

    id: Id
    scope: ScopeName
    user: str | None = None
    project: str | None = None
    revision: int = Field(default=1, ge=1, le=10**9, description="Rises with every change but a confirmation.")
    mission: Id | None = Field(default=None, description="The last Mission that wrote it, if any has.")
    confirmations: int = Field(default=0, ge=0, le=10**9, description="How often it was said to have helped.")
    archived: bool = False
    created_at: datetime
    updated_at: datetime


def scope_of(record: Record) -> MemoryScope:
    return MemoryScope(record.user, record.project)


def placed(scope: MemoryScope) -> dict[str, Any]:
    return {"scope": scope.name, "user": scope.user, "project": scope.project}


def revised(record: Record, now: datetime, **changes: Any) -> Record:
    """The record itself, if that changes nothing but its writer."""
    changed = checked(Record, dict(record) | changes)
    if changed.model_copy(update={"mission": record.mission}) == record:
        return record
    return changed.model_copy(update={"revision": record.revision + 1, "updated_at": now})


def check_revision(record: Record, seen: int) -> None:
    if record.revision != seen:
        raise Refused(f"record {record.id} is at revision {record.revision}, not {seen}: read it again, then decide")


def labels_of(contents: Sequence[Content]) -> dict[str, tuple[str, ...]]:
    """The tags and citations of all of them."""
    return {
        "tags": tuple(tag for each in contents for tag in each.tags),
        "cites": tuple(id for each in contents for id in each.cites),
    }


class Merge(Frozen):
    """What merging did or, unless `confirmed`, would do."""

    kept: Record = Field(description="With the others' tags, citations and confirmations. Its text is unchanged.")
    archived: tuple[Record, ...]
    divergent: bool = Field(description="Whether the texts differ by more than case, spacing and a final full stop.")
    confirmed: bool


def _essence(text: str) -> str:
    return re.sub(r"\s+", " ", unicodedata.normalize("NFKC", text).casefold()).rstrip(" .!。")


def merged(records: Sequence[Record], now: datetime, *, consent: bool, confirm: bool) -> Merge:
    """The first record takes in the others."""
    kept, *others = records
    if not others:
        raise InvalidInput("a merge takes two records or more: give the one to keep, and then the others")
    for each in records:
        if each.archived:
            raise Refused(f"record {each.id} is archived: restore it, or leave it out")
        if scope_of(each) != scope_of(kept):
            raise Refused(f"{kept.id} belongs to {scope_of(kept)}, and {each.id} to {scope_of(each)}: move one first")
    divergent = [each for each in others if _essence(each.text) != _essence(kept.text)]
    if divergent and confirm and not consent:
        raise Refused(
            f"{divergent[0].id} says {clip(divergent[0].text, 200)!r}, which differs from {kept.id}: "
            "to keep only the first text, consent with --divergent, or divergent=True"
        )
    return Merge(
        kept=revised(kept, now, confirmations=sum(each.confirmations for each in records), **labels_of(records)),
        archived=tuple(revised(each, now, archived=True, confirmations=0) for each in others),
        divergent=bool(divergent),
        confirmed=confirm,
    )


class Forgotten(Frozen):
    """The audit entry of a record that was forgotten. It holds nothing of the content."""

    id: str
    scope: ScopeName
    by: str | None = None
    time: datetime | None = Field(default=None, description="None in a preview.")


class Imported(Frozen):
    """What an import did. It never changes a record that is there."""

    added: int = 0
    known: int = Field(default=0, description="Those that were there already.")
    conflicts: tuple[str, ...] = Field(default=(), description="Ids that are there with other content, which stays.")
    forgotten: tuple[str, ...] = Field(default=(), description="Ids that were forgotten, and so are left out.")


class Proposal(Frozen):
    """A change that an agent asks its Mission to make."""

    action: Literal["save", "update", "archive", "confirm"]
    id: str
    revision: int = 0
    content: Content | None = None


def quoted(records: Iterable[Record], room: int) -> list[JsonObject]:
    """As an agent is shown them. One that does not fit is left out whole, since half a fact can mislead."""
    shown: list[JsonObject] = []
    for record in records:
        entry: JsonObject = record.model_dump(include={"id", "revision", "scope", "kind", "text"})
        entry["written"] = record.updated_at.date().isoformat()
        if (size := len(to_json(entry))) <= room or not shown:
            shown.append(entry)
            room -= size
    return shown
