"""The milestones example, as its user runs it. It brings its own scripted model."""

import asyncio
import subprocess
import sys

import pytest
from harness import events
from repos import MILESTONES, assert_milestones_landed, contents, git

pytestmark = pytest.mark.setup


def run(*arguments):
    return subprocess.run([sys.executable, MILESTONES, *arguments], capture_output=True, text=True)


async def test_four_milestones_land_in_a_line_and_the_middle_two_overlap(client, tmp_path):
    done = await asyncio.to_thread(run, "shop")

    assert done.returncode == 0, done.stderr
    heading = done.stdout.splitlines()[0]
    assert heading.endswith("with a scripted model")
    log = await events(client.handle(heading.split()[1].rstrip(",")), "lease.opened", "lease.integrated")
    assert [event.type for event in log] == [
        f"lease.{what}"
        for what in ["opened", "integrated", "opened", "opened", "integrated", "integrated", "opened", "integrated"]
    ]
    assert {event.data["task"] for event in log[2:4]} == {"tax", "shipping"}
    assert_milestones_landed(tmp_path / "shop")
    assert git(tmp_path / "shop", "status", "--short") == ""


def test_a_folder_that_holds_something_is_refused(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    done = run(tmp_path)
    assert (done.returncode, contents(tmp_path)) == (1, {"mine.txt": "mine"})
    assert "new or empty folder" in done.stderr
