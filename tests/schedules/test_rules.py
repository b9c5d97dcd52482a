"""Cron lines, the checks on a schedule's times, and which firings start a Mission."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from perdure import InvalidInput
from perdure.domain.schedules.cron import CronDays, read_cron
from perdure.domain.schedules.daylight_saving import is_extra, make_up_times
from perdure.domain.schedules.firing import DelayFiring, LiveRun, SkipFiring, decide_firing, firing_input, read_firing
from perdure.domain.schedules.timing import check_schedule_id, check_timing

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)
HOUR = timedelta(hours=1)
OSLO = ZoneInfo("Europe/Oslo")


@pytest.mark.parametrize(
    ("line", "field", "values"),
    [
        ("*/20 * * * *", "minutes", (0, 20, 40)),
        ("5/20 * * * *", "minutes", (5, 25, 45)),
        ("0 9-17/4,23 * * *", "hours", (9, 13, 17, 23)),
        ("0 0 1 Jan,OCT-dec *", "months", (1, 10, 11, 12)),
        ("0 0 * * FRI-SUN", "days", (CronDays(of_week=(0, 5, 6)),)),
        ("0 0 * * 7", "days", (CronDays(of_week=(0,)),)),
        (" @Monthly ", "days", (CronDays(of_month=(1,)),)),
        ("0 0 29 2 *", "days", (CronDays(of_month=(29,)),)),
        ("0 0 13 * FRI", "days", (CronDays(of_month=(13,)), CronDays(of_week=(5,)))),
    ],
)
def test_a_line_means_what_it_does_to_cron(line, field, values):
    assert getattr(read_cron(line), field) == values


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("every monday", "such as '0 7 \\* \\* MON'"),
        ("0 0 7 * * MON", "give a minute, hour"),
        ("", "give a minute, hour"),
        ("60 7 * * *", "'60' is no minute: use 0 to 59"),
        ("0 7 * * MONDAY", "SUN to SAT"),
        ("0 7 L * *", "'l' is no day of the month"),
        ("0 7,,8 * * *", "is no hour"),
        ("0 22-2 * * *", "write two ranges"),
        ("*/0 * * * *", "cannot have the step 0"),
        ("*/90 * * * *", "give an interval"),
        ("0 7 30 2 *", "have no day 30"),
        ("TZ=Europe/Oslo 0 7 * * *", "as `timezone`"),
        ("1," * 200, "up to 256 characters"),
        (7, "is text"),
    ],
)
def test_a_bad_line_is_refused_with_its_remedy(line, remedy):
    with pytest.raises(InvalidInput, match=remedy):
        read_cron(line)


@pytest.mark.parametrize(
    ("cron", "every", "overlap", "remedy"),
    [
        (None, None, "skip", "give either"),
        ("@daily", HOUR, "skip", "give either"),
        (None, 3600, "skip", "timedelta"),
        (None, timedelta(seconds=59), "skip", "from a minute"),
        (None, -HOUR, "skip", "from a minute"),
        (None, timedelta(seconds=60.5), "skip", "whole seconds"),
        (None, timedelta.max, "skip", "ten years"),
        (None, HOUR, "buffer", "skip, queue, allow"),
    ],
)
def test_bad_times_are_refused_with_their_remedy(cron, every, overlap, remedy):
    with pytest.raises(InvalidInput, match=remedy):
        check_timing(cron, every, "UTC", overlap)


@pytest.mark.parametrize("id", ["a/b", "", "x" * 81])
def test_an_id_must_leave_room_for_the_time(id):
    with pytest.raises(InvalidInput, match="use "):
        check_schedule_id("default", id)


def test_only_a_line_for_every_hour_runs_again_when_the_clocks_go_back():
    first, second = (datetime(2030, 10, 27, hour, 30, tzinfo=UTC).astimezone(OSLO) for hour in (0, 1))
    assert first.hour == second.hour == 2
    daily, yesterday = read_cron("30 2 * * *"), first - 24 * HOUR
    assert is_extra(daily, second, first.astimezone(UTC)) and not is_extra(read_cron("30 * * * *"), second, first)
    assert not is_extra(daily, first, yesterday) and not is_extra(daily, second, yesterday)


@pytest.mark.parametrize(
    ("line", "zone", "first"),
    [
        ("30 2 * * *", "Europe/Oslo", "2030-03-31 03:30"),
        ("@daily", "America/Havana", "2030-03-10 01:00"),
        ("30 2 * * MON-FRI", "Europe/Oslo", None),
        ("30 3 * * *", "Europe/Oslo", None),
        ("30 * * * *", "Europe/Oslo", None),
        ("30 2 * * *", "UTC", None),
    ],
)
def test_a_time_that_the_clocks_skip_is_made_up(line, zone, first):
    times = make_up_times(read_cron(line), ZoneInfo(zone), NOON.date())
    assert next((f"{time:%Y-%m-%d %H:%M}" for time in times), None) == first


def test_a_make_up_time_counts_only_while_the_zone_still_skips_that_hour():
    line, time = read_cron("30 2 * * *"), datetime(2030, 3, 31, 3, 30, tzinfo=OSLO)
    assert not is_extra(line, time, None) and is_extra(line, time.replace(tzinfo=UTC), None)


def test_a_firing_is_known_by_its_id_and_input():
    firing = read_firing("report-2030-01-01T12:00:00Z", firing_input("u"))
    assert (firing.schedule, firing.uid, firing.due) == ("report", "u", NOON)
    assert not read_firing("report-2030-01-01T12:00:00Z", {"request": "A Schedule of the user's own"})
    assert not read_firing("report", firing_input("u"))
    assert not read_firing("report-2030-13-01T12:00:00Z", firing_input("u"))


@pytest.mark.guarantee(68)
@pytest.mark.parametrize(
    ("facts", "skip", "queue", "allow"),
    [
        ({}, None, None, None),
        ({"last_started": NOON - HOUR}, None, None, None),
        ({"live": [LiveRun("m", has_begun=True)]}, SkipFiring, DelayFiring, None),
        ({"live": [LiveRun("m", has_begun=False)]}, SkipFiring, DelayFiring, SkipFiring),
        ({"last_started": NOON + HOUR}, SkipFiring, SkipFiring, SkipFiring),
        ({"paused": True}, SkipFiring, SkipFiring, SkipFiring),
        ({"is_repeated_time": True}, SkipFiring, SkipFiring, SkipFiring),
    ],
)
def test_what_a_firing_does_under_each_rule(facts, skip, queue, allow):
    facts = {"paused": False, "is_repeated_time": False, "last_started": None, "live": []} | facts
    decisions = [decide_firing(NOON, overlap=overlap, **facts) for overlap in ("skip", "queue", "allow")]
    assert [each and type(each) for each in decisions] == [skip, queue, allow]
