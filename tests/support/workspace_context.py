"""A ToolContext over a plain folder, for calling the built-in tools without a worker."""

import json
from decimal import Decimal

from perdure.authoring.context import ToolContext
from perdure.domain.base import digest
from perdure.domain.errors import NotFound
from perdure.domain.missions.artifacts import Artifact, check_artifact_name
from perdure.toolkit.documents import engine
from perdure.toolkit.isolation import Engine
from perdure.toolkit.tables import tools
from perdure.toolkit.tables.engine import answer
from perdure.toolkit.tables.request import ReadOptions


class FolderFiles:
    lease = None

    def __init__(self, root):
        self.root = root
        self.artifacts = {}
        self.kept = {}

    def folder(self):
        return self.root

    async def save(self, name, content):
        self.artifacts[check_artifact_name(name)] = content
        return Artifact(name=name, sha256=digest(content), size=len(content))

    async def read(self, name):
        if name not in self.artifacts:
            raise NotFound(f"there is no artifact {name!r}")
        return self.artifacts[name]

    async def check_write(self, name):
        pass

    async def keep(self, name, content):
        self.kept[name] = content


def context_in(root):
    root.mkdir(exist_ok=True)
    return ToolContext(
        org="default",
        user=None,
        mission="m",
        context={},
        deps=None,
        task="t",
        idempotency_key="k",
        room=16_000,
        _files=FolderFiles(root),
        _mark=str,
    )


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
