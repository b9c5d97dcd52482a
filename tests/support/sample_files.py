"""Small pictures, PDFs and Word documents, made on the spot."""

import io
import random

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image


def saved(image, format="PNG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def picture(colour="red", size=(64, 48), format="PNG"):
    return saved(Image.new("RGB", size, colour), format)


def noise(size=(40, 40), seed=0):
    """A PNG that does not compress."""
    return saved(Image.frombytes("RGB", size, random.Random(seed).randbytes(size[0] * size[1] * 3)))


def opened(content):
    return Image.open(io.BytesIO(content))


def colour_of(content):
    """The colour in the middle, rounded so that JPEG makes no difference."""
    image = opened(content).convert("RGB")
    return tuple(min(255, round(each / 64) * 64) for each in image.getpixel((image.width // 2, image.height // 2)))


SCAN = b"q 612 0 0 792 0 0 cm BI /W 1 /H 1 /CS /RGB /BPC 8 /F /AHx ID 0000ff> EI Q "
"""A page that is one blue picture."""
LOGO = SCAN.replace(b"612 0 0 792", b"20 0 0 20")


def text_page(text):
    lines = " ".join(f"({line}) '" for line in text.split("\n"))
    return f"BT /F 4 Tf 5 TL 20 780 Td {lines} ET ".encode("cp1252")


def pdf(*pages, annotations=(), trailer=""):
    """Each page is text, or a content stream as bytes. The annotations are on the first."""
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
    first = 3 + len(annotations)
    marks = " ".join(f"{number} 0 R" for number in range(3, first))
    kids = " ".join(f"{first + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{f'/AcroForm<</Fields[{marks}]>>' if marks else ''}>>".encode(),
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]/MediaBox[0 0 612 792]>>".encode(),
        *(each.encode() for each in annotations),
    ]
    for at, page in enumerate(pages):
        stream = text_page(page) if isinstance(page, str) else page
        facts = f"/Contents {first + 2 * at + 1} 0 R/Resources<</Font<</F {font}>>>>/Annots[{'' if at else marks}]"
        objects += [
            f"<</Type/Page/Parent 2 0 R{facts}>>".encode(),
            b"<</Length %d>>stream\n%s\nendstream" % (len(stream), stream),
        ]
    file, table = bytearray(b"%PDF-1.4\n"), "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    size = len(objects) + 1
    end = f"xref\n0 {size}\n{table}trailer<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{len(file)}\n%%EOF\n"
    return bytes(file) + end.encode()


def xml(text):
    """An element of a Word document."""
    compatibility = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    return parse_xml(f"<w:body {nsdecls('w', 'r', 'm', 'c')} {compatibility}>{text}</w:body>")


def word(body="", document=None):
    """A Word document that ends with that XML."""
    document = document or docx.Document()
    for element in xml(body):
        document.element.body.sectPr.addprevious(element)
    document.save(file := io.BytesIO())
    return file.getvalue()


def run(text, settings=""):
    return f'<w:r><w:rPr>{settings}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'
