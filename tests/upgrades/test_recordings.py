"""The recordings are whole and name no machine, and what they pin has not been changed."""

import base64
import gzip
import hashlib
import json
import lzma
import re
from importlib.resources import files
from typing import Literal

import pytest
from format_shapes import breaks, shapes
from formats import RECORDINGS, TESTS, machine_details
from pydantic import create_model

pytestmark = [pytest.mark.processes, pytest.mark.guarantee(32)]

each_format = pytest.mark.parametrize("recording", RECORDINGS, ids=lambda folder: folder.name)


def facts(recording):
    return json.loads((recording / "facts.json").read_text())


@each_format
def test_every_table_has_rows(recording):
    dump = (recording / "database.sql").read_text("utf-8")
    tables = set(re.findall(r"^CREATE TABLE (\S+)", dump, re.MULTILINE))
    assert "perdure.missions" in tables
    assert set(re.findall(r"^COPY (\S+) .*\n(?!\\\.$)", dump, re.MULTILINE)) == tables


@each_format
def test_no_released_migration_is_edited_and_new_ones_come_after_them(recording):
    released = facts(recording)["migrations"]
    scripts = sorted((files("perdure.adapters.postgres") / "migrations").iterdir())[: len(released)]
    found = {each.name: hashlib.sha256(each.read_text("utf-8").encode()).hexdigest() for each in scripts}
    assert found == released, "a database never applies a migration twice: restore it, and add a new one"


@each_format
def test_stored_models_keep_their_fields_and_defaults(recording):
    assert list(breaks(facts(recording)["shapes"], shapes())) == []


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"turns": (int, 20), "kind": (Literal["a", "b", "c"], "a"), "new": (int, 0)}, None),
        ({"turns": (int, 30), "kind": Literal["a", "b"]}, "turns has another default"),
        ({"turns": int, "kind": Literal["a", "b"]}, "turns has another default"),
        ({"turns": (int, 20), "kind": Literal["a"]}, "kind takes fewer values"),
        ({"turns": (int, 20)}, "kind is gone"),
        ({"turns": (int, 20), "kind": Literal["a", "b"], "new": int}, "new is new, and has no default"),
    ],
)
def test_the_check_of_models_catches_each_kind_of_break(fields, fault):
    def nested(**fields):
        return shapes([create_model("Outer", inner=list[create_model("Inner", **fields)] | None)])

    found = breaks(nested(turns=(int, 20), kind=Literal["a", "b"]), nested(**fields))
    assert [each.rpartition(".")[2] for each in found] == ([fault] if fault else [])


def test_no_recording_names_a_path_or_a_host():
    paths = [*TESTS.glob("upgrades/format-*/*"), *TESTS.glob("workflows/histories/format-*/*")]
    assert {path.suffix for path in paths} >= {".sql", ".xz", ".gz", ".json"}
    assert {path.name: found for path in paths if (found := machine_details(path.read_bytes()))} == {}


@pytest.mark.parametrize("detail", [b"in /home/ann/shop", b"4711@laptop"])
def test_the_check_of_recordings_looks_inside_encodings(detail):
    payload = b'{"data": "%s"}' % base64.b64encode(detail)
    for data in (detail, payload, gzip.compress(payload), lzma.compress(payload), b"\\x" + detail.hex().encode()):
        assert machine_details(data)
