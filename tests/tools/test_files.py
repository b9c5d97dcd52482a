import os
import re

import pytest
from workspace_context import context_in, hiding, put, read_as_agent

import perdure
from perdure import App, Hook, tool
from perdure.domain.base import digest
from perdure.domain.errors import NotFound, ToolError
from perdure.domain.llm.tokens import tokens
from perdure.domain.llm.tool_definitions import definitions
from perdure.domain.secrets import Secrets
from perdure.services.releases.installed import Installed
from perdure.toolkit.artifacts import read_artifact, save_artifact
from perdure.toolkit.files.paths import MAX_FILE_BYTES
from perdure.toolkit.files.tools import list_files, read_file, search_files
from perdure.toolkit.files.writing import write_file


@pytest.fixture
def ctx(tmp_path):
    return context_in(tmp_path / "work")


@pytest.fixture
def outside(ctx, tmp_path):
    folder = tmp_path / "work-outside"
    folder.mkdir()
    (folder / "secret.txt").write_text("classified")
    (ctx.workspace / "to-file.txt").symlink_to(folder / "secret.txt")
    (ctx.workspace / "to-folder").symlink_to(folder)
    (ctx.workspace / "dangling.txt").symlink_to(folder / "new.txt")
    (ctx.workspace / "loop").symlink_to("loop")
    return folder


def names(listing):
    return [line.split("\t")[0] for line in listing.splitlines()]


def pages(call):
    offset = 0
    while True:
        text = call(offset)
        assert len(text) < 16_000
        more = re.search(r"\n\[[^\n]*offset=(\d+)\.\]$", text)
        yield text[: more.start()] if more else text
        if not more:
            return
        offset = int(more[1])


def test_a_listing_gives_sizes_and_follows_a_glob(ctx):
    for name in ("a.CSV", "data/b.csv", "data/deep/c.csv", "data/notes.md"):
        put(ctx, name, "12345")
    assert list_files("data/deep", ctx=ctx) == "data/deep/c.csv\t5"
    assert names(list_files(glob="*.csv", ctx=ctx)) == ["a.CSV", "data/b.csv", "data/deep/c.csv"]
    assert names(list_files(glob="data/*.csv", ctx=ctx)) == ["data/b.csv"]
    assert names(list_files(glob="data/**/*.csv", ctx=ctx)) == ["data/b.csv", "data/deep/c.csv"]
    assert list_files(glob="*.py", ctx=ctx) == "No files."


def test_installed_packages_are_listed_only_when_named(ctx):
    put(ctx, "node_modules/left/index.js", "")
    assert list_files(ctx=ctx) == "No files."
    assert names(list_files("node_modules", ctx=ctx)) == ["node_modules/left/index.js"]


def test_the_pages_of_a_listing_hold_every_file_once(ctx):
    expected = [f"{number:03}{'x' * 100}" for number in range(300)]
    for name in expected:
        put(ctx, name, "")
    assert names("\n".join(pages(lambda offset: list_files(offset=offset, ctx=ctx)))) == expected


@pytest.mark.parametrize("text", ["é line\r\n" * 5000, "x" * 40_000], ids=["lines", "one-line"])
def test_the_pages_of_a_file_add_up_to_its_text(ctx, text):
    put(ctx, "long.txt", text)
    assert "".join(pages(lambda offset: read_file("long.txt", offset, ctx=ctx))) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_files_are_read_and_searched(ctx, encoding):
    put(ctx, "a.txt", "one\r\nCafé\r\n".encode(encoding))
    assert read_file("a.txt", ctx=ctx) == "one\r\nCafé\r\n"
    assert search_files("CAFÉ$", ctx=ctx) == "a.txt:2:Café"


def test_another_encoding_is_asked_for_and_never_guessed(ctx):
    put(ctx, "a.txt", "Café".encode("cp1252"))
    with pytest.raises(ToolError, match="encoding"):
        read_file("a.txt", ctx=ctx)
    assert read_file("a.txt", encoding="cp1252", ctx=ctx) == "Café"
    assert re.fullmatch(r"No matches\.\n\[Not searched.*a\.txt\]", search_files("caf", ctx=ctx))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"path": "missing.txt"}, "does not exist"),
        ({"path": "data"}, "is a folder"),
        ({"path": "data/a.txt/b"}, "a file where a folder should be"),
        ({"path": "data/a.txt", "offset": 99}, "offset from 0 to 2"),
        ({"path": "data/a.txt", "encoding": "klingon"}, "not a text encoding"),
        ({"path": "a\x00b"}, "control characters"),
        ({"path": "x" * 300}, "too long"),
    ],
)
def test_a_failed_read_names_its_cause(ctx, arguments, cause):
    put(ctx, "data/a.txt", "hi")
    with pytest.raises(ToolError, match=cause):
        read_file(**arguments, ctx=ctx)


def test_a_file_past_the_limit_is_refused(ctx):
    os.truncate(put(ctx, "huge.txt", ""), MAX_FILE_BYTES + 1)
    with pytest.raises(ToolError, match="limit"):
        read_file("huge.txt", ctx=ctx)


def test_a_search_shows_the_matching_part_of_a_long_line(ctx):
    put(ctx, "bundle.js", "x" * 50_000 + "needle" + "y" * 50_000)
    found = search_files("needle", ctx=ctx)
    assert found.startswith("bundle.js:1:…") and "needle" in found and len(found) < 400


def test_a_pattern_that_would_backtrack_for_ever_returns(ctx):
    put(ctx, "a.txt", "a" * 3000 + "!")
    assert search_files("(a+)+$", ctx=ctx) == "No matches."
    assert list_files(glob="**/" * 100 + "*a" * 100, ctx=ctx) == "No files."


def test_a_bad_pattern_says_how_to_match_text_as_it_is(ctx):
    with pytest.raises(ToolError, match=r"unclosed group.*backslash"):
        search_files("print(", ctx=ctx)


def test_a_search_ends_when_nobody_waits(ctx):
    put(ctx, "a.txt", "a")
    ctx.stopping.set()
    with pytest.raises(ToolError, match="too long"):
        search_files("a", ctx=ctx)


async def test_writing_creates_folders_and_reports_the_file_to_the_mission(ctx):
    await write_file("./reports/q3.md", "Größe\r\n", ctx=ctx)
    assert (ctx.workspace / "reports/q3.md").read_bytes() == "Größe\r\n".encode()
    [write] = ctx.runtime.files.histories["reports/q3.md"].writes
    assert write.after == digest("Größe\r\n".encode())


async def test_writing_replaces_a_file_whole_and_keeps_its_mode(ctx):
    script = put(ctx, "run.sh", "old")
    script.chmod(0o750)
    read_as_agent(ctx, "run.sh")
    with script.open() as reader:
        await write_file("run.sh", "new", ctx=ctx)
        assert reader.read() == "old"
    assert (script.read_text(), script.stat().st_mode & 0o777) == ("new", 0o750)
    assert list(ctx.workspace.iterdir()) == [script]


@pytest.mark.parametrize("path", ["", ".", "data", "new/", "data/a.txt/b"])
async def test_a_write_that_needs_a_folder_to_be_a_file_is_refused(ctx, path):
    put(ctx, "data/a.txt", "")
    with pytest.raises(ToolError, match="folder"):
        await write_file(path, "x", ctx=ctx)


@pytest.mark.parametrize(
    "path",
    [
        "../work-outside/secret.txt",
        "{outside}/secret.txt",
        "to-file.txt",
        "to-folder/secret.txt",
        "to-folder/new/new.txt",
        "dangling.txt",
        "loop/../to-folder/secret.txt",
    ],
)
async def test_no_path_leads_outside_the_workspace(ctx, outside, path):
    path = path.format(outside=outside)
    with pytest.raises(ToolError, match="outside the workspace"):
        read_file(path, ctx=ctx)
    with pytest.raises(ToolError, match="outside the workspace"):
        list_files(path, ctx=ctx)
    with pytest.raises(ToolError, match="outside the workspace"):
        search_files("c", path, ctx=ctx)
    with pytest.raises(ToolError, match="outside the workspace"):
        await write_file(path, "x", ctx=ctx)
    assert [(file.name, file.read_text()) for file in outside.iterdir()] == [("secret.txt", "classified")]


def test_listing_and_searching_pass_over_links_that_lead_outside(ctx, outside):
    assert list_files(ctx=ctx) == list_files(glob="to-folder/*", ctx=ctx) == "No files."
    assert search_files("classified", ctx=ctx) == "No matches."
    with pytest.raises(ToolError, match="outside the workspace"):
        list_files(glob="../*/*", ctx=ctx)


def test_links_and_absolute_paths_work_inside_the_workspace(ctx, tmp_path):
    file = put(ctx, "a.txt", "hi")
    (ctx.workspace / "b.txt").symlink_to("a.txt")
    (tmp_path / "linked").symlink_to(ctx.workspace)
    assert read_file("b.txt", ctx=context_in(tmp_path / "linked")) == read_file(str(file), ctx=ctx) == "hi"


@pytest.mark.parametrize("name", [".env", "api/.env.local", ".ENV", ".envrc", ".git/config"])
async def test_files_that_hold_keys_are_off_limits_even_through_a_link(ctx, name):
    (ctx.workspace / "alias.txt").symlink_to(put(ctx, name, "KEY=classified"))
    for path in (name, "alias.txt"):
        with pytest.raises(ToolError, match="off limits"):
            read_file(path, ctx=ctx)
        with pytest.raises(ToolError, match="off limits"):
            await write_file(path, "x", ctx=ctx)
    assert (list_files(ctx=ctx), search_files("KEY", ctx=ctx)) == ("No files.", "No matches.")


def test_the_file_that_dot_env_links_to_is_off_limits_but_a_template_is_not(ctx):
    (ctx.workspace / ".env").symlink_to(put(ctx, "dev.conf", "KEY=classified"))
    put(ctx, ".env.example", "KEY=")
    assert search_files("KEY", ctx=ctx) == ".env.example:1:KEY="
    with pytest.raises(ToolError, match="off limits"):
        read_file("dev.conf", ctx=ctx)


async def test_a_fifo_hangs_no_tool(ctx):
    os.mkfifo(ctx.workspace / "pipe")
    assert search_files("a", ctx=ctx) == "No matches."
    with pytest.raises(ToolError, match="pipe, socket or device"):
        read_file("pipe", ctx=ctx)
    with pytest.raises(ToolError, match="special file"):
        await write_file("pipe", "x", ctx=ctx)


async def test_a_saved_artifact_is_read_back_in_pages(ctx):
    await save_artifact("report.md", "é" * 15_000, ctx=ctx)
    first = await read_artifact("report.md", ctx=ctx)
    assert first == "é" * 14_000 + "\n[1,000 more characters. Call again with offset=14000.]"
    assert await read_artifact("report.md", 14_000, ctx=ctx) == "é" * 1000


async def test_a_binary_or_missing_artifact_is_refused(ctx):
    await ctx.save_artifact("logo.png", b"\x89PNG\r\n\x1a\n\x00")
    with pytest.raises(ToolError, match=r"logo\.png"):
        await read_artifact("logo.png", ctx=ctx)
    with pytest.raises(NotFound):
        await read_artifact("nothing.md", ctx=ctx)


def test_a_range_of_lines_is_read_as_it_is(ctx):
    put(ctx, "a.txt", "one\r\ntwo\r\n\x0cthree\r\nfour")
    assert read_file("a.txt", lines="2-3", ctx=ctx) == "two\r\n\x0cthree\r\n\n[Lines 2-3 of 4.]"
    for lines in ("4", "4-", "4-99", " 4 , 4"):
        assert read_file("a.txt", lines=lines, ctx=ctx) == "four\n[Lines 4-4 of 4.]"
    for lines, cause in [("5-9", "has 4 lines"), ("3-2", "has 4 lines"), ("all", "such as '10-40'")]:
        with pytest.raises(ToolError, match=cause):
            read_file("a.txt", lines=lines, ctx=ctx)


def test_the_pages_of_a_long_range_add_up_to_it(ctx):
    lines = [f"line {number}\n" for number in range(1, 9001)]
    put(ctx, "a.txt", "".join(lines))
    found = pages(lambda offset: read_file("a.txt", offset, lines="11-8000", ctx=ctx))
    assert "".join(found) == "".join(lines[10:8000]) + "\n[Lines 11-8000 of 9000.]"


def test_a_search_and_a_range_agree_on_the_numbers_of_lines_after_a_secret(ctx):
    ctx = hiding(ctx, Secrets({"open\nsesame": "DOOR"}))
    put(ctx, "a.txt", "open\nsesame\nneedle\n")
    assert search_files("needle", ctx=ctx) == "a.txt:3:needle"
    assert read_file("a.txt", lines="3", ctx=ctx).startswith("needle\n")
    assert "sesame" not in read_file("a.txt", lines="2", ctx=ctx) + search_files("needle", context=2, ctx=ctx)


def test_a_search_gives_each_line_near_a_match_once(ctx):
    put(ctx, "a", "hit\r\nb\r\nhit\r\nhit\r\ne\r\nf\r\ng\r\nhit\r\n")
    expected = "a:1:hit a-2-b a:3:hit a:4:hit a-5-e a-7-g a:8:hit"
    assert search_files("hit", context=1, ctx=ctx).split() == expected.split()
    with pytest.raises(ToolError, match="from 0 to 20"):
        search_files("hit", context=21, ctx=ctx)


def test_the_file_tools_take_few_tokens():
    specs = [spec for spec in Installed(App()).release.tools if spec.name.endswith(("_file", "_files"))]
    assert len(specs) == 5 and tokens(definitions(specs)) <= 616


def test_an_app_that_replaces_write_file_has_no_built_in_way_around_it():
    @tool(effect="idempotent", name="write_file", approval=True)
    def guarded(path: str, content: str) -> None:
        """Write a file."""

    assert not Installed(App(tools=[guarded])).release.named(["edit_file"])


@pytest.mark.parametrize("guard", [{"policy": lambda tool: None}, {"hooks": [Hook("tool", before=lambda ctx: None)]}])
def test_an_app_that_checks_calls_gets_edit_file_only_by_listing_it(guard):
    assert not Installed(App(**guard)).release.named(["edit_file"])
    listed = Installed(App(tools=[perdure.edit_file], **guard)).release.named(["edit_file"])
    assert listed["edit_file"].needs_workspace
