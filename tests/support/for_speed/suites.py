"""`--suite NAME`: which tests belong to each of the Makefile's suites, and in which order their files run."""

import re
from collections import Counter
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[2]

# A test that has several of these markers belongs to the first, and one that has none to `main`.
MARKERS = ("setup", "service", "processes")
NAMES = ("main", "faults", *MARKERS)
# In these folders, the marker `processes` puts a test into `faults`.
FAULTS = ("missions/faults/", "soak/")

# Otherwise the files with the most tests go first, and these would run last, with a core idle beside them.
FEW_LONG_TESTS = (
    "soak/test_soak.py",
    "server/test_fuzzing.py",
    "platform/test_pruning.py",
    "test_installing.py",
    "docs/test_milestones.py",
    "llm/local_model/test_real_server.py",
    "cli/test_demo.py",
)

_MARKS_WHOLE_FILE = re.compile(rf"^pytestmark = .*\bmark\.({'|'.join(MARKERS)})\b", re.MULTILINE)


def _name(path):
    return path.relative_to(TESTS).as_posix()


def _suite(path, marker):
    return "faults" if marker == "processes" and _name(path).startswith(FAULTS) else marker


def may_hold(path, suite):
    """Judged by its text, since each of a run's processes would take many seconds to import all the files."""
    source = path.read_text()
    if suite == "main":
        return not _MARKS_WHOLE_FILE.search(source)
    return any(_suite(path, marker) == suite and f"mark.{marker}" in source for marker in MARKERS)


def suite_of(item):
    return _suite(item.path, next((marker for marker in MARKERS if item.get_closest_marker(marker)), "main"))


def selected(items, suite):
    for path, its in {(item.path, suite_of(item)) for item in items}:
        if not may_hold(path, its):
            raise pytest.UsageError(f"no suite would run all of {path}: write its tests' markers in that file")
    items = [item for item in items if suite_of(item) == suite]
    sizes = Counter(item.path for item in items)
    return sorted(items, key=lambda item: (_name(item.path) not in FEW_LONG_TESTS, -sizes[item.path], item.path))
