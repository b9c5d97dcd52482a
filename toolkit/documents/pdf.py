"""A PDF's pages as text and as pictures, by PDFium."""

import ctypes
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from .parts import DocumentPage, Picture, Unreadable, check_length, check_number

MAX_PAGES = 5000

# The library has no annotations.
pdfium: Any = import_module("pypdfium2")
raw: Any = import_module("pypdfium2.raw")

# A scanner's stamp or a page number is shorter than this.
_LITTLE_TEXT = 200
_MANY_SHAPES = 100
# What a font without a map to Unicode gives.
_GARBLED = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")


class Pdf:
    def __init__(self, file: Path) -> None:
        try:
            self._pdf = pdfium.PdfDocument(file)
        except pdfium.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise Unreadable("is encrypted. Ask the user for a copy without a password.") from None
            raise Unreadable("is a damaged or incomplete PDF. Ask the user to save or send it again.") from None
        # Without this, what people have filled in is neither read nor drawn.
        self._pdf.init_forms()
        if len(self._pdf) > MAX_PAGES:
            raise Unreadable(f"has {len(self._pdf):,} pages, and the limit is {MAX_PAGES:,}. Ask the user to split it.")

    def pages(self) -> list[DocumentPage]:
        pages: list[DocumentPage] = []
        characters = 0
        for index in range(len(self._pdf)):
            try:
                page = self._pdf[index]
            except pdfium.PdfiumError:
                pages.append(DocumentPage("[This page is damaged, and cannot be read.]"))
                continue
            pages.append(self._read(page, self._unread_parts() if index == 0 else []))
            page.close()
            check_length(characters := characters + len(pages[-1].text))
        return pages

    def picture(self, number: int) -> Picture:
        from .pictures import encode, largest_scale

        check_number(number, len(self._pdf), "page")
        page = self._pdf[number - 1]
        # Drawn larger and then reduced, because PDFium drops thin strokes when it reduces a scan.
        drawn = page.render(scale=2 * largest_scale(*page.get_size())).to_pil().convert("RGB")
        return replace(encode(drawn), frames=len(self._pdf))

    def _read(self, page: Any, notes: list[str]) -> DocumentPage:
        # PDFium marks the hyphen that breaks a word at the end of a line.
        text = page.get_textpage().get_text_bounded().replace("\x02", "-\n").replace("\r\n", "\n").strip()
        objects = list(page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH]))
        images = [each for each in objects if each.type == raw.FPDF_PAGEOBJ_IMAGE]
        is_drawing = len(objects) >= _MANY_SHAPES
        if len(_GARBLED.findall(text)) > len(text) / 3:
            text, is_scan = "", True
        elif text:
            width, height = page.get_size()
            is_scan = len(text) < _LITTLE_TEXT and (is_drawing or sum(map(_area, images)) > width * height / 2)
        else:
            is_scan = bool(raw.FPDFPage_CountObjects(page) or raw.FPDFPage_GetAnnotCount(page))
        text = "\n".join(filter(None, [*notes, text, *self._annotations(page)]))
        return DocumentPage(text, is_scan, bool(images) or is_drawing)

    def _annotations(self, page: Any) -> Iterator[str]:
        """Form fields and comments, which are no part of a page's text."""
        for index in range(raw.FPDFPage_GetAnnotCount(page)):
            annotation = raw.FPDFPage_GetAnnot(page, index)
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            if kind == raw.FPDF_ANNOT_WIDGET and (form := self._pdf.formenv):
                name = _string(partial(raw.FPDFAnnot_GetFormFieldName, form, annotation))
                if value := _string(partial(raw.FPDFAnnot_GetFormFieldValue, form, annotation)):
                    yield f"[Field {name}: {value}]"
            elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
                if comment := _string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")):
                    yield f"[Comment: {comment}]"
                if kind in (raw.FPDF_ANNOT_STRIKEOUT, raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_STAMP):
                    yield "[Something is struck out, drawn or stamped here. Only the page's picture shows it.]"
            raw.FPDFPage_CloseAnnot(annotation)

    def _unread_parts(self) -> list[str]:
        names = [self._pdf.get_attachment(index).get_name() for index in range(self._pdf.count_attachments())]
        notes = [f"[Files are attached to this PDF, and are not read: {', '.join(names):.1000}]"] if names else []
        if self._pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
            notes.append("[This is an XFA form, whose fields are not read. Ask the user to print it to a PDF.]")
        return notes


def _area(image: Any) -> float:
    """On the page. An image inside a form is scaled by that form too."""
    area = 1.0
    while image:
        matrix = image.get_matrix()
        area *= abs(matrix.a * matrix.d - matrix.b * matrix.c)
        image = image.container
    return area


def _string(get: Callable[[Any, int], int]) -> str:
    """PDFium gives a string's size when it is asked with no buffer."""
    size = get(None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    get(buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\x00").replace("\r\n", "\n").replace("\r", "\n")
