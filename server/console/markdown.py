"""Markdown as a tree of elements, which the console builds with DOM calls. No text ever becomes markup."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from fastapi import APIRouter
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token
from pydantic import Field

from ...domain.base import Text
from ...domain.errors import InvalidInput
from ..auth import Body, Reader

router = APIRouter(tags=["Console"])

MOST_CHARACTERS = 500_000
_DEEPEST = 40
_MOST_TOKENS = 150_000

# One thread of its own, so that long texts hold up neither the event loop nor a worker's tools.
_thread = ThreadPoolExecutor(1, "markdown")

MarkdownNode = dict[str, Any]
"""A `tag`, its `children`, which are elements and strings, and perhaps an `href`, an `align` or a `number`."""


class _TooComplex(Exception):
    pass


def _check_size(state: StateBlock, *_: object) -> bool:
    """A rule that matches no block. Each table may fill in 65,536 missing cells, so a short text can grow huge."""
    if len(state.tokens) > _MOST_TOKENS:
        raise _TooComplex
    return False


# A definition such as `[1]: https://example.com` would vanish from the text, so those are not read.
_parser = MarkdownIt("js-default").disable("reference")
_parser.block.ruler.before("table", "size", _check_size)


def _element(tag: str, *children: str, **more: object) -> MarkdownNode:
    return {"tag": tag, "children": [*children], **more}


def _opened(token: Token) -> MarkdownNode:
    if token.type == "link_open":
        return _element("a", href=token.attrs["href"])
    if token.type == "list_item_open" and token.info:
        return _element("li", number=int(token.info))
    if style := token.attrs.get("style"):
        return _element(token.tag, align=str(style).removeprefix("text-align:"))
    return _element(token.tag)


def _leaf(token: Token) -> MarkdownNode | str:
    match token.type:
        case "code_inline":
            return _element("code", token.content)
        case "fence" | "code_block":
            return _element("pre", token.content.removesuffix("\n"))
        case "softbreak" | "hardbreak":
            return _element("br")
        case "hr":
            return _element("hr")
        case "image":
            return _element("img", token.content, href=token.attrs["src"])
        case _:
            return token.content


def _loses_cells(lines: Sequence[str]) -> bool:
    """Markdown drops the cells of a row that has more than the header, and one of them may be a figure."""
    header, *rows = (len(escapedSplit(line.strip("> \t").removeprefix("|").removesuffix("|"))) for line in lines)
    return any(width > header for width in rows)


@dataclass
class _Tree:
    lines: Sequence[str]
    path: list[MarkdownNode] = field(default_factory=lambda: [_element("div")])

    def add(self, tokens: Sequence[Token]) -> None:
        for token in tokens:
            if token.type == "inline":
                self.add(token.children or ())
            elif token.hidden:
                continue
            elif token.nesting > 0:
                self._open(token)
            elif token.nesting < 0:
                self._close(token)
            else:
                self.path[-1]["children"].append(_leaf(token))

    def _open(self, token: Token) -> None:
        if len(self.path) > _DEEPEST:
            raise _TooComplex
        self.path.append(_opened(token) | {"opening": token})

    def _close(self, token: Token) -> None:
        element = self.path.pop()
        opening: Token = element.pop("opening")
        siblings: list[MarkdownNode | str] = self.path[-1]["children"]
        before = siblings[-1][-1:] if siblings and isinstance(siblings[-1], str) else ""
        if token.tag in ("em", "strong") and before.isascii() and before.isalnum():
            # As emphasis, 2*3*4 would read 234.
            siblings += [token.markup, *element["children"], token.markup]
        elif token.tag == "table" and opening.map and _loses_cells(source := self.lines[slice(*opening.map)]):
            siblings.append(_element("pre", "\n".join(source)))
        else:
            siblings.append(element)


def parse(text: str) -> MarkdownNode | None:
    """None for a text that is better shown as it is."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    tree = _Tree(text.split("\n"))
    try:
        if len(tokens := _parser.parse(text)) > _MOST_TOKENS:
            return None
        tree.add(tokens)
    except (_TooComplex, RecursionError):
        return None
    return tree.path[0]


class MarkdownTexts(Body):
    texts: tuple[Text, ...] = Field(max_length=1000, description=f"At most {MOST_CHARACTERS:,} characters in all.")


@router.post("/v1/markdown")
async def parse_markdown(_: Reader, body: MarkdownTexts) -> list[MarkdownNode | None]:
    """Each text as a tree of elements, for the console. Null for one that is to be shown as it is."""
    if sum(map(len, body.texts)) > MOST_CHARACTERS:
        raise InvalidInput(f"the texts have over {MOST_CHARACTERS:,} characters together: send fewer at once")
    return await asyncio.get_running_loop().run_in_executor(_thread, lambda: [parse(text) for text in body.texts])
