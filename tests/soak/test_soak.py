"""The soak itself, in short: real servers, real workers and every kind of fault. The model is scripted."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from soak_app import CRASH, TOOL_FAULTS
from soak_checks import check
from soak_report import figures

# A soak ends by itself, at a limit that leaves room for a loaded machine.
pytestmark = [pytest.mark.processes, pytest.mark.timeout(1200)]

FROM_OUTSIDE = {
    *(f"worker {how}" for how in ("killed", "frozen")),
    *(f"{whose} workflow reset" for whose in ("Mission", "attempt")),
    *(
        f"{store} {how}"
        for store in ("Temporal", "Postgres", "S3")
        for how in ("restarted", "connections cut", "connections silent")
    ),
    "Postgres's reply to a commit lost",
    "Postgres restored from an older backup",
    "Temporal restored from an older backup",
    "one process sent to a read-only Postgres",
    "failover to a read-only Postgres",
}


def soak(folder, *options):
    command = [sys.executable, Path(__file__).parent, "--keep", folder, "--seconds", "480", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            told = process.communicate()[0]
        finally:
            # Not a kill, which would leave its servers running.
            process.terminate()
    assert (folder / "evidence.json").exists(), f"it broke off, with the status {process.returncode}"
    return process.returncode, told, json.loads((folder / "evidence.json").read_text())


@pytest.mark.guarantee(2, 6, 9, 12, 14, 15, 16, 17, 19, 20, 21, 22, 24, 26, 27, 28, 29, 30, 65, 66)
def test_missions_keep_their_guarantees_under_every_kind_of_fault(tmp_path):
    status, told, evidence = soak(tmp_path / "soak", "--faults", "60")
    assert status == 0, told
    seen = figures(evidence)
    assert seen["Faults"].keys() >= FROM_OUTSIDE | {CRASH, TOOL_FAULTS["reply lost"]}, told
    assert seen["Faults"].total() >= 60 and seen["Restores"]["events lost"] and seen["Work"]["delegations"], told
    assert all(seen["Kills"].values()) and seen["Model errors (not counted as faults)"] and seen["Unknown outcomes"], (
        told
    )
    assert [finding.name for finding in check(evidence) if not finding.cases] == []


def test_a_ledger_that_guesses_is_caught_by_the_outside_world(tmp_path):
    status, told, evidence = soak(
        tmp_path / "soak", "--sabotage", "--fail-fast", "--faults", "100", "--only", "kill_after_effect"
    )
    assert (status, "VIOLATED: 19 no effect is repeated" in told) == (1, True), told
    assert figures(evidence)["Effects, by order"]["repeated"] >= 1
