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

from perdure import InvalidInput, Media
from perdure.toolkit import results
from perdure.toolkit.files.tools import read_file
from perdure.toolkit.results import Separator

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
    line = f"[A file (image/png, {len(PNG):,} bytes) is saved as the artifact {name}]"
    assert content == PNG and name.startswith("shop_chart-") and name.endswith(".png")
    assert found.value == {"total": 3, "charts": [{"first": line}, line]}


@pytest.mark.parametrize("chart", [Media(PNG), PNG], ids=range(2))
def test_models_and_dataclasses_can_hold_one(chart):
    assert separate(Folder([Report(sum=3, chart=chart)])).value == {"reports": [{"sum": 3, "chart": line_for(PNG)}]}
    assert separate(RootModel[Media | bytes](chart)).value == line_for(PNG)


@pytest.mark.parametrize("content", [PNG, PNG + b"\0", PNG + b"\0\0", saved(opened(PNG), "JPEG")], ids=range(4))
@pytest.mark.parametrize(
    "written",
    [
        lambda text: f"![chart](data:image/png;base64,{text}) rose",
        lambda text: json.dumps({"chart": text, "next": 1}).replace("/", "\\/"),
        lambda text: f"Here it is:\n{text}\nand that is all",
        lambda text: json.dumps(f"Here it is:\n{text}"),
    ],
    ids=range(4),
)
@pytest.mark.parametrize("encode", [base64.b64encode, base64.encodebytes])
def test_base64_inside_a_text_is_taken_out_whole(content, written, encode):
    found = separate(written(encode(content).decode().strip()))
    assert list(found.files.values()) == [content]
    expected = written(line_for(content)).replace("\\/", "/").replace("data:image/png;base64,", "")
    assert found.value.replace("\\/", "/") == expected


def test_words_beside_files_are_lines_and_no_file_replaces_another():
    found = separate(["Two charts", Media(PNG, "a.png"), Media(noise(seed=1), "a.png"), Media(pdf("x"), "../b.pdf")])
    first, *lines = found.value.split("\n")
    assert first == "Two charts" and len(found.files) == 3 and found.files["a.png"] == PNG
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
    put(ctx := context_in(tmp_path), "a.html", page := f'<img src="data:image/png;base64,{BASE64}">')
    assert separate(read_file("a.html", ctx=ctx)).value == page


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
    assert separate(Media(tmp_path / "a.png")).files == {"a.png": PNG}
    with pytest.raises(InvalidInput, match=r"pathlib\.Path"):
        Media("a.png")
