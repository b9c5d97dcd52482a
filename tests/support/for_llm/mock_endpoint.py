"""A scripted server that can misbehave in ways that `ScriptedModel` cannot, and models that call it over HTTP."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from perdure.adapters.llm import Exchange, Model, ModelError, Prompt
from perdure.authoring.models import ModelProfile
from perdure.domain.llm.messages import Message


class Body(dict):
    """A request's JSON, which also tells who asked."""

    def __init__(self, fields, headers):
        super().__init__(fields)
        self.operation, self.task = headers["X-Perdure-Operation"], headers["X-Perdure-Task"]
        self.turn, self.key = int(headers["X-Perdure-Turn"] or 1), headers["Authorization"].removeprefix("Bearer ")


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


def refusal(status, message, **headers):
    return status, {"error": {"message": message}}, {name.replace("_", "-"): value for name, value in headers.items()}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        server = self.server.script
        body = Body(json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}"), self.headers)
        is_chat = self.path.endswith("/chat/completions")
        (server.requests if is_chat else server.asked).append(body if is_chat else self.path)
        reply = server.reply if is_chat else server.pages.get(self.path, (404, {}))
        reply = reply(body) if callable(reply) else reply
        status, content, headers = (*reply, {})[:3] if isinstance(reply, tuple) else (200, reply, {})
        if isinstance(content, str):
            content = [{"choices": [{"delta": {"content": content}, "finish_reason": "stop"}]}, b"data: [DONE]\n\n"]
        is_whole = isinstance(content, dict) or status != 200
        with suppress(OSError):
            self.send_response_only(status)
            kind = "application/json" if is_whole else "text/event-stream"
            for name, value in {"Content-Type": kind, **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            for part in [json.dumps(content).encode()] if is_whole else content:
                self.wfile.write(part if isinstance(part, bytes) else f"data: {json.dumps(part)}\n\n".encode())

    do_GET = do_POST


class Server:
    """`reply` is text, a JSON body, chunks or bytes to stream, `(status, body, headers)`, or a function for one."""

    def __init__(self):
        self.reply, self.pages, self.requests, self.asked, self.models = "Fine", {}, [], [], []
        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.http.script, self.base = self, f"http://127.0.0.1:{self.http.server_port}/v1"
        threading.Thread(target=self.http.serve_forever, args=(0.005,), daemon=True).start()

    def model(self, name="default", **profile):
        profile = {"model": "scripted", "api_base": self.base, **profile}
        self.models.append(Model(name, ModelProfile(**profile)))
        return self.models[-1]

    async def call(self, model=None, *messages, exchange=None, **prompt):
        model = model or (self.models or [self.model()])[0]
        messages = [{"role": "user", "content": each} if isinstance(each, str) else each for each in messages or ["Hi"]]
        return await model.complete(
            Prompt([Message.load(json.dumps(each)) for each in messages], **prompt), exchange or Exchange({})
        )

    async def failure(self, *arguments, **prompt):
        with pytest.raises(ModelError) as caught:
            await self.call(*arguments, **prompt)
        return caught.value

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        for model in self.models:
            await model.close()
        self.http.shutdown()
        self.http.server_close()
