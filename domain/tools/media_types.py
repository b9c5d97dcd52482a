"""Detecting the media type of a document or picture from its content, since its name may be wrong."""

import re

PDF = "application/pdf"
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
DOCUMENTS = (PDF, DOCX)

_PICTURE_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a.{0,1000}\x00",
    "image/webp": rb"RIFF....WEBP",
    "image/tiff": rb"II[*+]\x00|MM\x00[*+]",
    "image/bmp": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00",
}
PICTURES = tuple(_PICTURE_SIGNATURES)

_OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


def media_type_of(content: bytes) -> str | None:
    """One of `DOCUMENTS` or `PICTURES`, or None."""
    for media_type, signature in _PICTURE_SIGNATURES.items():
        if re.match(signature, content, re.DOTALL):
            return media_type
    # A zip file holds the names of its members uncompressed.
    if content.startswith(b"PK\x03\x04"):
        return DOCX if b"word/document" in content and b"[Content_Types].xml" in content else None
    # Viewers accept a PDF that has something before its header. Text that only mentions one has no trailer.
    if header := re.search(rb"%PDF-\d", content[:1024]):
        return PDF if header.start() == 0 or re.search(rb"startxref\s+\d+\s+%%EOF", content[-1024:]) else None
    return None


def why_unreadable(content: bytes) -> str | None:
    """For a document or picture in a format that is not read: what it is, and the remedy."""
    if content.startswith(_OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in content:
            return "is encrypted with a password. Ask the user for a copy without one."
        if "WordDocument".encode("utf-16-le") in content:
            return "is in Word's old .doc format. Ask the user to save it as .docx or PDF."
    if re.match(rb"\x00...ftyp(hei[cx]|mif1|avif)", content, re.DOTALL):
        return "is a HEIC or AVIF picture. Ask the user to save it as JPEG or PNG."
    if content.startswith(b"PK\x03\x04") and (b"ppt/presentation" in content or b"opendocument.text" in content[:100]):
        return "is a PowerPoint or OpenDocument file. Ask the user to save it as PDF."
    return None
