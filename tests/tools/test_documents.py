"""PDFs and Word documents, as `read_file`, `read_artifact` and `search_files` give them."""

import io
import re
import zipfile
from dataclasses import replace

import docx
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from lxml.etree import tostring
from sample_files import LOGO, SCAN, colour_of, pdf, picture, run, text_page, word, xml
from workspace_context import context_in, hiding, parse_in_this_process, put

from perdure.domain.errors import ToolError
from perdure.domain.secrets import Secrets
from perdure.toolkit.artifacts import read_artifact
from perdure.toolkit.documents import pdf as document_pdf
from perdure.toolkit.documents import reader
from perdure.toolkit.documents import word as document_word
from perdure.toolkit.files import tools
from perdure.toolkit.files.tools import read_file, search_files

OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500)
ENCRYPTION = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>/ID[<00><00>]"


@pytest.fixture
def isolated(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_recent", reader._PageCache())
    return context_in(tmp_path / "work")


@pytest.fixture
def ctx(isolated, monkeypatch):
    parse_in_this_process(monkeypatch)
    return isolated


def read(ctx, content, name="file", **arguments):
    put(ctx, name, content)
    return read_file(name, **arguments, ctx=ctx)


def add_part(document, kind, body):
    part = Part(PackURI(f"/word/{kind}.xml"), "application/xml", tostring(xml(body)), document.part.package)
    return document.part.relate_to(part, getattr(RELATIONSHIP_TYPE, kind.upper()))


async def test_each_format_is_read_by_its_content_in_another_process(isolated):
    assert (
        read(isolated, pdf("Größe: 7 €", b""), "a.txt")
        == "[Page 1 of 2]\nGröße: 7 €\n[Page 2 of 2: nothing found on it]"
    )
    assert read(isolated, word(f"<w:p>{run('Hello')}</w:p>"), "a.pdf", encoding="utf-8") == "Hello"
    await isolated.save_artifact("scan", pdf(SCAN))
    shown = await read_artifact("scan", ctx=isolated)
    assert [colour_of(each.content) for each in shown.pictures.values()] == [(0, 0, 255)]


@pytest.mark.parametrize("text", ["A PDF begins with %PDF-1.4.", "BMW and others", "GIF89a is a format", "<html>404"])
def test_text_that_looks_like_another_format_is_text(ctx, text):
    assert read(ctx, text, "a.pdf") == text


def test_a_pdf_with_something_before_its_header_is_read(ctx):
    assert read(ctx, b"\xef\xbb\xbf\r\n" + pdf("Hello")).endswith("\nHello")


@pytest.mark.parametrize("room", [400, 1500, 16_000])
def test_reading_on_as_told_gives_every_line_once_and_every_scan(ctx, room):
    pages = ["\n".join(f"line {page}-{line}" for line in range(count)) for page, count in enumerate([3, 140, 1, 60])]
    put(ctx, "a.pdf", pdf(*pages[:2], *[SCAN] * 5, *pages[2:]))
    lines, scans, place = [], [], {}
    while place is not None:
        result = read_file("a.pdf", **place, ctx=replace(ctx, room=room))
        text, pictures = getattr(result, "text", result), getattr(result, "pictures", {})
        assert len(text) <= room and len(pictures) <= 4
        lines += [line for line in text.split("\n") if line and not line.startswith("[")]
        scans += pictures
        place = {name: int(number) for name, number in re.findall(r"(page|offset)=(\d+)", text)} or None
    assert lines == "\n".join(pages).split("\n")
    assert scans == [f"a.pdf, page {number}" for number in range(3, 8)]


def test_a_scan_with_a_stamp_is_shown_but_a_page_with_a_logo_only_when_asked(ctx):
    shown = read(ctx, pdf(SCAN + text_page("Scanned by an app"), LOGO + text_page("Dear Ann")))
    assert list(shown.pictures) == ["file, page 1"]
    assert "Scanned by an app" in shown.text and "picture=2]\nDear Ann" in shown.text
    shown = read_file("file", picture=2, ctx=ctx)
    [page] = shown.pictures.values()
    assert shown.text.endswith("[Page 2 of 2]\nDear Ann")
    assert colour_of(page.content) == (255, 255, 255)
    assert 1_100_000 < page.width * page.height <= 1_150_000


def test_a_pdfs_form_fields_and_comments_are_read(ctx):
    field = "<</Type/Annot/Subtype/Widget/FT/Tx/T(Amount)/V(1200)/Rect[0 0 90 20]>>"
    comment = "<</Type/Annot/Subtype/Text/Contents(Do not pay)/Rect[0 0 9 9]>>"
    assert read(ctx, pdf("Invoice", annotations=[field, comment])).endswith(
        "Invoice\n[Field Amount: 1200]\n[Comment: Do not pay]"
    )


def test_a_secret_is_hidden_even_where_it_runs_over_the_end_of_a_page(ctx):
    secrets = Secrets()
    secrets.mark("first-half-0001\nsecond-half-0002")
    ctx = hiding(ctx, secrets)
    put(ctx, "a.pdf", pdf("one\nfirst-half-0001", "second-half-0002\ntwo", "three"))
    assert "[secret:" in read_file("a.pdf", ctx=ctx)
    assert read_file("a.pdf", page=2, ctx=ctx) == "[Page 2 of 3]\n\ntwo\n[Page 3 of 3]\nthree"
    assert search_files("half", ctx=ctx) == "No matches."


def test_a_word_document_comes_in_order_with_its_tables_margins_notes_and_pictures(ctx):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.sections[0].footer.paragraphs[0].text = "Acme"
    document.add_heading("Terms", 2)
    for text in ("Pay", "Ship"):
        document.add_paragraph(text, style="List Number")
    table = document.add_table(3, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Item"
    table.cell(1, 0).merge(table.cell(2, 0)).text = "A|B"
    table.cell(0, 2).text, table.cell(1, 2).text, table.cell(2, 2).text = "Price", "3", "4\nnet"
    document.add_comment(document.add_paragraph("Soon").runs, "When?", author="Ann")
    document.add_picture(io.BytesIO(picture("blue")))
    add_part(document, "footnotes", f'<w:footnote w:id="7"><w:p>{run("Plus tax")}</w:p></w:footnote>')
    content = word(f'<w:p>{run("End")}<w:r><w:footnoteReference w:id="7"/></w:r></w:p>', document)
    assert read(ctx, content).split("\n") == [
        "[Header: Draft]",
        "## Terms",
        "1. Pay",
        "2. Ship",
        "| Item | | Price |",
        "| A\\|B |  | 3 |",
        "| (as above) |  | 4 net |",
        "",
        "Soon[comment 1]",
        "[Picture: see it with picture=1]",
        "End[footnote 1]",
        "[Footer: Acme]",
        "[Footnote 1: Plus tax]",
        "[Comment 1 by Ann: When?]",
    ]
    [shown] = read_file("file", picture=1, ctx=ctx).pictures.values()
    assert colour_of(shown.content) == (0, 0, 255)


BOX = f"<w:txbxContent><w:p>{run('Aside')}</w:p></w:txbxContent>"


@pytest.mark.parametrize(
    ("inside", "text"),
    [
        (
            f"{run('Pay ')}<w:del><w:r><w:delText>10</w:delText></w:r></w:del><w:ins>{run('20 ')}</w:ins>{run('now')}",
            "Pay [deleted: 10][inserted: 20] now",
        ),
        (
            f"<mc:AlternateContent><mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent>",
            "[Text box: Aside]",
        ),
        (f"<w:sdt><w:sdtPr/><w:sdtContent>{run('Filled in')}</w:sdtContent></w:sdt>", "Filled in"),
        (run("10") + run("6", '<w:vertAlign w:val="superscript"/>'), "10^6"),
        (
            run("a", "<w:strike/>") + run("b", '<w:strike w:val="0"/>') + run("c", "<w:vanish/>"),
            "[struck out: a]b[hidden: c]",
        ),
        (f"<w:r><w:instrText>PAGE</w:instrText></w:r>{run('4')}<w:r><w:tab/></w:r>{run('5')}", "4\t5"),
        ("<m:oMath><m:f><m:num><m:t>1</m:t></m:num><m:den><m:t>2</m:t></m:den></m:f></m:oMath>", "[Equation: (1)/(2)]"),
        ('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox><w:sym w:font="Symbol" w:char="F0B1"/>', "☒±"),
        ('<w:altChunk r:id="none"/>', "[An embedded document, which is not read]"),
        ("", "[The document is empty.]"),
    ],
    ids=range(10),
)
def test_nothing_in_a_word_paragraph_is_lost_in_silence(ctx, inside, text):
    assert read(ctx, word(f"<w:p>{inside}</w:p>")) == text


def test_a_word_chart_gives_its_figures_and_a_link_its_address(ctx):
    document = docx.Document()
    point = '<c:{0}><c:ref><c:pt idx="0"><c:v>{1}</c:v></c:pt></c:ref></c:{0}>'.format
    chart = add_part(document, "chart", f"<c:ser>{point('tx', 'Sales')}{point('cat', 'May')}{point('val', 7)}</c:ser>")
    link = document.part.relate_to("https://example.com/a", RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
    body = f'<w:p><c:chart r:id="{chart}"/><w:hyperlink r:id="{link}">{run("Source")}</w:hyperlink></w:p>'
    assert read(ctx, word(body, document)) == "[Chart: Sales: May = 7]Source (https://example.com/a)"


def test_clauses_have_the_numbers_that_word_shows(ctx):
    document = docx.Document()
    level = '<w:lvl w:ilvl="{}"><w:start w:val="1"/><w:numFmt w:val="{}"/><w:lvlText w:val="{}"/></w:lvl>'.format
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride>'
    document.part.numbering_part.element.extend(
        xml(
            f'<w:abstractNum w:abstractNumId="90">{level(0, "upperRoman", "%1.")}{level(1, "lowerLetter", "%1(%2)")}'
            '</w:abstractNum><w:num w:numId="91"><w:abstractNumId w:val="90"/></w:num>'
            f'<w:num w:numId="92"><w:abstractNumId w:val="90"/>{restart}</w:num>'
        )
    )
    clause = '<w:p><w:pPr><w:numPr><w:ilvl w:val="{}"/><w:numId w:val="{}"/></w:numPr></w:pPr>' + run("x") + "</w:p>"
    body = "".join(clause.format(*each) for each in [(0, 91), (1, 91), (1, 91), (0, 91), (1, 91), (0, 92), (0, 92)])
    assert read(ctx, word(body, document)).split()[::2] == ["I.", "I(a)", "I(b)", "II.", "II(a)", "IX.", "X."]


def test_a_long_word_document_comes_in_pages(ctx):
    assert read(ctx, word(f"<w:p>{run('é' * 15_000)}</w:p>")).endswith("Call again with offset=14000.]")
    assert read_file("file", 14_000, ctx=ctx) == "é" * 1000


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (pdf("a", trailer=ENCRYPTION), {}, "encrypted.*without a password"),
        (pdf("a")[:60], {}, "damaged or incomplete PDF.*again"),
        (pdf("a"), {"page": 2}, "no page 2.*from 1 to 1"),
        (pdf("a"), {"picture": -1}, "no page -1"),
        (pdf("a"), {"offset": 5}, "no text at that offset"),
        (word()[:5000], {"name": "a.docx"}, "damaged.*again"),
        (word(), {"picture": 1}, "no picture 1"),
        (word(), {"page": 2}, "no numbered pages"),
        (zipped(**{"[Content_Types].xml": "<", "word/document.xml": ""}), {}, "damaged.*again"),
        (zipped(**{"ppt/presentation.xml": ""}), {}, "PowerPoint.*as PDF"),
        (OLD_OFFICE + "WordDocument".encode("utf-16-le"), {}, r"old \.doc format.*\.docx"),
        (OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), {}, "encrypted with a password"),
        (b"", {"name": "a.pdf"}, "is empty"),
    ],
    ids=range(13),
)
def test_a_file_that_cannot_be_read_names_the_cause_and_the_remedy(ctx, content, arguments, message):
    with pytest.raises(ToolError, match=message):
        read(ctx, content, **arguments)


def test_too_many_pages_or_unpacked_bytes_are_refused(ctx, monkeypatch):
    monkeypatch.setattr(document_pdf, "MAX_PAGES", 2)
    monkeypatch.setattr(document_word, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(ToolError, match="3 pages, and the limit is 2"):
        read(ctx, pdf("a", "b", "c"))
    with pytest.raises(ToolError, match="unpacks to more than 1 MiB"):
        read(ctx, word(f"<w:p>{run('a' * 2**20)}</w:p>"))


@pytest.mark.parametrize(
    ("limit", "value", "message"), [("MAX_SECONDS", 0.06, "too long"), ("MAX_MEMORY_BYTES", 2**20, "too much memory")]
)
def test_parsing_ends_at_its_limits(isolated, monkeypatch, limit, value, message):
    monkeypatch.setattr(reader, limit, value)
    with pytest.raises(ToolError, match=message):
        read(isolated, pdf(*["line\n" * 100] * 2000))


def test_a_search_covers_documents_and_says_what_it_could_not(ctx):
    put(ctx, "a.pdf", pdf("nothing", "a Kettle", SCAN))
    put(ctx, "b.docx", word(f"<w:p>{run('one')}</w:p><w:p>{run('two kettles')}</w:p>"))
    put(ctx, "c.txt", "kettle")
    put(ctx, "d.pdf", pdf("kettle", trailer=ENCRYPTION))
    *found, scanned, unreadable = search_files("kettle", ctx=ctx).split("\n")
    assert found == ["c.txt:1:kettle", "a.pdf:page 2:a Kettle", "b.docx:2:two kettles"]
    assert re.search(r"scanned pages.*a\.pdf", scanned) and re.search(r"unreadable.*d\.pdf", unreadable)


def test_a_search_that_has_no_time_for_documents_keeps_its_other_matches(ctx, monkeypatch):
    monkeypatch.setattr(tools, "_SECONDS_TO_MATCH", tools.SEARCH_SECONDS)
    put(ctx, "a.pdf", pdf("kettle"))
    put(ctx, "b.txt", "kettle")
    assert re.fullmatch(r"b\.txt:1:kettle\n\[Not searched, for lack of time.*a\.pdf\]", search_files("kettle", ctx=ctx))
