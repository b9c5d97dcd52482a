"""A stand-in for a model: an OpenAI-compatible endpoint on loopback that replies from a script."""

import json
import select
import socket
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self, cast

from ..domain.llm.tokens import PROSE_CHARACTERS_PER_TOKEN
from ..domain.llm.tool_definitions import EARLIER_CALL


class Call:
    """A reply that calls a tool: `Call("refund", order="A-1")`. A list of them is one turn's calls."""

    def __init__(self, tool: str, raw_arguments: str | None = None, /, **arguments: object) -> None:
        self.tool = tool
        self.arguments = json.dumps(arguments) if raw_arguments is None else raw_arguments


@dataclass(frozen=True)
class Failure:
    """A reply that is an HTTP error."""

    status: int
    message: str = "a scripted failure"


@dataclass
class ModelRequest:
    """One request that the scripted model received."""

    operation: str
    """What the call is for, such as `route`, `plan`, `task`, `evaluate` or `aggregate`."""
    mission: str
    task: str | None
    body: dict[str, Any]
    """The request's JSON."""
    turn: int = 1
    """1 for an attempt's first turn, and so on."""
    abandoned: bool = False
    """Whether the caller closed the connection during `hold`."""
    early: bool = False
    """Whether it was sent before the route was known."""
    _connection: socket.socket | None = field(default=None, repr=False)

    @property
    def messages(self) -> list[dict[str, Any]]:
        """The messages that were sent."""
        return self.body["messages"]

    @property
    def text(self) -> str:
        """The text of all the messages."""
        return "\n".join(_text_of(message.get("content") or "") for message in self.messages)

    @property
    def tools(self) -> list[str]:
        """The names of the tools on offer."""
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]

    @property
    def results(self) -> list[str]:
        """The attempt's tool results so far, in order. Those of a conversation's earlier Missions are left out."""
        results = [message for message in self.messages if message["role"] == "tool"]
        return [message["content"] for message in results if not message["tool_call_id"].startswith(EARLIER_CALL)]

    def hold(self, until: threading.Event | None = None) -> None:
        """In a reply function: wait until the event is set, or the caller gives up."""
        until, connection = until or threading.Event(), self._connection
        while connection and not until.wait(0.01):
            try:
                self.abandoned = bool(select.select([connection], [], [], 0)[0]) and not connection.recv(
                    1, socket.MSG_PEEK
                )
            except (OSError, ValueError):
                self.abandoned = True
            if self.abandoned:
                return


def _text_of(content: str | list[dict[str, Any]]) -> str:
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content if "text" in part)


Fixed = str | Mapping[str, Any] | Call | Sequence[Call] | Failure
ScriptedReply = Fixed | Callable[[ModelRequest], Fixed]


@dataclass
class _Script:
    replies: Sequence[ScriptedReply]
    used: int = 0


class ScriptedModel:
    """Serves scripted replies while its `with` block lasts. It shows how a runtime behaves, not how a model does.

    Until told otherwise it routes to `direct`, selects no agent, finds every condition true and no fault or impact,
    and takes fixed notes. Any other request without a script gets an error that says so.
    """

    def __init__(self, *, early_turns: bool = False) -> None:
        self.early_turns = early_turns
        """Whether it takes a first turn beside the routing call. Its script then sees turns that are discarded."""
        self.requests: list[ModelRequest] = []
        """Every request so far, in order of arrival."""
        self._scripts: dict[tuple[str, str | None], _Script] = {}
        self._lock = threading.Lock()
        self._server: _Server | None = None
        self._port = 0
        self.on("route", {"route": "direct"}).on("compact", "Scripted notes.")
        self.on("evaluate", {"accepted": True, "reason": "Scripted.", "change_needed": False})
        self.on("select", {"agent": "none"}).on("critique", {"accepted": True})
        self.on("review", {"findings": []}).on("impact", {"amendment": ""}).on("condition", {"holds": True})

    def on(self, operation: str, *replies: ScriptedReply, task: str | None = None) -> Self:
        """Script an operation, for every Task or for one. The last reply repeats.

        A reply is text, a dict to send as JSON, a `Call`, a list of them, a `Failure`, or a function from
        the `ModelRequest` to one of those. The `task` operation gets the reply for its turn, so a script
        holds across crashes and attempts. The others get theirs in order.
        """
        self._scripts[operation, task] = _Script(replies)
        return self

    def received(self, operation: str, task: str | None = None) -> list[ModelRequest]:
        """The requests so far for one operation and, if it is given, one Task."""
        return [each for each in self.requests if each.operation == operation and task in (None, each.task)]

    @property
    def env(self) -> dict[str, str]:
        """The variables that point Perdure at this model."""
        return {
            "LLM_API_BASE": f"http://127.0.0.1:{self._port}/v1",
            "LLM_MODEL": "scripted",
            "LLM_API_KEY": "not-a-real-key",
            "LLM_EARLY_TURN": str(self.early_turns).lower(),
            # A script's arguments need come from nowhere, and its replies are fixed by their turns.
            "LLM_CHECK_GUESSES": "false",
        }

    def start(self) -> None:
        """Listen. After `stop` it is on the same port, like an endpoint back from an outage."""
        self._server = _Server(("127.0.0.1", self._port), _Handler)
        self._server.reply, self._server.connections = self._reply, set()
        self._port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self) -> None:
        """Stop listening, and cut every connection."""
        if server := self._server:
            self._server = None
            server.shutdown()
            server.server_close()
            for connection in list(server.connections):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _reply(self, request: ModelRequest) -> Fixed:
        if request.early and not self.early_turns:
            return Failure(425, "the scripted model takes a turn only once it is routed")
        with self._lock:
            self.requests.append(request)
            script = self._scripts.get((request.operation, request.task)) or self._scripts.get(
                (request.operation, None)
            )
            if not script or not script.replies:
                return Failure(400, f"the scripted model has no reply for {request.operation!r}: add one with on()")
            script.used += 1
            position = request.turn if request.operation == "task" else script.used
            reply = script.replies[min(position, len(script.replies)) - 1]
        try:
            return reply(request) if callable(reply) else reply
        except Exception:
            return Failure(400, f"the script failed: {traceback.format_exc(limit=-1)}")


class _Server(ThreadingHTTPServer):
    request_queue_size = 512
    reply: Callable[[ModelRequest], Fixed]
    connections: set[socket.socket]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        connections = cast(_Server, self.server).connections
        connections.add(self.connection)
        try:
            with suppress(OSError):
                super().handle()
        finally:
            connections.discard(self.connection)

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_POST(self) -> None:
        length = int(self.headers["Content-Length"])
        if len(raw := self.rfile.read(length)) < length:
            return
        request = ModelRequest(
            operation=self.headers.get("X-Perdure-Operation", ""),
            mission=self.headers.get("X-Perdure-Mission", ""),
            task=self.headers.get("X-Perdure-Task"),
            body=json.loads(raw),
            turn=int(self.headers.get("X-Perdure-Turn", 1)),
            early="X-Perdure-Early" in self.headers,
            _connection=self.connection,
        )
        reply = cast(_Server, self.server).reply(request)
        if isinstance(reply, Failure):
            self._send(reply.status, "application/json", json.dumps({"error": {"message": reply.message}}))
        else:
            events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in _chunks(reply, length))
            self._send(200, "text/event-stream", events + "data: [DONE]\n\n")

    def _send(self, status: int, kind: str, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())


def _chunks(reply: str | Mapping[str, Any] | Call | Sequence[Call], sent: int) -> Iterator[dict[str, Any]]:
    delta: dict[str, Any]
    if isinstance(reply, str | Mapping):
        delta = {"content": reply if isinstance(reply, str) else json.dumps(reply)}
    else:
        delta = {
            "tool_calls": [
                {
                    "index": index,
                    "id": f"call_{index}",
                    "type": "function",
                    "function": {"name": call.tool, "arguments": call.arguments},
                }
                for index, call in enumerate([reply] if isinstance(reply, Call) else reply)
            ]
        }
    head = {"id": "scripted", "object": "chat.completion.chunk", "model": "scripted"}
    finish = "tool_calls" if "tool_calls" in delta else "stop"
    yield head | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}
    yield head | {
        "choices": [],
        "usage": {
            "prompt_tokens": sent // PROSE_CHARACTERS_PER_TOKEN + 1,
            "completion_tokens": len(json.dumps(delta)) // PROSE_CHARACTERS_PER_TOKEN + 1,
        },
    }
