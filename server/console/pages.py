"""The routes that serve the console's static files, which need no key, and its link to the Temporal UI."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field

from ...domain.base import digest, to_json
from ...domain.interactions.kinds import KINDS
from ...domain.missions.request import MissionKey
from ..auth import Reader

router = APIRouter(tags=["Console"])

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    # Previews come as `data:` URLs, since the address of a picture cannot carry the key.
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy allowed, the browser itself refuses to parse any string as markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cache-Control": "no-cache",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class TemporalPage(BaseModel):
    url: str | None = Field(description="Null where no Temporal UI is known: set PERDURE_TEMPORAL_UI.")


def is_public(path: str) -> bool:
    return path == "/" or path.startswith("/console/")


@cache
def _files() -> dict[str, tuple[bytes, str]]:
    """A request picks from these by name, so no path of a caller's reaches the disk."""
    stored = dict(_walk(files("perdure.server.console") / "static", ""))
    return stored | {"kinds.js": (_kinds_module(), _TYPES["js"])}


def _walk(folder: Traversable, prefix: str) -> Iterator[tuple[str, tuple[bytes, str]]]:
    for each in folder.iterdir():
        if each.is_dir():
            yield from _walk(each, f"{prefix}{each.name}/")
        elif kind := _TYPES.get(each.name.rpartition(".")[2]):
            yield prefix + each.name, (each.read_bytes(), kind)


def _kinds_module() -> bytes:
    """The table of Interaction kinds, so that the console keeps no copy of it."""
    table = {kind: asdict(spec) | {"takes_text": spec.takes_text} for kind, spec in KINDS.items()}
    return f"export const KINDS = {to_json(table)};\n".encode()


@router.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
async def console_page(request: Request) -> Response:
    return _served("index.html", request)


@router.api_route("/console/{name:path}", methods=["GET", "HEAD"], include_in_schema=False)
async def console_file(name: str, request: Request) -> Response:
    if name == "index.html" or name not in _files():
        raise HTTPException(404, "the console has no such file: open it at /")
    return _served(name, request)


def _served(name: str, request: Request) -> Response:
    content, kind = _files()[name]
    headers = _HEADERS | {"ETag": f'"{digest(content)[:32]}"'}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=kind)


@router.get("/v1/missions/{id}/temporal")
async def get_temporal_page(client: Reader, id: str) -> TemporalPage:
    """Where the Temporal UI shows the Mission's workflow."""
    await client.remote.position(id)
    pages = await client.service.temporal_pages()
    return TemporalPage(url=pages and pages + quote(MissionKey(org=client.org, id=id).workflow_id, safe=""))
