"""Naming a model's file, and downloading the default's from a stand-in for the hub. No llama.cpp is needed."""

import asyncio
import dataclasses
import hashlib
import os
import random
import shutil
import socket
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub.constants
import pytest
from harness import eventually

from perdure.adapters.stack import Stack, is_local, packages, weights
from perdure.adapters.stack.gguf import read_gguf
from perdure.adapters.stack.weights import Weights, fetch
from perdure.domain.errors import SettingsError, Unavailable

CONTENT = random.Random(0).randbytes(3_000_000)
WEIGHTS = Weights("maker/model", "a" * 40, "model.gguf", len(CONTENT), hashlib.sha256(CONTENT).hexdigest())


def text(words):
    return struct.pack("<Q", len(words)) + words


def header(*entries):
    return b"GGUF" + struct.pack("<IQQ", 3, 0, len(entries)) + b"".join(entries)


TAGS = text(b"general.tags") + struct.pack("<IIQ", 9, 8, 2) + text(b"small") + text(b"chat")
SCALED = text(b"llama.rope.scaling.original_context_length") + struct.pack("<II", 4, 512)
WINDOW = text(b"llama.context_length") + struct.pack("<II", 4, 4096)


def test_only_local_and_local_with_a_path_are_local():
    assert all(map(is_local, ["local", "LOCAL", "Local:/models/a:b.gguf", "local:"]))
    assert not any(map(is_local, [None, "", "localai", "local-llama:8b", "org/local"]))


def test_a_file_is_found_from_the_home_or_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.gguf").write_bytes(header(TAGS, SCALED, WINDOW))
    assert read_gguf("~/a.gguf") == read_gguf("a.gguf")
    assert (read_gguf("a.gguf").path, read_gguf("a.gguf").trained_window) == (tmp_path / "a.gguf", 4096)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("", None, "lacks its path"),
        ("missing.gguf", None, "does not exist"),
        (".", None, "is not a file"),
        ("pipe", None, "is not a file"),
        ("a\0b", None, "cannot be read"),
        ("\udcff", None, "cannot be read"),
        ("~no-such-user/a.gguf", None, "cannot be read"),
        ("a.gguf", b"", "is not a GGUF file"),
        ("a.gguf", b"<!doctype html>", "is not a GGUF file"),
        ("a.gguf", header(TAGS, WINDOW)[:-3], "cut short"),
        ("a.gguf", header(text(b"a") + struct.pack("<IQ", 8, 2**64 - 1), WINDOW), "damaged"),
        ("a.gguf", header(text(b"a") + struct.pack("<IIQ", 9, 0, 2**60), WINDOW), "damaged"),
        ("a.gguf", header(TAGS), "not a language model"),
        ("a.gguf", header(WINDOW), "4,096 tokens, not 5,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and " " in value else "",
)
async def test_a_file_that_cannot_be_served_is_refused_before_anything_starts(
    tmp_path, monkeypatch, name, content, cause
):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe")
    if content is not None:
        (tmp_path / name).write_bytes(content)
    said = []
    with pytest.raises(SettingsError, match=cause) as refusal:
        await Stack(tmp_path / "home", said.append).serve_model(f"local:{name}", 5000)
    assert str(refusal.value).isprintable()
    assert said == [] and not (tmp_path / "home").exists()


class Hub(BaseHTTPRequestHandler):
    """Redirects to the file as the hub does, and serves ranges of it."""

    def do_GET(self):
        hub = self.server
        if self.path != "/file":
            self.send_response(hub.status if self.path == f"/maker/model/resolve/{'a' * 40}/model.gguf" else 404)
            self.send_header("Location", "/file")
            self.end_headers()
            return
        start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        hub.starts.append(start)
        body = hub.content[start if hub.ranges else 0 :]
        self.send_response(206 if hub.ranges else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: hub.cut_after])
        hub.hang_up.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.content, hub.status, hub.ranges, hub.cut_after, hub.starts = CONTENT, 302, True, None, []
        hub.hang_up = threading.Event()
        hub.hang_up.set()
        point_at(hub.server_port, monkeypatch)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("HF_TOKEN", "the-tests-own")
        monkeypatch.setattr(packages, "cache_folder", lambda: tmp_path)
        threading.Thread(target=hub.serve_forever, args=[0.01]).start()
        yield hub
        hub.hang_up.set()
        hub.shutdown()


def point_at(port, monkeypatch):
    template = f"http://127.0.0.1:{port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
    monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)


async def test_overlapping_downloads_fetch_once_with_the_size_first_and_later_need_no_hub(hub):
    said = []
    first, second = await asyncio.gather(fetch(WEIGHTS, said.append), fetch(WEIGHTS, said.append))
    assert first == second and first.read_bytes() == CONTENT
    assert hub.starts == [0]
    opening, *progress = [line for line in said if not line.startswith("Waiting")]
    assert "model.gguf (3 MB) from Hugging Face" in opening
    assert len(progress) > 3 and progress[-1].endswith("100% of 3 MB")

    hub.status = 500
    assert await fetch(WEIGHTS, pytest.fail) == first


async def test_a_connection_that_keeps_breaking_carries_on(hub):
    hub.cut_after = 1_000_000
    assert (await fetch(WEIGHTS, print)).read_bytes() == CONTENT
    assert hub.starts == [0, 1_000_000, 2_000_000]


@pytest.mark.parametrize("ranges", [True, False], ids=["by range", "from a mirror without ranges"])
async def test_an_interrupted_download_is_resumed(hub, ranges):
    said, hub.cut_after = [], 1_500_000
    hub.hang_up.clear()
    interrupted = asyncio.create_task(fetch(WEIGHTS, said.append))
    await eventually(lambda: any("50%" in line for line in said))
    interrupted.cancel()
    await asyncio.wait([interrupted])

    hub.cut_after, hub.ranges = None, ranges
    assert (await fetch(WEIGHTS, said.append)).read_bytes() == CONTENT
    assert hub.starts == [0, 1_500_000]
    assert any("resuming at 50%" in line for line in said)


async def test_a_wrong_file_is_not_kept(hub):
    hub.content = CONTENT[::-1]
    with pytest.raises(Unavailable, match="wrong checksum"):
        await fetch(WEIGHTS, print)
    hub.content = CONTENT
    assert (await fetch(WEIGHTS, print)).read_bytes() == CONTENT


async def test_a_hub_that_refuses_stalls_or_is_away_is_explained(hub, monkeypatch):
    async def assert_it_fails(cause):
        with pytest.raises(Unavailable, match=rf"{cause}.*needs the network.*local:PATH"):
            await fetch(WEIGHTS, print)

    hub.status = 403
    await assert_it_fails("403 Forbidden")
    hub.status, hub.cut_after = 302, 0
    hub.hang_up.clear()
    with monkeypatch.context() as patch:
        patch.setattr(weights, "STALL_SECONDS", 0.1)
        await assert_it_fails("Timeout")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        point_at(closed.getsockname()[1], monkeypatch)
        await assert_it_fails("onnect")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    await assert_it_fails("HF_HUB_OFFLINE")


async def test_too_little_disk_is_said_before_the_download(hub, tmp_path):
    with pytest.raises(SettingsError, match=r"is free.*XDG_CACHE_HOME"):
        await fetch(dataclasses.replace(WEIGHTS, size=shutil.disk_usage(tmp_path).total + 1), pytest.fail)
    assert hub.starts == []
