"""A glob means the same to the file tools, to a Task's write set and among tools' names."""

import pytest

from perdure import ToolError
from perdure.domain.repositories import globs
from perdure.toolkit.files.paths import Workspace

FILES = ["a.csv", "app/[id]/page.tsx", "app/i/page.tsx", "b.TSV", "data/2026-1.csv", "data/deep/2026-22.csv"]


@pytest.fixture
def workspace(tmp_path):
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    return Workspace(tmp_path)


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("*.{csv,tsv}", ["a.csv", "b.TSV"]),
        ("**/2026-?.csv", ["data/2026-1.csv"]),
        ("data/**/*6*2*.csv", ["data/deep/2026-22.csv"]),
        ("app/[id]/*", ["app/[id]/page.tsx"]),
        ("{app/i,data}/*.*", ["app/i/page.tsx", "data/2026-1.csv"]),
        ("**", FILES),
    ],
)
def test_a_walk_and_a_write_set_agree(workspace, glob, expected):
    assert sorted(workspace.walk(pattern=glob)) == [name for name in FILES if globs.covers([glob], name)] == expected


@pytest.mark.parametrize(("glob", "remedy"), [("[ab].csv", "Brackets are plain"), ("{a,b}" * 40, "too many choices")])
def test_a_glob_outside_the_dialect_says_what_to_write(workspace, glob, remedy):
    with pytest.raises(ToolError, match=remedy):
        list(workspace.walk(pattern=glob))


def test_among_names_case_counts():
    names = ["shop__get", "shop__set", "shop__list", "Shop__get"]
    assert globs.matching("shop__*", names) == names[:3]
    assert globs.matching("shop__?et", names) == globs.matching("shop__{get,set}", names) == names[:2]
