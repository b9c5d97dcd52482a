"""What the mocks of the three wires share. They are scripted, and follow the providers' documentation and SDK types.

A mock reads each request into a `Heard`, refusing what its provider would refuse, and answers with a `Says` or a
`Fails`. All three are the same on every wire, so one test can run on each.
"""

import hashlib
import hmac
import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate, count

SMALLEST_CACHED = 1024
WINDOW = 200_000


@dataclass(frozen=True)
class Says:
    text: str = ""
    calls: tuple = ()
    """Pairs of a tool's name and its arguments."""
    thinks: tuple = ()
    """Each is a signed piece of reasoning. An empty one is hidden from the client."""
    ends: str = "done"
    """`done`, `length`, `filter`, `refusal`, or `never` for a stream that just stops."""
    then_fails: str | None = None
    """An error that comes in the stream, after the content."""


@dataclass(frozen=True)
class Fails:
    error: str
    """A key of the mock's `ERRORS`."""


@dataclass
class Heard:
    body: dict
    headers: dict
    said: list = field(default_factory=list)
    """The conversation in order, as tuples: ("system" | "user" | "assistant", text), ("image", data URL),
    ("reasoning", text), ("call", name, arguments) and ("result", name, text)."""
    tools: dict = field(default_factory=dict)
    schema: dict | None = None
    cap: int | None = None
    blocks: list = field(default_factory=list)
    """The prompt as the cache sees it."""
    breakpoints: list = field(default_factory=list)
    """After how many blocks the cache is asked to store the prompt."""
    usage: dict = field(default_factory=dict)

    @property
    def operation(self):
        return self.headers.get("x-perdure-operation")

    @property
    def turn(self):
        return int(self.headers.get("x-perdure-turn") or 1)

    def of(self, kind):
        return [each[1] if len(each) == 2 else each[1:] for each in self.said if each[0] == kind]


class Refused(Exception):
    def __init__(self, status, body, headers=None):
        super().__init__(body)
        self.status, self.body, self.headers = status, body, headers or {}


def pieces(text, size=5):
    return [text[start : start + size] for start in range(0, len(text), size)]


def tokens(value):
    return len(json.dumps(value)) // 4 + 1


def fields_of(*typed_dicts):
    return {name for each in typed_dicts for name in each.__required_keys__ | each.__optional_keys__}


def subschemas(schema):
    yield schema
    for name in ("properties", "$defs"):
        for each in schema.get(name, {}).values():
            yield from subschemas(each)
    for each in [*schema.get("anyOf", ()), *schema.get("allOf", ()), *schema.get("oneOf", ()), schema.get("items")]:
        if isinstance(each, dict):
            yield from subschemas(each)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        mock = self.server.mocks.get(self.path)
        try:
            if not mock:
                raise Refused(404, {"error": {"message": f"Invalid URL ({self.command} {self.path})"}})
            status, headers = 200, {}
            content = mock.answer(body, {name.lower(): value for name, value in self.headers.items()})
        except Refused as refused:
            status, content, headers = refused.status, refused.body, refused.headers
        is_whole = isinstance(content, dict)
        with suppress(OSError):
            self.send_response_only(status)
            self.send_header("Content-Type", "application/json" if is_whole else "text/event-stream")
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for part in [json.dumps(content)] if is_whole else map(mock.framed, content):
                self.wfile.write(part.encode())

    do_GET = do_POST


class MockProvider:
    """A subclass has `API`, `PATH`, `ERRORS`, `hear(heard)`, `whole(says, heard)` and `stream(says, heard)`."""

    def __init__(self, beside=None):
        """With `beside`, it is a second wire of that mock's endpoint."""
        self.reply = Says("Fine")
        """A `Says` or `Fails`, or a function that gives one for a `Heard`."""
        self.heard, self.refused = [], []
        """The requests that were valid, and the errors for those that were not."""
        self.sent = []
        self.streams = True
        self.lacks = set()
        """What an older model does not support: `schemas`, `reasoning`, `cache options`."""
        self.largest_output = 64_000
        self.keys = {"scripted-key": "first account", "another-key": "second account"}
        self._cache, self._numbers = set(), count(1)
        self.http = beside.http if beside else ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if not beside:
            self.http.mocks = {}
            threading.Thread(target=self.http.serve_forever, args=(0.005,), daemon=True).start()
        self.http.mocks[self.PATH] = self
        self.base = f"http://127.0.0.1:{self.http.server_port}/v1"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.shutdown()
        self.http.server_close()

    @property
    def profile(self):
        return {"model": "scripted", "api": self.API, "api_base": self.base, "api_key": "scripted-key"}

    def says(self, *replies):
        """These in turn, and the last from then on."""
        left = list(replies)
        self.reply = lambda _: left.pop(0) if len(left) > 1 else left[0]

    def error(self, name):
        return Refused(*self.ERRORS[name])

    def answer(self, body, headers):
        heard = Heard(body, headers)
        try:
            if self.key_of(heard) not in self.keys:
                raise self.error("key")
            if not body.get("model", "").startswith("scripted"):
                raise self.error("model")
            self.hear(heard)
        except Refused as refused:
            self.refused.append(refused.body["error"]["message"])
            raise
        self.heard.append(heard)
        says = self.reply(heard) if callable(self.reply) else self.reply
        if isinstance(says, Fails):
            raise self.error(says.error)
        heard.usage = self._count(heard) | {"output": tokens([says.text, says.calls, says.thinks])}
        self.sent.append((self.stream if body.get("stream") and self.streams else self.whole)(says, heard))
        return self.sent[-1]

    def key_of(self, heard):
        return heard.headers.get("authorization", "").removeprefix("Bearer ")

    def framed(self, event):
        return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"

    def new_id(self, prefix):
        return f"{prefix}_{next(self._numbers):04}"

    def seal(self, heard, *content):
        """A signature that holds only for this content, endpoint, account and model."""
        secret = f"{self.base} {self.API} {self.keys[self.key_of(heard)]} {heard.body['model']}"
        return hmac.new(secret.encode(), json.dumps(content).encode(), "sha256").hexdigest()

    def looks_back_from(self, breakpoint):
        """The lengths of the prefixes that are looked up for a breakpoint."""
        return range(1, breakpoint + 1)

    def _count(self, heard):
        sizes = [0, *accumulate(map(tokens, heard.blocks))]
        prefix = lambda length: hashlib.sha256(json.dumps(heard.blocks[:length]).encode()).digest()  # noqa: E731
        looked_up = {length for point in heard.breakpoints for length in self.looks_back_from(point)}
        read = max((sizes[length] for length in looked_up if prefix(length) in self._cache), default=0)
        stored = [point for point in heard.breakpoints if sizes[point] >= SMALLEST_CACHED]
        self._cache.update(map(prefix, stored))
        written = max([read, *(sizes[point] for point in stored)]) - read
        return {"input": sizes[-1], "read": read, "written": written}
