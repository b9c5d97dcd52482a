"""`write_file` and `edit_file` lose nothing: no byte that was not named, no unread text, and no secret."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from workspace_context import context_in, hiding, new_call, put, read_as_agent

from perdure.domain.errors import ToolError
from perdure.domain.secrets import Secrets
from perdure.toolkit.files.editing import TextFile
from perdure.toolkit.files.writing import edit_file, write_file

CODECS = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"]
FORMS = [*((codec, bom) for codec in CODECS for bom in ("", "\ufeff")), ("cp1252", ""), ("cp850", "")]
ENDINGS = [("\n",) * 3, ("\r\n",) * 3, ("\r",) * 3, ("\r\n", "\n", "")]


@pytest.fixture
def ctx(tmp_path):
    return context_in(tmp_path / "work")


async def write(ctx, path, content):
    return await write_file(path, content, ctx=new_call(ctx))


async def edit(ctx, path, old, new):
    return await edit_file(path, old, new, ctx=new_call(ctx))


@pytest.mark.parametrize(("codec", "bom"), FORMS)
async def test_changing_one_word_changes_no_other_byte(ctx, codec, bom):
    for endings in ENDINGS:

        def saved(word, endings=endings):
            return (bom + "name = Café{}size = {}{}end{}".format(endings[0], word, *endings[1:])).encode(codec)

        file = put(ctx, "a.ini", saved("small"))
        shown = read_as_agent(ctx, "a.ini", encoding=None if codec.startswith("utf") else codec)
        await write(ctx, "a.ini", shown.replace("\r\n", "\n").replace("\r", "\n").replace("small", "größer"))
        assert file.read_bytes() == saved("größer")
        await edit(ctx, "a.ini", "Café\nsize = größer\n", "Café\nsize = petit\n")
        assert file.read_bytes() == saved("petit")


@settings(max_examples=300)
@given(*[st.lists(st.sampled_from(["a", "é", " ", "\n", "\r\n"])).map("".join)] * 3, st.sampled_from(CODECS))
def test_an_edit_leaves_the_bytes_around_its_place(before, inside, after, codec):
    assume(inside)
    content = f"\ufeff{before}<{inside}>{after}".encode(codec)
    old = f"<{inside}>".replace("\r\n", "\n")
    assert TextFile.of("a", content, None).edited(old, "X", str) == f"\ufeff{before}X{after}".encode(codec)


async def test_new_lines_get_the_files_ending_and_the_others_keep_theirs(ctx):
    file = put(ctx, "a.txt", "a\r\nb\nc\r\n")
    await edit(ctx, "a.txt", "c", "c\nd")
    read_as_agent(ctx, "a.txt")
    await write(ctx, "a.txt", "z\na\nb\nc\nd\n")
    assert file.read_bytes() == b"z\r\na\r\nb\nc\r\nd\r\n"


async def test_an_unknown_encoding_is_never_guessed(ctx):
    file = put(ctx, "a.txt", "Café = 1".encode("cp1252"))
    await edit(ctx, "a.txt", "= 1", "= 2")
    for old, new in [("Café", "Tea"), ("2", "é")]:
        with pytest.raises(ToolError, match="its `encoding`"):
            await edit(ctx, "a.txt", old, new)
    read_as_agent(ctx, "a.txt", encoding="cp1252")
    with pytest.raises(ToolError, match="cannot hold '猫'"):
        await edit(ctx, "a.txt", "2", "猫")
    assert file.read_bytes() == "Café = 2".encode("cp1252")
    put(ctx, "b.txt", "表".encode("shift_jis"))
    with pytest.raises(ToolError, match="its `encoding`"):
        await edit(ctx, "b.txt", "\\", "/")


@pytest.mark.parametrize(
    ("content", "old", "new", "cause"),
    [
        ("a a", "a", "b", "several places"),
        ("aaa", "aa", "b", "several places"),
        ("a", "A", "b", "is not in"),
        ("a", "", "b", "is empty"),
        ("a", "a", "a", "the same"),
        ("import a\nimport b\n", "import a\n", "import a\nimport b\n", "already has"),
        ("abc\x00d", "a", "b", "binary"),
        ("%PDF-1.4\na", "a", "b", "a document"),
    ],
)
async def test_an_edit_that_names_no_one_place_changes_nothing(ctx, content, old, new, cause):
    file = put(ctx, "a.txt", content)
    with pytest.raises(ToolError, match=cause):
        await edit(ctx, "a.txt", old, new)
    assert (file.read_bytes(), [*ctx.workspace.iterdir()]) == (content.encode(), [file])


async def test_a_file_is_overwritten_only_once_all_of_it_has_been_read(ctx):
    file = put(ctx, "a.txt", text := "a line of text\n" * 3400)
    with pytest.raises(ToolError, match="have not read it"):
        await write(ctx, "a.txt", "short")
    first = read_as_agent(ctx, "a.txt")
    read_as_agent(ctx, "a.txt", lines="3000-")
    with pytest.raises(ToolError, match="only a part"):
        await write(ctx, "a.txt", first)
    assert file.read_text() == text
    page = first
    while page.read.end < len(text):
        page = read_as_agent(ctx, "./a.txt", offset=page.read.end)
    await write(ctx, "a.txt", "short")
    assert file.read_text() == "short"


async def test_an_agents_own_changes_keep_a_file_known_and_anothers_do_not(ctx):
    await write(ctx, "a.txt", "one")
    await edit(ctx, "a.txt", "one", "two")
    await write(ctx, "a.txt", "three")
    file = put(ctx, "a.txt", "three, and the user's")
    await edit(ctx, "a.txt", "three", "four")
    with pytest.raises(ToolError, match="changed since"):
        await write(ctx, "a.txt", "five")
    assert file.read_text() == "four, and the user's"


class Crash(BaseException):
    pass


def after_recording(ctx, monkeypatch, action):
    record = ctx.runtime.files.record

    async def recording(*arguments):
        monkeypatch.undo()
        await record(*arguments)
        action()
        return True

    monkeypatch.setattr(ctx.runtime.files, "record", recording)


def crash():
    raise Crash


@pytest.mark.parametrize("replaced", [False, True])
@pytest.mark.parametrize("sibling", [False, True])
async def test_an_edit_that_is_tried_again_is_made_once(ctx, monkeypatch, replaced, sibling):
    # After this edit, the file has its `old` again.
    file = put(ctx, "a.txt", "aab x")
    if replaced:
        await edit_file("a.txt", "ab", "b", ctx=ctx)
    else:
        after_recording(ctx, monkeypatch, crash)
        with pytest.raises(Crash):
            await edit_file("a.txt", "ab", "b", ctx=ctx)
    if sibling:
        await edit(ctx, "a.txt", "x", "y")
    assert await edit_file("a.txt", "ab", "b", ctx=ctx) == "Edited a.txt."
    assert file.read_text() == ("ab y" if sibling else "ab x")


async def test_a_call_that_is_tried_again_after_a_strangers_change_does_not_guess(ctx):
    file = put(ctx, "a.txt", "aab")
    await edit_file("a.txt", "ab", "b", ctx=ctx)
    put(ctx, "a.txt", "ab!")
    with pytest.raises(ToolError, match="may have made this edit"):
        await edit_file("a.txt", "ab", "b", ctx=ctx)
    assert file.read_text() == "ab!"


async def test_a_change_that_lands_while_a_write_is_recorded_is_kept(ctx, monkeypatch):
    file = put(ctx, "a.txt", "one")
    after_recording(ctx, monkeypatch, lambda: file.write_text("the user's"))
    with pytest.raises(ToolError, match="has just changed"):
        await edit(ctx, "a.txt", "one", "two")
    assert (file.read_text(), [*ctx.workspace.iterdir()]) == ("the user's", [file])


async def test_a_secret_in_a_file_is_neither_lost_nor_spelled_out(ctx):
    ctx = hiding(ctx, Secrets({"open-sesame": "DOOR"}))
    file = put(ctx, "shop.ini", "key = open-sesame\nmode = open\n")
    shown = read_as_agent(ctx, "shop.ini")
    with pytest.raises(ToolError, match="in place of a secret"):
        await write(ctx, "shop.ini", shown + "more\n")
    with pytest.raises(ToolError, match="in place of a secret"):
        await edit(ctx, "shop.ini", "mode", "[redacted:DOOR]")
    with pytest.raises(ToolError, match="before or after the marker"):
        await edit(ctx, "shop.ini", "key = [redacted:DOOR]", "door = [redacted:DOOR]")
    for part in ("key = o", "key = x", "sesame", "DOOR"):
        with pytest.raises(ToolError, match="is not in"):
            await edit(ctx, "shop.ini", part, "split ")
    await edit(ctx, "shop.ini", "open", "shut")
    assert file.read_text() == "key = open-sesame\nmode = shut\n"
    await write(ctx, "notes.md", "It shows [redacted:DOOR]")
