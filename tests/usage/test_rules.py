"""The periods that a report reads, and CSV as a spreadsheet would read it."""

import csv
import io
from datetime import UTC, date, datetime, timedelta

from hypothesis import example, given
from hypothesis import strategies as st

from perdure.domain.spreadsheets import csv_heading, csv_rows
from perdure.domain.usage.grains import periods_for
from perdure.domain.usage.report import UsageQuery


@given(st.dates(date(2020, 1, 1), date(2030, 1, 1)), st.integers(0, 400))
def test_periods_hold_each_day_once_and_are_few(since, more):
    found = periods_for(UsageQuery(by=["user"], since=since, until=since + timedelta(more)))

    spans = [(each.days, range(each.first.toordinal() - 1, each.last.toordinal())) for each in found]
    assert [day + 1 for _, days in spans for day in days] == [since.toordinal() + n for n in range(more + 1)]
    assert all(days.start % length == days.stop % length == 0 for length, days in spans)
    assert sum(len(days) // length for length, days in spans) <= 28 + more // 64


@given(st.text('=+-@\uff1d;,"\t\r\n \xa0a1\x00', max_size=12))
@example("x" * 32_760 + "=1+1" * 10)
def test_no_text_begins_a_formula_whatever_the_separator(text):
    written = csv_rows([["first", text, text]])

    [[_, cell, _]] = csv.reader(io.StringIO(written, newline=""))
    assert len(cell) < 32_767
    for separator in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(written, newline=""), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@\uff1d"))]


def test_plain_text_and_numbers_stay_as_they_are():
    row = ['Zoë, "Z"', "A-1", "=1+1", -5, 0.25, None, True, date(2027, 1, 31), datetime(2027, 1, 31, 9, tzinfo=UTC)]

    assert csv_heading(["a", "b"]) + csv_rows([row]) == (
        '\ufeffa,b\r\n"Zoë, ""Z""","A-1","\'=1+1",-5,0.25,"","true","2027-01-31","2027-01-31T09:00:00+00:00"\r\n'
    )
