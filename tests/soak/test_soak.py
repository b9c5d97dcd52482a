"""The soak itself, in short: real servers, real workers and every kind of fault. The model is scripted."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from soak_checks import check
from soak_report import figures

# A soak ends by itself, at a limit that leaves room for a loaded machine.
pytestmark = [pytest.mark.processes, pytest.mark.timeout(1200)]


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


@pytest.mark.guarantee(2, 6, 9, 12, 14, 15, 16, 17, 19, 20, 21, 22, 24, 26, 27, 28, 29, 30)
def test_missions_keep_their_guarantees_under_every_kind_of_fault(tmp_path):
    status, told, evidence = soak(tmp_path / "soak", "--missions", "24")
    assert status == 0, told
    seen = figures(evidence)
    restarts = {f"{server} restarted" for server in ("Temporal", "Postgres", "S3")}
    assert seen["Faults"].keys() == {"worker killed", "worker frozen", "model down", *restarts}
    assert seen["Missions"].total() >= 24
    assert all(seen["Kills"].values()) and seen["Model errors"] and seen["Unknown outcomes"], told
    assert [finding.name for finding in check(evidence) if not finding.cases] == []


def test_a_ledger_that_guesses_is_caught_by_the_outside_world(tmp_path):
    status, told, evidence = soak(tmp_path / "soak", "--missions", "1", "--sabotage", "--only", "kill_after_effect")
    assert (status, "VIOLATED: 19 no effect is repeated" in told) == (1, True), told
    assert figures(evidence)["`once` effects"]["repeated"] >= 1
