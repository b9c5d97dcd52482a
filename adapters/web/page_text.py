"""A web page as text that keeps its headings, lists, tables and links."""

from collections.abc import Mapping
from importlib import import_module
from urllib.parse import quote, urljoin

_UNSEEN = {"script", "style", "template", "svg", "iframe"}
_BLOCKS = {
    *("title", "p", "div", "br", "hr", "section", "article", "aside", "header", "footer", "main", "nav", "form"),
    *("ul", "ol", "dl", "dt", "dd", "table", "caption", "tr", "blockquote", "figure", "details", "option", "pre"),
}
_PREFIXES = {"li": "- ", **{f"h{level}": "#" * level + " " for level in range(1, 7)}}
_LONGEST_LINK = 2000
# A page of short relative links on a long base would otherwise grow a hundredfold.
_MOST_LINK_CHARACTERS = 5_000_000


def decode_page(content: bytes, charset: str | None) -> str:
    """As a browser would. `charset` is the server's."""
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(charset and f"charset={charset}", content)[1]


class _PageWriter:
    """Takes the events of lxml's parser, which closes every element that it opens."""

    def __init__(self, url: str) -> None:
        self._base = url
        self._lines: list[str] = []
        self._words: list[str] = []
        self._prefix = ""
        self._link: str | None = None
        self._link_characters = 0
        self._unseen = 0
        self._preformatted = 0
        self._cells = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if self._unseen or tag in _UNSEEN:
            self._unseen += 1
        elif tag == "base":
            self._base = self._absolute(attributes.get("href")) or self._base
        elif tag == "a":
            self._end_link()
            if link := self._absolute(attributes.get("href")):
                self._link = link
                self._words.append("[")
        elif tag == "img":
            self._words.append(f" {attributes.get('alt', '')} ")
        elif tag in ("td", "th"):
            self._cells += 1
            self._words.append(" | ")
        elif tag == "sup":
            self._words.append("^")
        elif tag in _BLOCKS or tag in _PREFIXES:
            self._end_line()
            self._prefix = _PREFIXES.get(tag, self._prefix)
            self._preformatted += tag == "pre"

    def end(self, tag: str) -> None:
        if self._unseen:
            self._unseen -= 1
        elif tag == "a":
            self._end_link()
        elif tag in ("td", "th"):
            self._cells -= 1
        elif tag in _BLOCKS or tag in _PREFIXES:
            self._end_line()
            self._prefix = "" if tag in _PREFIXES else self._prefix
            self._preformatted -= tag == "pre"

    def data(self, text: str) -> None:
        if not self._unseen:
            self._words.append(text)

    def close(self) -> str:
        self._end_link()
        self._cells = 0
        self._end_line()
        return "\n".join(self._lines)

    def _absolute(self, reference: str | None) -> str | None:
        if not reference or reference.startswith("#") or self._link_characters > _MOST_LINK_CHARACTERS:
            return None
        try:
            url = quote(urljoin(self._base, reference.strip()), safe="%/:?#[]@!$&'*+,;=")
        except ValueError:
            return None
        self._link_characters += len(url)
        return url if url.startswith(("http://", "https://", "mailto:")) and len(url) <= _LONGEST_LINK else None

    def _end_link(self) -> None:
        if self._link:
            self._words.append(f"]({self._link})")
            self._link = None

    def _end_line(self) -> None:
        # A link's label and a table's row each stay on one line.
        if self._link or (self._cells and not self._preformatted):
            self._words.append(" ")
            return
        text, self._words = "".join(self._words), []
        if text.strip():
            self._lines.append(self._prefix + (text.strip("\n") if self._preformatted else " ".join(text.split())))
            self._prefix = ""


def html_to_text(html: str, url: str) -> str:
    # The standard library's parser takes quadratic time on some broken pages. lxml has no annotations.
    parser = import_module("lxml.etree").HTMLParser(target=_PageWriter(url), encoding="utf-8", huge_tree=True)
    parser.feed(html.encode(errors="replace") or b" ")
    return parser.close()
