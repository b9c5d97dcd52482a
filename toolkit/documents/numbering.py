"""The headings and list numbers of a Word document, which it works out from styles and does not store as text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

_ROMAN = dict(m=1000, cm=900, d=500, cd=400, c=100, xc=90, l=50, xl=40, x=10, ix=9, v=5, iv=4, i=1)  # noqa: C408


def value(element: Element | None, path: str) -> str | None:
    found = None if element is None else element.find(path)
    return None if found is None else found.get("val", "")


class Numbering:
    """Give it the paragraphs in their order. Its elements have no namespaces."""

    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {style.get("styleId"): style for style in styles.findall("style")}
        self._lists = {each.get("numId"): each for each in numbering.findall("num")}
        self._formats = {each.get("abstractNumId"): each for each in numbering.findall("abstractNum")}
        self._counts: defaultdict[str | None, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str | None, int]] = set()

    def prefix(self, paragraph: Element) -> str:
        outline = int(self._setting(paragraph, "outlineLvl") or 9)
        heading = "#" * (outline + 1) + " " if outline < 9 else ""
        return heading + self._label(self._setting(paragraph, "numPr/numId"), self._setting(paragraph, "numPr/ilvl"))

    def _setting(self, paragraph: Element, path: str) -> str | None:
        found = (value(each, f"pPr/{path}") for each in self._with_styles(paragraph))
        return next((each for each in found if each is not None), None)

    def _with_styles(self, paragraph: Element) -> Iterator[Element]:
        yield paragraph
        id, seen = value(paragraph, "pPr/pStyle"), set[str]()
        while id and id not in seen and id in self._styles:
            seen.add(id)
            yield self._styles[id]
            id = value(self._styles[id], "basedOn")

    def _label(self, id: str | None, given_level: str | None) -> str:
        if (numbered := self._lists.get(id)) is None:
            return ""
        level, format_id = int(given_level or 0), self._format_id(numbered)
        levels = [*self._formats.get(format_id, Element("")).findall("lvl"), *numbered.findall("lvlOverride/lvl")]
        formats = {int(each.get("ilvl", 0)): each for each in levels}

        def start(level: int) -> int:
            return int(value(formats.get(level), "start") or 0)

        # Lists of one format count on from each other, unless a list restarts.
        counts = self._counts[format_id]
        restart = value(numbered, f"lvlOverride[@ilvl='{level}']/startOverride")
        if restart and (id, level) not in self._begun:
            counts[level] = int(restart)
        else:
            counts[level] = counts[level] + 1 if level in counts else start(level)
        self._begun.add((id, level))
        for deeper in [each for each in counts if each > level]:
            del counts[deeper]

        def number(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            is_legal = value(formats.get(level), "isLgl") is not None
            return _spelled(counts.setdefault(at, start(at)), None if is_legal else value(formats.get(at), "numFmt"))

        if value(formats.get(level), "numFmt") == "bullet":
            return "  " * level + "- "
        label = re.sub(r"%([1-9])", number, value(formats.get(level), "lvlText") or "")
        return f"{label} " if label else ""

    def _format_id(self, numbered: Element) -> str | None:
        id = value(numbered, "abstractNumId")
        # A format may stand for that of a list style.
        if style := value(self._formats.get(id), "numStyleLink"):
            return next((key for key, each in self._formats.items() if value(each, "styleLink") == style), id)
        return id


def _spelled(number: int, format: str | None) -> str:
    if format in ("lowerLetter", "upperLetter") and 0 < number < 1000:
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif format in ("lowerRoman", "upperRoman") and 0 < number < 4000:
        text = ""
        for letters, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            text += letters * times
    else:
        return {"none": "", "decimalZero": f"{number:02}"}.get(format or "", str(number))
    return text.upper() if format.startswith("upper") else text
