"""What can be asked about the effects of all an org's Missions, and the pages and CSV that answer it."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field

from ..base import Frozen, Text, to_json
from ..errors import InvalidInput
from ..interactions.inbox import DeniedCall
from ..missions.view import EffectStatus, EffectView
from ..spreadsheets import Cell, csv_heading, csv_rows

LONGEST_PAGE = 500
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_CURSOR = re.compile("([0-9]{1,17})-([0-9]{1,18})")
_COLUMNS = (
    *("time", "mission", "app", "user", "task", "tool", "status", "arguments", "result", "note"),
    *("approval", "approved_by", "approved_at", "proposed_arguments", "undo", "denied_by"),
)
CSV_HEADING = csv_heading(_COLUMNS)


def _usable(time: datetime) -> datetime:
    if not 1 < time.year < 9999:
        raise ValueError("give a year between 2 and 9998")
    return time if time.tzinfo else time.replace(tzinfo=UTC)


Time = Annotated[datetime, AfterValidator(_usable)]
"""In UTC, unless it has an offset."""


class EffectQuery(Frozen):
    model_config = ConfigDict(extra="forbid", defer_build=False)

    search: str | None = Field(default=None, description="Words that must all be in the call or its result.")
    tool: Text | None = None
    status: Literal[EffectStatus, "denied"] | None = Field(
        default=None, description="With `denied`, the calls that were denied are listed in place of effects."
    )
    app: Text | None = None
    user: Text | None = None
    user_contains: str | None = Field(default=None, description="Part of the user's name, in any case.")
    approved_by: Text | None = None
    since: Time | None = None
    before: Time | None = None


class FoundEffect(EffectView):
    """An `EffectView`, with the App and the user of the Mission that made the call."""

    app: str | None = None
    user: str | None = None


class FoundDenial(DeniedCall):
    """A `DeniedCall`, with its Mission and that Mission's App and user."""

    mission: str
    app: str | None = None
    user: str | None = None


class EffectPage(Frozen):
    """Effects, newest first. For the status `denied`, it has `denied` calls instead.

    Give `cursor` to get the next page. It is None on the last.
    """

    effects: tuple[FoundEffect, ...]
    denied: tuple[FoundDenial, ...] = ()
    cursor: str | None


def cursor_after(time: datetime, id: int) -> str:
    return f"{(time - _EPOCH) // _MICROSECOND}-{id}"


def read_cursor(cursor: str) -> tuple[datetime, int]:
    if not (match := _CURSOR.fullmatch(cursor)):
        raise InvalidInput("the cursor is not one that a page gave: leave it out to begin with the newest effects")
    return _EPOCH + int(match[1]) * _MICROSECOND, int(match[2])


def as_csv(page: EffectPage) -> str:
    """Rows for `CSV_HEADING`."""
    rows = [*map(_effect_cells, page.effects), *map(_denial_cells, page.denied)]
    return csv_rows([cells.get(name) for name in _COLUMNS] for cells in rows)


def _call_cells(call: FoundEffect | FoundDenial) -> dict[str, Cell]:
    cells: dict[str, Cell] = {name: getattr(call, name) for name in ("time", "mission", "app", "user", "task", "tool")}
    return cells | {"arguments": to_json(call.arguments)}


def _denial_cells(call: FoundDenial) -> dict[str, Cell]:
    cells = _call_cells(call) | {"status": "denied", "note": call.reason}
    if approval := call.approval:
        cells |= {"approval": "expired" if approval.expired else "denied", "denied_by": approval.by}
    return cells


def _effect_cells(effect: FoundEffect) -> dict[str, Cell]:
    cells = _call_cells(effect) | {"status": effect.status}
    cells |= {"result": effect.result, "note": effect.note, "undo": effect.undo and effect.undo.status}
    if effect.proposed_arguments is not None:
        cells["proposed_arguments"] = to_json(effect.proposed_arguments)
    if approval := effect.approval:
        how = "by_default" if approval.expired else "edited" if approval.edited else "approved"
        cells |= {"approval": how, "approved_by": approval.by, "approved_at": approval.time}
    return cells
