"""Run jobs on the configured model, and grade what came of them. A second run does only what is left."""

import argparse
import asyncio
import os
import signal
import sys
import tempfile
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager, chdir
from fnmatch import fnmatch
from pathlib import Path

from fresh_jobs import FRESH_JOBS
from grading import Job, grade
from jobs import JOBS, half_of
from running import CONTESTANTS, ROOT, Results, attempt, planning_report, report

from perdure import PerdureError, Settings
from perdure.adapters.stack import Stack


@asynccontextmanager
async def own_stores() -> AsyncGenerator[Settings]:
    """The user's model, with a temporary stack in place of whatever stores they have configured."""
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        for variable in [variable for variable in os.environ if variable.upper().startswith("TEMPORAL_")]:
            del os.environ[variable]
        os.environ["TEMPORAL_CONFIG_FILE"] = str(home / "none.toml")
        settings = Settings(perdure_home=home, temporal_address=None, perdure_database_url=None, perdure_blob_url=None)
        try:
            # Temporal's variables are read from the working folder's .env at each connection.
            with chdir(home):
                yield settings
        finally:
            await Stack(home).down()


async def run(left: Sequence[tuple[str, Job]], results: Results, minutes: float) -> None:
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
    deadline = time.monotonic() + minutes * 60
    async with own_stores() as settings:
        for contestant, job in left:
            if (began := time.monotonic()) > deadline:
                return
            results.save(contestant, job, outcome := await attempt(contestant, job, settings))
            # Whoever tunes a prompt should not learn which held-out jobs it fails.
            shown = grade(job, outcome) if half_of(job) == "tuning" else "done"
            print(f"{contestant} {job.id}: {shown} ({time.monotonic() - began:.0f} s)", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(prog="evals", description=__doc__)
    parser.add_argument("--half", choices=["tuning", "held-out", "fresh"], default="tuning")
    parser.add_argument("--contestants", nargs="+", choices=CONTESTANTS, default=["perdure", "loop", "langgraph"])
    parser.add_argument("--jobs", nargs="+", default=["*"], help="ids or patterns, such as 'table-*'")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="start no job after this long")
    parser.add_argument("--again", action="store_true", help="also run the jobs that have an outcome")
    parser.add_argument("--results", type=Path, default=ROOT / "build/eval", help="the folder for the outcomes")
    args = parser.parse_args()

    half = FRESH_JOBS if args.half == "fresh" else [job for job in JOBS if half_of(job) == args.half]
    jobs = [job for job in half if any(fnmatch(job.id, each) for each in args.jobs)]
    if not jobs:
        parser.error(f"no job of the {args.half} half matches: see evals/jobs.py, or give another --half")
    results = Results(args.results.absolute(), Settings())
    if not results.settings.llm_model:
        parser.error("no model is configured: set LLM_MODEL, as docs/models.md says")
    # Jobs with the same tools follow each other, so that a server's prompt cache holds their prefix.
    wanted = [(name, job) for job in sorted(jobs, key=lambda job: job.workplace.__name__) for name in args.contestants]
    asyncio.run(run([each for each in wanted if args.again or not results.load(*each)], results, args.minutes))
    print(report(results, args.contestants, jobs))
    if "perdure-planning" in args.contestants and (planning := planning_report(results, jobs)):
        print(f"\n{planning}")
    if left := sum(not results.load(*each) for each in wanted):
        sys.exit(f"{left} of {len(wanted)} runs are left: run the same command again")


if __name__ == "__main__":
    try:
        main()
    except PerdureError as error:
        sys.exit(f"Error: {error}")
    except (KeyboardInterrupt, asyncio.CancelledError):
        sys.exit("Stopped. The finished jobs are kept.")
