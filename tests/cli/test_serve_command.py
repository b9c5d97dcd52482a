"""`perdure serve`, `keys` and `grants` as processes. The model is scripted."""

import json
import os
import re
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
from command import outside, perdure, started, together, write_shop
from harness import events, eventually, worker
from mcp_servers import Server
from scenes import Gate, echo
from service import serve_command

from perdure.testing import Call

pytestmark = pytest.mark.processes


async def test_a_printed_key_and_link_get_in_until_they_are_revoked(model, client):
    model.on("task", Call("refund", order="A-1"), echo)
    async with serve_command(client, *write_shop()) as service:
        made = await perdure("keys", "create", "--org", "acme", "--name", "crm", "--lasts", "90d")
        assert re.fullmatch(r"pdk_\w+\n", made.out) and service.url.startswith("http://127.0.0.1:")
        http = await service.using(SimpleNamespace(secret=made.out.strip()))
        approval = await http.asked(path := await http.start())
        await http.ok("POST", f"{path}/answer", {"interaction": approval["id"], "answer": "approve"})
        assert ((await http.ended(path))["org"], outside()) == ("acme", ["refund A-1"])

        await perdure("keys", "revoke", made.out.strip(), "--org", "acme")
        await http.refused(401, "GET", path)
        assert re.search(r"crm +read,start,approve .* revoked", (await perdure("keys", "list", "--org", "acme")).out)
        link = re.search(rf"{service.url}/#key=(\w+)", service.command.err)
        assert (await (await service.using(SimpleNamespace(secret=link[1]))).ok("GET", "/v1/key"))["org"] == "default"
        service.command.process.send_signal(signal.SIGTERM)
        await service.command.exits(0)
    assert all(key.revoked_at for key in await client.keys.list())


@pytest.mark.guarantee(26, 27)
@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGTERM])
async def test_a_reader_that_loses_its_server_resumes_on_another(model, client, fate):
    gate, key, seen = Gate("done"), await client.keys.create(), []
    model.on("task", *[Call("save_artifact", name=f"{n}.txt", content="x") for n in range(5)], gate)
    async with worker(), serve_command(client, "--no-worker") as one, serve_command(client, "--no-worker") as two:
        first, second = await one.using(key), await two.using(key)
        path = await first.start(id="m")
        with suppress(httpx2.TransportError):
            async for id, event in first.events(f"{path}/events"):
                seen.append(event)
                if id == "8":
                    one.command.process.send_signal(fate)
        gate.open()
        resumed = second.events(f"{path}/events", headers={"Last-Event-ID": str(seen[-1]["sequence"])})
        later = [event async for _, event in resumed]
        await one.command.exits(0 if fate == signal.SIGTERM else -fate)
    assert later and seen + later == [each.model_dump(mode="json") for each in await events(client.handle("m"))]


async def test_grants_are_given_listed_and_revoked(model):
    Path("desk.py").write_text("from perdure import Agent, App\napp = App('desk', agents=[Agent('billing')])")
    grant = ("guest", "--agent", "billing", "--org", "bank", "--app")
    await perdure("grants", "give", *grant, "desk:app")
    assert re.search("bank +guest +desk +the agent billing", (await perdure("grants", "list", "--org", "guest")).out)
    await perdure("grants", "revoke", *grant, "desk")
    assert (await perdure("grants", "list", "--org", "bank", "--json")).json == []


async def test_bad_usage_names_the_remedy(model):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        said = await together(
            perdure("serve", "--port", taken.getsockname()[1], exits=2),
            perdure("keys", "create", "--scope", "write", exits=2),
            perdure("keys", "create", "--lasts", "3 months", exits=2),
            perdure("grants", "give", "guest", exits=2),
        )
    remedies = ["another --port", "read, start, approve, admin", "--lasts '3 months'", "either an agent or a tool"]
    assert [remedy in each.err for remedy, each in zip(remedies, said, strict=True)] == [True] * 4


@pytest.mark.parametrize("command", [("serve", "--port", "0"), ("mcp",)])
async def test_a_service_and_its_worker_start_an_mcp_server_once(model, tmp_path, command):
    server = Server(tmp_path / "server", "stdio")
    program, *arguments = server.command
    declared = f"McpServer('shop', command={program!r}, args={arguments!r})"
    Path("paying.py").write_text(f"from perdure import App, McpServer\napp = App(mcp=[{declared}])")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with started(*command, "--app", "paying:app", stdin=subprocess.PIPE) as running:
        line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
        os.write(running.process.stdin.fileno(), f"{line}\n".encode())
        await eventually(lambda: running.out or "Serving at" in running.err)
        assert len(server.received("started")) == 1
        running.process.send_signal(signal.SIGTERM)
        await running.exits(0)
