"""Missions against the real llama.cpp. The model is real too, but must be nudged to call a tool."""

import asyncio
import json
import threading
from collections import Counter
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from urllib.parse import urlsplit

import pytest
from harness import events, eventually, plan, task, until, worker
from tiny_model import ALWAYS_CALL, one_core, servers

from perdure import Agent, App, Client, ToolContext, tool
from perdure.adapters.stack import Stack

pytestmark = pytest.mark.setup

STEADY = {"temperature": 0}


@pytest.fixture
def use(scripted_model, perdure_home, monkeypatch):
    """Replaces the scripted model's settings."""

    def use(**settings):
        for name in scripted_model.env:
            monkeypatch.delenv(name, raising=False)
        for name, value in {"max_output_tokens": 100, **settings}.items():
            monkeypatch.setenv(f"LLM_{name.upper()}", value if isinstance(value, str) else json.dumps(value))

    yield use
    for process in servers(perdure_home):
        process.kill()


class Book:
    """An App whose agents can only read on. After the last page the tool waits for ever."""

    def __init__(self, pages, sentences):
        self.read = Counter()

        # Under this name it replaces the built-in tool, so that the model has no other to choose.
        @tool(effect="read", name="read_artifact")
        async def next_page(ctx: ToolContext) -> str:
            """Read the next page."""
            self.read[ctx.task] += 1
            if (page := self.read[ctx.task]) > pages:
                await asyncio.Future()
            return f"Page {page} of {ctx.task}. " + "The fox ran over the hill. " * sentences

        reader = Agent("reader", tools=[next_page])
        self.app = App(agents=[reader], aggregator=lambda ctx: "The book is read")


async def test_llama_cpp_reuses_each_agents_whole_previous_prompt(use, tiny, perdure_home):
    use(model=f"local:{tiny}", context_window=4096, options=ALWAYS_CALL | STEADY)
    book, tasks = Book(pages=3, sentences=10), ("left", "right")
    with one_core():
        await Stack(perdure_home).serve_model(f"local:{tiny}", 4096)
    async with await Client.connect() as client, worker(book.app):
        handle = await client.start("Read", app=book.app, plan=plan(*(task(id, agent="reader") for id in tasks)))
        await eventually(lambda: min(book.read[id] for id in tasks) >= 2, seconds=150)
        await handle.guide("Mind the fox")
        await eventually(lambda: min(book.read[id] for id in tasks) == 4, seconds=150)
        replies = await events(handle, "model.replied")
        await handle.cancel()

    for id in tasks:
        turns = [event.data for event in replies if event.data["task"] == id]
        assert len(turns) >= 4, "a reply that the guidance overtook is asked for again"
        assert all(turn["cached_tokens"] < turn["input_tokens"] for turn in turns)
        lost = sorted(before["input_tokens"] - after["cached_tokens"] for before, after in pairwise(turns))
        # Guidance takes the place of a reply that it overtook, and so of the template's opening of that reply.
        assert lost[-2] <= 0 and lost[-1] <= (4 if len(turns) > 4 else 0)


@contextmanager
def hiding_the_window(server, reading):
    """A proxy with nothing but chat completions. It nudges the model while `reading()`, and notes refusals."""
    refusals = []

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

        def do_POST(self):
            if self.path != "/v1/chat/completions":
                return self.send_error(404)
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            body |= ALWAYS_CALL if body.get("tools") and reading() else {}
            with closing(HTTPConnection(urlsplit(server.api_base).netloc)) as upstream:
                upstream.request("POST", self.path, json.dumps(body), {"Authorization": f"Bearer {server.api_key}"})
                response = upstream.getresponse()
                content = response.read()
            if response.status != 200:
                refusals.append(json.loads(content)["error"])
            self.send_response(response.status)
            self.send_header("Content-Type", response.headers["Content-Type"])
            self.end_headers()
            return self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}/v1", refusals
        finally:
            proxy.shutdown()


async def test_an_overflow_of_llama_cpps_window_is_recovered_from(use, tiny, perdure_home):
    book = Book(pages=6, sentences=45)
    with one_core():
        server = await Stack(perdure_home).serve_model(f"local:{tiny}", 2048)
    with hiding_the_window(server, lambda: book.read["book"] < 6) as (address, refusals):
        use(model=server.name, api_base=address, options=STEADY)
        async with await Client.connect() as client, worker(book.app):
            handle = await client.start("Read", app=book.app, plan=plan(task("book", agent="reader")))
            mission = await until(handle, lambda mission: mission.ended_at or mission.interactions, seconds=150)
            happened = await events(handle, "model.replied", "context.compacted", "model.failed")

    assert mission.status == "completed", mission
    assert (book.read["book"], mission.tasks[0].attempts) == (6, 1), happened
    assert [(each["type"], each["n_ctx"]) for each in refusals] == [("exceed_context_size_error", 2048)]
    assert "context.compacted" in [each.type for each in happened]
