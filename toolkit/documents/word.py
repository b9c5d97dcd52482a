"""A Word document as text, in the order in which it is read.

python-docx opens the package. Its paragraphs leave out tracked changes, text boxes, content controls and notes, so
the XML is walked here: an element that has no rule gives the text inside it, and what has no text is named.
"""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

from docx.opc.package import OpcPackage
from docx.opc.part import Part

from .numbering import Numbering, value
from .parts import Unreadable, check_length, check_number

MAX_UNPACKED_BYTES = 512 * 2**20

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_LABELS = {
    "ins": "inserted",
    "moveTo": "moved here",
    "del": "deleted",
    "moveFrom": "moved away",
    "txbxContent": "Text box",
    "oMath": "Equation",
    "rt": "read as",
}
_RUN_LABELS = {"vanish": "hidden", "strike": "struck out", "dstrike": "struck out"}
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote", "commentReference": "comment"}
_EQUATION_PARTS = {"num": "({})/", "den": "({})", "sup": "^({})", "sub": "_({})", "rad": "root({})", "d": "({})"}
_UNREAD = {"OLEObject": "An embedded object", "altChunk": "An embedded document", "contentPart": "Handwriting"}
# Word stores these under the codes of the fonts Symbol and Wingdings.
_SYMBOLS = {
    "Symbol": {"B1": "±", "B0": "°", "A3": "≤", "B3": "≥", "6D": "µ", "B7": "•"},
    "Wingdings": {"FC": "✓", "FB": "✗", "FE": "☑", "FD": "☒", "A8": "☐", "6F": "☐", "E0": "→"},
}


class Word:
    def __init__(self, file: Path) -> None:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise Unreadable(f"unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB. Ask the user to split it.")
        main = next(_related(OpcPackage.open(str(file)), "officeDocument"), None)
        if main is None or (body := _xml(main).find("body")) is None:
            raise Unreadable("is not a Word document. For a workbook, call describe_table.")
        styles, numbering = (next(map(_xml, _related(main, kind)), Element("")) for kind in ("styles", "numbering"))
        self._numbering = Numbering(styles, numbering)
        self._pictures: list[Part] = []
        self._note_numbers: dict[str, dict[str | None, int]] = {kind: {} for kind in _NOTES.values()}
        text = self._inside(body, main).strip("\n")
        sections = [*self._margins(main, "header"), text, *self._margins(main, "footer"), *self._notes(main)]
        self.text = "\n".join(filter(None, sections))
        check_length(len(self.text))

    def picture(self, number: int) -> bytes:
        check_number(number, len(self._pictures), "picture")
        return self._pictures[number - 1].blob

    def _margins(self, main: Part, kind: str) -> list[str]:
        texts = (self._inside(_xml(part), part) for part in _related(main, kind))
        return [_labelled(kind.capitalize(), text) for text in dict.fromkeys(texts) if text.strip()]

    def _notes(self, main: Part) -> Iterator[str]:
        for kind, numbers in self._note_numbers.items():
            for part in _related(main, f"{kind}s"):
                notes = {note.get("id"): note for note in _xml(part)}
                for id, number in list(numbers.items()):
                    if (note := notes.get(id)) is not None:
                        author = f" by {note.get('author')}" if note.get("author") else ""
                        yield _labelled(f"{kind.capitalize()} {number}{author}", self._inside(note, part))

    def _inside(self, element: Element, part: Part) -> str:
        return "".join(self._text(child, part) for child in element)

    def _text(self, element: Element, part: Part) -> str:
        match tag := element.tag:
            case "t" | "delText":
                return element.text or ""
            case "p":
                return self._paragraph(element, part)
            case "r":
                return self._run(element, part)
            case "tbl":
                return f"{self._inside(element, part)}\n"
            case "tr":
                return self._row(element, part)
            case "tc":
                text = " ".join(self._inside(element, part).split()).replace("|", "\\|")
                text = text or ("(as above)" if value(element, "tcPr/vMerge") in ("", "continue") else "")
                return f" {text} |" + " |" * (_count(element, "tcPr/gridSpan") - 1)
            case "hyperlink":
                text, link = self._inside(element, part), part.rels.get(element.get("id", ""))
                return f"{text} ({link.target_ref})" if link and link.target_ref != text else text
            case "AlternateContent":
                # The others say the same for older programs.
                return self._inside(element[0], part) if len(element) else ""
            case "blip" | "imagedata":
                return self._picture(_target(part, element.get("embed") or element.get("id")))
            case "docPr":
                return _labelled("Description", element.get("descr", ""))
            case "chart":
                return _chart(_target(part, element.get("id")))
            case "relIds" if diagram := _target(part, element.get("dm")):
                return _labelled("Diagram", "; ".join(each.text or "" for each in _xml(diagram).iter("t") if each.text))
            case "checkBox":
                return (
                    "☒" if _is_on(element, "checked" if value(element, "checked") is not None else "default") else "☐"
                )
            case "ddList":
                entries = [each.get("val", "") for each in element.findall("listEntry")]
                return "".join(entries[int(value(element, "result") or 0) :][:1])
            case "sym":
                font, code = element.get("font", ""), element.get("char", "").upper()
                return _SYMBOLS.get(font, {}).get(code.removeprefix("F0"), f"[symbol {code} of {font}]")
            case "textpath":
                return _labelled("Watermark", element.get("string", ""))
            case "naryPr":
                return value(element, "chr") or "∫"
            case _ if tag in _NOTES:
                numbers = self._note_numbers[_NOTES[tag]]
                return f"[{_NOTES[tag]} {numbers.setdefault(element.get('id'), len(numbers) + 1)}]"
            case _ if tag in _LABELS:
                return _labelled(_LABELS[tag], self._inside(element, part))
            case _ if tag in _EQUATION_PARTS:
                return _EQUATION_PARTS[tag].format(text) if (text := self._inside(element, part)) else ""
            case _ if tag in _UNREAD:
                return f"[{_UNREAD[tag]}, which is not read]"
            case "pPr" | "rPr" | "trPr" | "tcPr" | "sdtPr" | "sectPr":
                return ""
            case _:
                return _CHARACTERS.get(tag) or self._inside(element, part)

    def _paragraph(self, paragraph: Element, part: Part) -> str:
        prefix = self._numbering.prefix(paragraph)
        text = self._inside(paragraph, part)
        return f"{prefix}{text}\n" if text.strip() else ""

    def _run(self, run: Element, part: Part) -> str:
        text = self._inside(run, part)
        # Without the mark, ten to the sixth would read as 106.
        if value(run, "rPr/vertAlign") == "superscript" and run.find("t") is not None:
            text = f"^{text}"
        for setting, label in _RUN_LABELS.items():
            text = _labelled(label, text) if _is_on(run, f"rPr/{setting}") else text
        return text

    def _row(self, row: Element, part: Part) -> str:
        text = "|" + " |" * (_count(row, "trPr/gridBefore", 0)) + self._inside(row, part)
        change = next((_LABELS[tag] for tag in ("del", "ins") if row.find(f"trPr/{tag}") is not None), None)
        return f"{_labelled(f'{change} row', text) if change else text}\n"

    def _picture(self, picture: Part | None) -> str:
        if picture is None:
            return "[A picture that is linked, and not in this file]"
        if picture not in self._pictures:
            self._pictures.append(picture)
        return f"[Picture: see it with picture={self._pictures.index(picture) + 1}]"


def _xml(part: Part) -> Element:
    """Without namespaces, which differ between the format's strict and transitional forms."""
    root = fromstring(part.blob)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name.rpartition("}")[2]: text for name, text in element.attrib.items()}
    return root


def _related(source: Part | OpcPackage, kind: str) -> Iterator[Part]:
    links = source.rels.values()
    return (link.target_part for link in links if link.reltype.endswith(f"/{kind}") and not link.is_external)


def _target(part: Part, id: str | None) -> Part | None:
    link = part.rels.get(id or "")
    return link.target_part if link and not link.is_external else None


def _chart(part: Part | None) -> str:
    chart = _xml(part) if part else Element("")
    lines = [" ".join(each.text or "" for each in chart.iter("t"))]
    for series in chart.iter("ser"):
        names, figures = (
            {point.get("idx"): point.findtext("v") for tag in tags for point in series.iterfind(f"{tag}//pt")}
            for tags in (("cat", "xVal"), ("val", "yVal"))
        )
        points = ", ".join(f"{names.get(index, index)} = {figure}" for index, figure in figures.items())
        lines.append(f"{series.findtext('tx//v') or 'Series'}: {points}")
    return _labelled("Chart", "\n".join(lines)) or "[A chart, which is not read]"


def _labelled(label: str, text: str) -> str:
    if not text.strip():
        return text
    # Spaces stay outside, so that the words around it do not run together.
    return f"{' ' if text[0] == ' ' else ''}[{label}: {text.strip()}]{' ' if text[-1] == ' ' else ''}"


def _is_on(element: Element, path: str) -> bool:
    return value(element, path) not in (None, "0", "false", "off")


def _count(element: Element, path: str, default: int = 1) -> int:
    # Word's tables have at most 63 columns.
    return min(63, int(value(element, path) or default))
