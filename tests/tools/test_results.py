"""Files are taken out of a result, and nothing else in it changes."""

import base64
import json
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, RootModel
from sample_files import noise, opened, pdf, saved
from workspace_context import context_in, put

from perdure import InvalidInput, Media, ToolError
from perdure.domain.base import digest
from perdure.toolkit import results
from perdure.toolkit.files.tools import read_file
from perdure.toolkit.results import Separator, check_no_line_for_base64

PNG = noise()
BASE64 = base64.b64encode(PNG).decode()


class Report(BaseModel):
    total: int = Field(alias="sum")
    chart: Media | bytes


@dataclass
class Folder:
    reports: list[Report]


def separate(result):
    return Separator("shop/chart").separate(result)


def line_for(content):
    return separate(content).value


@pytest.mark.parametrize(
    "chart",
    [Media(PNG), PNG, bytearray(PNG), BASE64, base64.urlsafe_b64encode(PNG), f"data:image/png;base64,{BASE64}"],
    ids=range(6),
)
def test_a_picture_in_any_form_becomes_one_file_and_one_line(chart):
    found = separate({"total": 3, "charts": [{"first": chart}, chart]})
    [(name, content)] = found.files.items()
    what = "A file" if isinstance(chart, Media) else "A file in base64"
    line = f"[{what} (image/png, {len(PNG):,} bytes) is saved as the artifact {name}]"
    assert content == PNG and name.startswith("shop_chart-") and name.endswith(".png")
    assert found.value == {"total": 3, "charts": [{"first": line}, line]}


@pytest.mark.parametrize("chart", [Media(PNG), PNG], ids=range(2))
def test_models_and_dataclasses_can_hold_one(chart):
    assert separate(Folder([Report(sum=3, chart=chart)])).value == {"reports": [{"sum": 3, "chart": line_for(chart)}]}
    assert separate(RootModel[Media | bytes](chart)).value == line_for(chart)


def ending_on_a_full_line():
    """A PDF whose size is a multiple of the 57 bytes that a line holds."""
    start, end = pdf("Invoice 41").rstrip().removesuffix(b"%%EOF"), b"%%EOF"
    return start + b"\n" * (-len(start + end) % 57) + end


@pytest.mark.parametrize("format", ["PNG", "JPEG", "GIF", "WEBP", "BMP"])
@pytest.mark.parametrize(
    "written",
    [
        lambda text: text,
        lambda text: json.dumps({"chart": text, "next": 1}, indent=3).replace("1\n}", "1.10\n}"),
        lambda text: json.dumps([json.dumps({"chart": text})]),
    ],
    ids=range(3),
)
@pytest.mark.parametrize("encode", [base64.b64encode, base64.encodebytes])
def test_base64_that_is_a_whole_value_is_a_file_and_the_rest_stays_as_written(format, written, encode):
    for width in range(30, 36):
        content = saved(opened(noise((width, 20))), format)
        found = separate(written(encode(content).decode()))
        assert list(found.files.values()) == [content] and found.value == written(line_for(content))


def test_json_may_escape_its_slashes():
    assert list(separate(json.dumps([BASE64]).replace("/", "\\/")).files.values()) == [PNG]


@pytest.mark.parametrize(
    "text",
    [
        f'<img src="data:image/png;base64,{BASE64}">',
        f"![chart](data:image/png;base64,{BASE64}) rose",
        f"Here it is:\n{BASE64}\nand that is all",
        f'logo = "{BASE64}"',
        f"{BASE64}\nDECLINED\n",
    ],
    ids=range(5),
)
def test_base64_in_the_middle_of_a_text_stays(text):
    for result in (text, {"content": text}, json.dumps({"content": text})):
        found = separate(result)
        assert found.value == result and not found.files


@pytest.mark.parametrize("after", ["DECLINED\n", "DECLINED", "OK\n", "Error404\n", "not paid\n"])
def test_a_word_after_a_full_line_of_base64_is_no_part_of_the_file(after):
    wrapped = base64.encodebytes(content := ending_on_a_full_line()).decode()
    assert list(separate(wrapped).files.values()) == [content]
    found = separate(wrapped + after)
    assert found.value == wrapped + after and not found.files


def test_for_code_only_media_is_a_file():
    result = [PNG, b"text", BASE64, f"data:image/png;base64,{BASE64}", json.dumps([BASE64]), Report(sum=1, chart=PNG)]
    assert Separator("chart", for_model=False).separate(result).value is result
    found = Separator("chart", for_model=False).separate([Media(b"notes"), *result])
    assert found.value[1:] == result and list(found.files.values()) == [b"notes"]


@pytest.mark.parametrize("chart", [PNG, BASE64, "data:audio/wav;base64," + "A" * 400], ids=range(3))
def test_a_line_for_base64_is_refused_as_an_argument(chart):
    with pytest.raises(ToolError, match="the data would be lost"):
        check_no_line_for_base64({"edits": [{"text": json.dumps(separate({"image": chart}).value)}]})
    check_no_line_for_base64({"text": line_for(Media(PNG)), "names": list(separate(chart).files)})


@pytest.mark.parametrize("name", ["invoice.pdf", "2027/invoice", "x" * 251 + ".pdf", ".env", ""], ids=range(5))
def test_two_results_never_give_one_name_to_two_files(name):
    [first], [second] = (separate(Media(pdf(text), name)).files for text in ("Invoice 1", "Invoice 2"))
    assert len({first, second, name}) == 3


def test_words_beside_files_are_lines_and_no_file_replaces_another():
    found = separate(["Two charts", Media(PNG, "a.png"), Media(noise(seed=1), "a.png"), Media(pdf("x"), "../b.pdf")])
    first, *lines = found.value.split("\n")
    assert first == "Two charts" and len(found.files) == 3 and found.files[f"a-{digest(PNG)[:8]}.png"] == PNG
    assert all(name in line for name, line in zip(found.files, lines, strict=True))
    assert lines[2].endswith(".pdf: read it with read_artifact]")


def test_bytes_are_text_an_id_or_a_file():
    found = separate(["Größe".encode(), b"\xff\x00", bytes(range(256))])
    assert found.value[:2] == ["Größe", b"\xff\x00"]
    assert list(found.files.values()) == [bytes(range(256))]


def test_a_file_past_the_limit_is_left_out_in_words(monkeypatch):
    monkeypatch.setattr(results, "MAX_ARTIFACT_BYTES", 100)
    found = separate(Media(PNG))
    assert not found.files and "is left out" in found.value


def test_a_file_of_the_workspace_keeps_its_base64(tmp_path):
    put(ctx := context_in(tmp_path), "a.ipynb", page := json.dumps({"image/png": BASE64}))
    assert separate(read_file("a.ipynb", ctx=ctx)).value == page


words = st.text() | st.sampled_from(["Qk0" + "A" * 400, "data:image/png;base64,", "/9j/ is how it begins", "UklGR"])


@given(st.recursive(st.none() | st.floats() | words, lambda each: st.lists(each) | st.dictionaries(st.text(), each)))
def test_a_result_without_files_is_untouched(result):
    found = separate(result)
    assert found.value is result and not found.files


def test_a_result_that_holds_itself_is_no_trouble():
    result = [PNG]
    result += [result, result]
    assert list(separate(result).files.values()) == [PNG]


def test_media_takes_bytes_or_a_path(tmp_path):
    (tmp_path / "a.png").write_bytes(PNG)
    assert separate(Media(tmp_path / "a.png")).files == {f"a-{digest(PNG)[:8]}.png": PNG}
    with pytest.raises(InvalidInput, match=r"pathlib\.Path"):
        Media("a.png")
