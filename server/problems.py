"""Errors as `application/problem+json` (RFC 9457)."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from ..domain.errors import (
    CallbackGone,
    CannotServe,
    Forbidden,
    InvalidInput,
    NotFound,
    Overloaded,
    Refused,
    Unavailable,
)
from ..domain.text import clip

MEDIA_TYPE = "application/problem+json"

_STATUSES: dict[type[Exception], int] = {
    Forbidden: 403,
    Overloaded: 429,
    CallbackGone: 410,
    NotFound: 404,
    Refused: 409,
    InvalidInput: 422,
    CannotServe: 409,
}

log = logging.getLogger("perdure.server")


class Problem(BaseModel):
    title: str
    status: int
    detail: str = Field(description="The cause and the remedy.")


def explain(error: Exception) -> HTTPException:
    """What a caller may be told. The names of hosts and the like go to the operator's log."""
    if isinstance(error, HTTPException):
        return error
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return HTTPException(status, str(error), {"Retry-After": "10"} if status == 429 else None)
    if isinstance(error, Unavailable):
        log.warning("a request met an outage: %s", error)
        detail = "one of the service's stores is out of reach: send the request again, with the same id if it has one"
        return HTTPException(503, detail, {"Retry-After": "2"})
    log.error("a request failed", exc_info=error)
    return HTTPException(500, "the service failed: its operator has the cause in the log")


def respond(error: Exception) -> Response:
    problem = explain(error)
    return _response(problem.status_code, problem.detail, problem.headers)


def _response(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    # Not pydantic's JSON, which refuses the lone surrogates that a caller can put into what is quoted.
    body = json.dumps({"title": HTTPStatus(status).phrase, "status": status, "detail": detail})
    return Response(body, status, headers, MEDIA_TYPE)


async def handle(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return _invalid(request, error)
    if isinstance(error, HTTPException) and error.status_code == 204:
        return Response(status_code=204)
    if isinstance(error, HTTPException) and error.detail == HTTPStatus(error.status_code).phrase:
        route = f"{request.method} {clip(request.url.path, 200)}"
        return _response(error.status_code, f"there is no {route}: /openapi.json lists the routes", error.headers)
    return respond(error)


def _invalid(request: Request, error: RequestValidationError) -> Response:
    if isinstance(error.body, bytes) and "json" not in request.headers.get("content-type", ""):
        return _response(415, "the body is not marked as JSON: send the header Content-Type: application/json")
    faults: list[str] = []
    for fault in error.errors()[:20]:
        if fault["type"] == "json_invalid":
            return _response(400, f"the body is not JSON ({fault['ctx']['error']}): see character {fault['loc'][-1]}")
        place = ".".join(map(str, fault["loc"][1:] or fault["loc"]))
        detail = "there is no such field: leave it out" if fault["type"] == "extra_forbidden" else fault["msg"]
        faults.append(f"{clip(place, 120)}: {detail.removeprefix('Value error, ')}")
    return _response(422, "; ".join(faults))
