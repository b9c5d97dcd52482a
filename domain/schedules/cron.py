"""Reading a cron line.

Temporal could read the line itself. But it takes a line that names both a day of the month and a day of the week to
mean both, where cron means either, and it accepts a date that never comes.
"""

import re
from dataclasses import dataclass
from datetime import datetime

from ..errors import InvalidInput
from ..text import clip

_LONGEST = 256
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_FORM = "give a minute, hour, day of the month, month and day of the week, such as '0 7 * * MON'"
_PART = re.compile(r"(?:\*|([a-z0-9]{1,9})(?:-([a-z0-9]{1,9}))?)(?:/([0-9]{1,2}))?")
_DAYS_IN_MONTH = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


@dataclass(frozen=True)
class _Field:
    name: str
    first: int
    last: int
    words: tuple[str, ...] = ()

    def read(self, text: str) -> tuple[int, ...]:
        return tuple(sorted({value for part in text.split(",") for value in self._values(part)}))

    def _values(self, part: str) -> range:
        if not (match := _PART.fullmatch(part)):
            raise self._fault(part)
        low, high, step = match.groups()
        start = self._number(low) if low else self.first
        stop = self._number(high) if high else start if low and not step else self.last
        if high == "sun" and start:
            stop = self.last
        if start > stop:
            raise ValueError(f"the {self.name} {part!r} runs backwards: write two ranges, with a comma between them")
        if step and not 1 <= int(step) <= self.last:
            raise ValueError(f"the {self.name} cannot have the step {step}: for a longer period, give an interval")
        return range(start, stop + 1, int(step or 1))

    def _number(self, text: str) -> int:
        if text in self.words:
            return self.first + self.words.index(text)
        if not (text.isdigit() and self.first <= int(text) <= self.last):
            raise self._fault(text)
        return int(text)

    def _fault(self, text: str) -> ValueError:
        words = f" or {self.words[0].upper()} to {self.words[-1].upper()}" if self.words else ""
        return ValueError(f"{text!r} is no {self.name}: use {self.first} to {self.last}{words}, with * , - and /")


_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of the month", 1, 31),
    _Field("month", 1, 12, ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")),
    _Field("day of the week", 0, 7, ("sun", "mon", "tue", "wed", "thu", "fri", "sat")),
)


@dataclass(frozen=True)
class CronDays:
    """The days that are among both. Sunday is 0."""

    of_month: tuple[int, ...] = tuple(range(1, 32))
    of_week: tuple[int, ...] = tuple(range(7))


@dataclass(frozen=True)
class CronLine:
    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    months: tuple[int, ...]
    days: tuple[CronDays, ...]
    """Any of these."""

    @property
    def is_hourly(self) -> bool:
        return len(self.hours) == 24

    def matches(self, local: datetime) -> bool:
        is_day = any(local.day in days.of_month and local.isoweekday() % 7 in days.of_week for days in self.days)
        is_time = local.hour in self.hours and local.minute in self.minutes and not local.second
        return is_day and is_time and local.month in self.months


def read_cron(line: object) -> CronLine:
    if not isinstance(line, str) or len(line) > _LONGEST:
        raise InvalidInput(f"a cron line is text of up to {_LONGEST} characters: {_FORM}")
    try:
        return _read(line.strip().lower())
    except ValueError as error:
        raise InvalidInput(f"the cron line {clip(line, 60)!r} is not valid: {error}") from None


def _read(line: str) -> CronLine:
    if line.startswith(("tz=", "cron_tz=")):
        raise ValueError("give its time zone as `timezone`")
    texts = _SHORTHANDS.get(line, line).split()
    if len(texts) != len(_FIELDS):
        raise ValueError(f"{_FORM}, or one of {', '.join(_SHORTHANDS)}")
    minutes, hours, of_month, months, weekdays = (field.read(text) for field, text in zip(_FIELDS, texts, strict=True))
    of_week = tuple(sorted({day % 7 for day in weekdays}))
    if not (texts[2].startswith("*") or texts[4].startswith("*")):
        return CronLine(minutes, hours, months, (CronDays(of_month=of_month), CronDays(of_week=of_week)))
    if of_month[0] > max(_DAYS_IN_MONTH[month - 1] for month in months):
        raise ValueError(f"its months have no day {of_month[0]}: choose another day or month")
    return CronLine(minutes, hours, months, (CronDays(of_month, of_week),))
