"""An MCP server that misbehaves to order: `mcp_raw_server.py FOLDER [PORT]`.

It speaks the protocol of 2025 by hand, since an SDK would not let it. It reads `FOLDER/setup.json` for each request,
and writes all that it receives to `FOLDER/journal.jsonl`.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FOLDER = Path(sys.argv[1])
SESSIONS = set()
WRITING = threading.Lock()


def setup():
    return json.loads((FOLDER / "setup.json").read_text())


def note(**entry):
    with WRITING, (FOLDER / "journal.jsonl").open("a") as journal:
        journal.write(json.dumps({"pid": os.getpid(), **entry}) + "\n")


def text(said):
    return {"result": {"content": [{"type": "text", "text": said}]}}


def listing(cursor):
    tools, paging = setup()["tools"], setup().get("paging")
    page = int(cursor or 0)
    if paging == "endless":
        return {"tools": [], "nextCursor": str(page + 1)}
    if paging == "loop":
        return {"tools": [tools[page]], "nextCursor": str((page + 1) % len(tools))}
    return {"tools": tools}


def call(arguments, headers):
    match arguments.get("do"):
        case "exit":
            print("panic: out of cheese", file=sys.stderr, flush=True)
            os._exit(7)
        case "hang":
            threading.Event().wait()
        case "wait":
            while not (FOLDER / "go").exists():
                time.sleep(0.02)
        case "reply":
            return arguments["reply"]
        case "large":
            return text("x" * 3_000_000)
        case "reveal":
            return text(json.dumps(headers or dict(os.environ)))
    return text(f"done {arguments.get('order', '')}".strip())


def answer(message, headers=None):
    method, params = message.get("method"), message.get("params", {})
    if "id" not in message:
        return None
    if method == "initialize":
        about = {"serverInfo": {"name": "raw", "version": "1"}, "capabilities": {"tools": {}}}
        reply = {"result": {"protocolVersion": "2025-06-18", **about}}
    elif method == "tools/list":
        reply = {"result": listing(params.get("cursor"))}
    elif method == "tools/call":
        reply = call(params.get("arguments", {}), headers)
    elif setup().get("strict"):
        os._exit(1)
    else:
        reply = {"error": {"code": -32601, "message": "Method not found"}}
    return json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def reply(self, status, body="", headers=()):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self):
        self.reply(405)

    def do_DELETE(self):
        note(method="DELETE", headers={name.lower(): value for name, value in self.headers.items()})
        self.reply(200)

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers, now = {name.lower(): value for name, value in self.headers.items()}, setup()
        method, sessions = message.get("method"), not now.get("stateless")
        if now.get("redirect"):
            return self.reply(307, headers={"Location": now["redirect"]})
        if "tokens" in now and headers.get("authorization", "").removeprefix("Bearer ") not in now["tokens"]:
            return self.reply(401, f"no entry for {headers.get('authorization')}")
        if sessions and method != "initialize" and headers.get("mcp-session-id") not in SESSIONS:
            return self.reply(404 if "mcp-session-id" in headers else 400)
        if method == "tools/call" and now.get("statuses"):
            status, *later = now["statuses"]
            (FOLDER / "setup.json").write_text(json.dumps(now | {"statuses": later}))
            note(method="turned away")
            if now.get("forgetful"):
                SESSIONS.clear()
            return self.reply(status, now.get("excuse", "not now"))
        note(**message, headers=headers)
        fate = message.get("params", {}).get("arguments", {}).get("do")
        if fate == "vanish":
            self.reply(200, "id: 1\nretry: 200\ndata:\n\n", {"Content-Type": "text/event-stream"})
            os._exit(0)
        if fate == "drop":
            self.close_connection = True
            return None
        session = {"Mcp-Session-Id": uuid.uuid4().hex} if sessions and method == "initialize" else {}
        SESSIONS.update(session.values())
        body = answer(message, headers)
        return self.reply(200 if body else 202, body or "", session)


def respond(message):
    if line := answer(message):
        with WRITING:
            print(line, flush=True)


def serve_stdio():
    now = setup()
    note(method="started")
    if now.get("helper"):
        note(method="started", pid=subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"]).pid)
    if now.get("stubborn"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if now.get("complaint"):
        sys.exit(now["complaint"].format(**os.environ))
    print("Raw server 1.0 is listening", flush=True)
    for line in sys.stdin:
        note(**(message := json.loads(line)))
        if not now.get("mute"):
            threading.Thread(target=respond, args=(message,), daemon=True).start()
    if now.get("stubborn"):
        time.sleep(300)


if len(sys.argv) > 2:
    ThreadingHTTPServer.request_queue_size = 100
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
else:
    serve_stdio()
