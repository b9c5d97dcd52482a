"""Runs Missions under a seeded schedule of faults, and checks what they left behind. The model is scripted."""

import argparse
import asyncio
import json
import resource
import shutil
import signal
import sys
import tempfile
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parents[1] / "support" / part) for part in ("", "for_speed", "for_stores")]

from soak_checks import check
from soak_faults.schedule import KINDS
from soak_report import report
from soak_run import soak
from soak_timeline import write_timelines
from temporalio.runtime import Runtime, TelemetryConfig


def _options():
    parser = argparse.ArgumentParser(prog="python tests/soak", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="decides the Missions, their steering and the faults")
    parser.add_argument("--faults", type=int, default=2000, help="go on until at least this many have hit something")
    parser.add_argument("--seconds", type=float, help="for all to end in; by default 400, and 0.5 for each fault")
    parser.add_argument("--only", nargs="+", choices=KINDS, default=KINDS, help="leave out the other kinds of fault")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the evidence, also if all is well")
    parser.add_argument("--fail-fast", action="store_true", help="stop at the first violation that shows")
    parser.add_argument("--sabotage", action="store_true", help="give the workers a ledger that guesses")
    parser.add_argument("--check", type=Path, metavar="FOLDER", help="run nothing, and check kept evidence again")
    options = parser.parse_args()
    if options.faults < 1:
        parser.error("--faults must be at least 1")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists already: give --keep a new folder")
    return options


async def _run(folder, options):
    # So that the servers and the workers are stopped, as they are on Ctrl-C.
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
    return await soak(
        folder,
        seed=options.seed,
        faults=options.faults,
        seconds=options.seconds or 400 + options.faults / 2,
        worker_app="soak_sabotage:app" if options.sabotage else "soak_app:app",
        only=options.only,
        fail_fast=options.fail_fast,
    )


def main():
    options = _options()
    # Temporal's client warns of each retry in an outage.
    Runtime.set_default(Runtime(telemetry=TelemetryConfig(logging=None)))
    # The relays are threads of this process, and every round trip to a store waits for them.
    sys.setswitchinterval(0.001)
    # It keeps a file open for each relayed connection, and two for each worker that it has ever started.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(8192, hard)), hard))
    folder = (options.check or options.keep or Path(tempfile.mkdtemp(prefix="perdure-soak-"))).resolve()
    if not options.check:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            (folder / "evidence.json").write_text(json.dumps(asyncio.run(_run(folder, options))))
        except (asyncio.CancelledError, KeyboardInterrupt):
            print(f"Stopped. The workers' logs and the servers' data are in {folder}", file=sys.stderr)
            return 130
    evidence = json.loads((folder / "evidence.json").read_text())
    findings = check(evidence)
    print(report(evidence, findings))
    if write_timelines(folder, evidence, findings):
        print(f"\nAll that happened to each of those Missions is in {folder / 'violations'}")
    failed = any(finding.violations for finding in findings)
    if failed or options.keep or options.check:
        print(f"\nThe evidence, the workers' logs and the servers' data are in {folder}")
    else:
        shutil.rmtree(folder)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
