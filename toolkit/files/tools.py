"""Tools that list, read and search the files of the workspace."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from pydantic_core import SchemaError, SchemaValidator, core_schema

from ...authoring.context import ToolContext
from ...authoring.tools import tool
from ...domain.errors import ToolError
from ...domain.text import clip, storable
from ...domain.tools.media_types import DOCUMENTS, PDF, media_type_of
from ..documents.reader import Document
from .paths import Workspace
from .reading import TIMEOUT, ReadPosition, Shown, read
from .text import decode, page_size

MAX_CONTEXT = 20
MAX_PATTERN_LENGTH = 1000
SEARCH_SECONDS = 45

_PIECE = 4000
_OVERLAP = 500
_EXCERPT = 300
_SECONDS_TO_MATCH = 5

_NOT_TEXT = "For a table, call describe_table. For other text, pass its `encoding`, such as 'cp1252'."
_UNREADABLE = "as binary, not Unicode, unreadable or too large"
_OUT_OF_TIME = "for lack of time, so narrow `path` or `glob`"
_IGNORED = "Left out by .gitignore, unless given as `path`"
_SCANS = "on their scanned pages, which read_file shows"


@tool(effect="read")
def list_files(path: str | None = None, glob: str | None = None, offset: int | None = None, *, ctx: ToolContext) -> str:
    """List the workspace's files and their sizes. `glob`: '*.csv'."""
    workspace, ignored = Workspace(ctx.workspace), list[str]()

    def names() -> Iterator[str]:
        found = workspace.walk(path or ".", _anywhere(glob), ignored)
        if first := next(found, None):
            yield first
            yield from found
        elif ignored and workspace.locate(path or ".") != workspace.root:
            # As with a rule such as `data/*`: the folder was asked for, and git ignores all that is in it.
            ignored.clear()
            yield from workspace.walk(path or ".", _anywhere(glob))

    def lines() -> Iterator[str]:
        for name in names():
            try:
                yield f"{name}\t{(workspace.root / name).stat().st_size}"
            except OSError:
                continue  # Another Task removed it meanwhile.

    return (_page_of_lines(lines(), offset or 0, ctx.room) or "No files.") + _left_out(_IGNORED, ignored)


@tool(effect="read", timeout=TIMEOUT)
def read_file(
    path: str,
    offset: int | None = None,
    encoding: str | None = None,
    page: int | None = None,
    picture: int | None = None,
    lines: str | None = None,
    *,
    ctx: ToolContext,
) -> str | Shown:
    """Read a text, PDF, Word or picture file. `lines`: '10-40'. `picture`: a PDF page to look at."""
    workspace, place = Workspace(ctx.workspace), ReadPosition(offset or 0, page or 1, picture or 0, lines)
    return read(workspace.content(path), path, place, ctx, _NOT_TEXT, encoding, workspace.name(workspace.locate(path)))


@tool(effect="read")
def search_files(
    pattern: str,
    path: str | None = None,
    glob: str | None = None,
    offset: int | None = None,
    context: int | None = None,
    *,
    ctx: ToolContext,
) -> str:
    """Find lines in files by regular expression. `context`: lines to show around each."""
    if not 0 <= (context or 0) <= MAX_CONTEXT:
        raise ToolError(f"Use a `context` from 0 to {MAX_CONTEXT}, or call read_file with `lines`.")
    search = _Search(Workspace(ctx.workspace), _compile(pattern), context or 0, ctx)
    found = _page_of_lines(search.lines(path or ".", _anywhere(glob)), offset or 0, ctx.room) or "No matches."
    notes = [_left_out(f"Not searched, {why}", names) for why, names in search.skipped.items()]
    return "".join([found, *notes, _left_out(_IGNORED, search.ignored)])


class _Search:
    def __init__(self, workspace: Workspace, matches: Callable[[str], bool], context: int, ctx: ToolContext) -> None:
        self._workspace, self._matches, self._context, self._ctx = workspace, matches, context, ctx
        self._deadline = time.monotonic() + SEARCH_SECONDS
        self.skipped: defaultdict[str, list[str]] = defaultdict(list)
        """The files that were left out, by reason."""
        self.ignored: list[str] = []

    def lines(self, path: str, glob: str) -> Iterator[str]:
        documents: list[str] = []
        for name in self._workspace.walk(path, glob, self.ignored):
            self._check_time()
            try:
                content = self._workspace.content(name)
                if media_type_of(content) in DOCUMENTS:
                    documents.append(name)
                    continue
                text = decode(content, name, _NOT_TEXT)
            except ToolError:
                self.skipped[_UNREADABLE].append(name)
                continue
            # Once it is cut into lines and excerpts, a secret can no longer be found.
            if any(self._hits(text)):
                hidden = self._ctx.runtime.hide(text, lines=True)
                yield from self._shown(name, hidden)
        # Documents are slow to read. They come last, so that running out of time loses no other match.
        for name in documents:
            yield from self._document_lines(name)

    def _document_lines(self, name: str) -> Iterator[str]:
        deadline = self._deadline - _SECONDS_TO_MATCH
        try:
            source = Document(self._workspace.content(name), name, self._ctx.stopping, deadline)
            pages = source.pages(self._ctx.runtime.hide)
        except ToolError:
            self.skipped[_OUT_OF_TIME if time.monotonic() >= deadline else _UNREADABLE].append(name)
            return
        if any(page.is_scan for page in pages):
            self.skipped[_SCANS].append(name)
        for page_number, page in enumerate(pages, 1):
            yield from self._shown(name, page.text, f"page {page_number}" if source.media_type == PDF else None)

    def _shown(self, name: str, text: str, page: str | None = None) -> Iterator[str]:
        """As grep shows them: `name:line:text` for a match, and `name-line-text` for a line near one."""
        lines = text.removesuffix("\n").split("\n") if self._context else []

        def near(first: int, last: int) -> Iterator[str]:
            for number, line in enumerate(lines[first - 1 : last], first):
                yield f"{name}-{page or number}-" + clip(line.removesuffix("\r"), _EXCERPT + 1)

        previous, after = 0, 0
        for number, excerpt in self._hits(text):
            after = min(after, number - 1)
            yield from near(previous + 1, after)
            yield from near(max(after + 1, number - self._context), number - 1)
            yield f"{name}:{page or number}:{excerpt}"
            previous, after = number, number + self._context
        yield from near(previous + 1, after)

    def _hits(self, text: str) -> Iterator[tuple[int, str]]:
        for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
            # A match cannot be interrupted, so each gets a short piece of a long line.
            for start in range(0, max(len(line) - _OVERLAP, 1), _PIECE - _OVERLAP):
                self._check_time()
                if self._matches(piece := line[start : start + _PIECE].removesuffix("\r")):
                    yield number, f"{'…' if start else ''}{_excerpt(piece, self._matches)}"
                    break

    def _check_time(self) -> None:
        if self._ctx.stopping.is_set() or time.monotonic() > self._deadline:
            raise ToolError("The search took too long. Narrow it with `path` or `glob`.")


def _left_out(why: str, names: Sequence[str]) -> str:
    return f"\n[{why} ({len(names)}): {clip(storable(', '.join(names[:10])), 500)}]" if names else ""


def _anywhere(glob: str | None) -> str:
    return glob if glob and "/" in glob else f"**/{glob or '*'}"


def _compile(pattern: str) -> Callable[[str], bool]:
    if not 0 < len(pattern) <= MAX_PATTERN_LENGTH:
        raise ToolError(f"Give a pattern of 1 to {MAX_PATTERN_LENGTH:,} characters.")
    # `re` can backtrack for hours while it holds the GIL. Pydantic's Rust engine takes linear time.
    schema = core_schema.str_schema(pattern=f"(?i){storable(pattern)}", regex_engine="rust-regex")
    try:
        return SchemaValidator(schema).isinstance_python
    except SchemaError as error:
        cause = str(error).splitlines()[-1].strip().removeprefix("error: ")
        raise ToolError(
            f"The pattern is not valid: {cause}. Put a backslash before ( [ {{ . * + ? to match them as "
            "they are. Look-around and back-references are not supported."
        ) from None


def _excerpt(line: str, matches: Callable[[str], bool]) -> str:
    """The part of a long line that holds the match. The engine does not say where that is."""
    starts = range(0, len(line), _EXCERPT // 2) if len(line) > _EXCERPT else ()
    start = next((at for at in starts if matches(line[at : at + _EXCERPT])), 0)
    return ("…" if start else "") + clip(line[start:], _EXCERPT + 1)


def _page_of_lines(lines: Iterator[str], offset: int, room: int) -> str:
    if not 0 <= offset < 2**31:
        raise ToolError("Use offset=0, or the offset that the last page gave.")
    shown: list[str] = []
    size = 0
    for line in islice(lines, offset, None):
        if (size := size + len(line) + 1) > page_size(room) and shown:
            shown.append(f"[There are more. Narrow the call, or repeat it with offset={offset + len(shown)}.]")
            break
        shown.append(storable(line))
    return "\n".join(shown)
