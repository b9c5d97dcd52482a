"""What both recorders do to a Mission: a restore of Postgres, and a firing of its schedule."""

from datetime import UTC, datetime, timedelta

from backups import program, run
from harness import endpoints, eventually, plain_temporal
from temporalio.client import ScheduleBackfill, ScheduleOverlapPolicy
from temporalio.service import RPCError

LEAP_DAYS = {"cron": "0 7 29 2 *", "timezone": "UTC"}


async def back_up(path):
    await run(program("pg_dump"), "--format=custom", f"--file={path}", (await endpoints()).database_url)


async def restore(path):
    await run(program("pg_restore"), "--clean", "-1", f"--dbname={(await endpoints()).database_url}", path)


async def fire(org, schedule, year):
    """Have a schedule fire for the leap day of that year. Gives the workflow once it has ended."""
    temporal, time, second = await plain_temporal(), datetime(year, 2, 29, 7, tzinfo=UTC), timedelta(seconds=1)
    period = ScheduleBackfill(time - second, time + second, ScheduleOverlapPolicy.ALLOW_ALL)
    await temporal.get_schedule_handle(f"perdure/{org}/{schedule}").backfill(period)
    workflow = temporal.get_workflow_handle(f"{org}/{schedule}-{time:%Y-%m-%dT%H:%M:%SZ}")

    async def has_ended():
        try:
            return (await workflow.describe()).close_time
        except RPCError:
            return None

    await eventually(has_ended)
    return workflow
