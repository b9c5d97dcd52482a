"""A ToolContext over a plain folder, for calling the built-in tools without a worker."""

import json
import uuid
from dataclasses import replace
from decimal import Decimal

from perdure.testing import tool_context
from perdure.toolkit.documents import engine
from perdure.toolkit.files.tools import read_file
from perdure.toolkit.isolation import Engine
from perdure.toolkit.tables import tools
from perdure.toolkit.tables.engine import answer
from perdure.toolkit.tables.request import ReadOptions


def context_in(root):
    root.mkdir(exist_ok=True)
    return replace(tool_context(workspace=root, idempotency_key="k"), mission="m", task="t", room=16_000)


def hiding(ctx, secrets):
    """The context, with these `Secrets` as its Mission's."""
    return replace(ctx, runtime=replace(ctx.runtime, secrets=secrets))


def new_call(ctx):
    return replace(ctx, idempotency_key=uuid.uuid4().hex)


def read_as_agent(ctx, path, **arguments):
    """Read a text file, and record that as the gateway does."""
    page = read_file(path, **arguments, ctx=ctx)
    ctx.runtime.files.histories[page.name] = ctx.runtime.files.histories[page.name].adding(page.read)
    return page


def put(ctx, name, content):
    path = ctx.workspace / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def answer_in_this_process(monkeypatch, scratch):
    """Spare the table tools a new interpreter for each call, where that process is not under test."""
    monkeypatch.setattr(tools, "_run", lambda request, ctx: answer(request, ctx.workspace, scratch))


def query(ctx, sql, options=None, offset=0):
    options = {path: ReadOptions(**each) for path, each in (options or {}).items()}
    return json.loads(tools.query_tables(sql, options, offset, ctx=ctx), parse_float=Decimal)


def parse_in_this_process(monkeypatch):
    """The same for documents and pictures."""

    def run(self, request, scratch, stopping):
        return engine.answer(request, scratch)

    monkeypatch.setattr(Engine, "run", run)
