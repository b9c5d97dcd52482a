"""Building the FastAPI app from its routes and middleware, and serving it on a socket."""

import asyncio
import socket
import time
from collections.abc import AsyncGenerator, Generator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from ..client import ServerClient
from ..domain.errors import PerdureError, SettingsError
from ..domain.waits.callbacks import CALLBACKS
from . import problems, streams
from .api import (
    access,
    callbacks,
    conversations,
    datasets,
    effects,
    feedback,
    inbox,
    memory,
    missions,
    releases,
    schedules,
    steering,
    trials,
    usage,
    webhooks,
)
from .console import markdown, pages
from .middleware import AuthMiddleware
from .protocols import a2a
from .protocols.ag_ui import routes

_PUBLIC = ("/healthz", "/openapi.json", a2a.CARD)
_FINISHING_SECONDS = 15
_PROBLEM = {
    "description": "The `detail` gives the cause and the remedy.",
    "content": {problems.MEDIA_TYPE: {"schema": problems.Problem.model_json_schema()}},
}


def _mcp(api: FastAPI) -> AbstractAsyncContextManager[None]:
    try:
        from .protocols.mcp.transports import mounted
    except ImportError as error:
        # Another package may have brought an older SDK with it.
        problems.log.info("/mcp is not served (%s): it needs `pip install '.[mcp]'` in Perdure's checkout", error)
        return nullcontext()
    return mounted(api)


def build(client: ServerClient) -> FastAPI:
    responses: dict[int | str, dict[str, Any]] = {"4XX": _PROBLEM, "5XX": _PROBLEM}
    api = FastAPI(
        title="Perdure",
        version=version("perdure"),
        # FastAPI's own pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=_mcp,
        responses=responses,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys([HTTPException, RequestValidationError, PerdureError], problems.handle),
    )
    rest = (missions, steering, streams, conversations, schedules, releases, trials, memory, access, webhooks)
    for part in (*rest, inbox, feedback, datasets, effects, usage, routes, pages, markdown):
        api.include_router(part.router)
    api.include_router(a2a.router(client))
    api.include_router(callbacks.router(client))

    @api.get("/healthz", tags=["Service"])
    async def health() -> dict[str, str]:  # pyright: ignore[reportUnusedFunction]
        """It needs no key, and gives 503 while Postgres or Temporal is out of reach."""
        await client.service.check_stores()
        return {"status": "ok"}

    return api


def _is_public(method: str, path: str) -> bool:
    return path.startswith(CALLBACKS) or (method in ("GET", "HEAD") and (path in _PUBLIC or pages.is_public(path)))


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Generator[None]:
        """They are the command's."""
        yield


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=4096)
    except (OSError, UnicodeError) as error:
        raise SettingsError(f"cannot listen on {host}, port {port} ({error}): give another --port or --host") from None


@asynccontextmanager
async def serving(client: ServerClient, listener: socket.socket) -> AsyncGenerator[None]:
    """Serves for as long as the block lasts. Then streams end at once, and other requests may finish."""
    middleware = AuthMiddleware(build(client), client, _is_public)
    config = uvicorn.Config(
        middleware, log_config=None, access_log=False, ws="none", lifespan="on", server_header=False, backlog=4096
    )
    config.timeout_graceful_shutdown = _FINISHING_SECONDS + 2
    server = _Server(config)
    running, checking = (
        asyncio.create_task(server.serve([listener])),
        asyncio.create_task(middleware.keep_checking_keys()),
    )
    try:
        while not server.started:
            await asyncio.wait([running], timeout=0.01)
            if running.done():
                raise SettingsError("the service did not start: the log above says why")
        yield
    finally:
        server.should_exit, deadline = True, time.monotonic() + _FINISHING_SECONDS
        while not running.done():
            middleware.close(patient=time.monotonic() < deadline)
            await asyncio.wait([running], timeout=0.1)
        checking.cancel()
