"""Against a server that is not ours."""

import json
import subprocess
from contextlib import ExitStack, contextmanager

import psutil
import pytest
from command import perdure
from mcp_everything import ON_LOOPBACK, installed
from mcp_servers import TRANSPORTS, connected
from scenes import echo, ended, running

from perdure import App, McpServer
from perdure.testing import Call

pytestmark = pytest.mark.setup


@contextmanager
def over_http(folder, port=0):
    node, script = installed()
    (folder / "loopback.cjs").write_text(ON_LOOPBACK)
    command = [node, "--require", folder / "loopback.cjs", script, "streamableHttp"]
    with subprocess.Popen(command, env={"PORT": str(port)}, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield int(next(line for line in process.stdout if line.startswith("port ")).split()[1])
        finally:
            process.kill()


@pytest.fixture(params=TRANSPORTS)
def everything(request, tmp_path):
    if request.param == "stdio":
        node, script = installed()
        yield McpServer("all", command=node, args=[script, "stdio"], trusted=True)
        assert [child for child in psutil.Process().children() if child.name() == "node"] == []
    else:
        with over_http(tmp_path) as port:
            yield McpServer("all", url=f"http://127.0.0.1:{port}/mcp", trusted=True)


async def test_a_mission_uses_its_text_structured_and_binary_results(model, client, everything):
    calls = [
        Call("all__get-sum", a="two", b=3),
        Call("all__get-sum", a=2, b=3),
        Call("all__get-structured-content", location="Chicago"),
        Call("all__get-tiny-image"),
        Call("all__get-resource-links", count=1),
        Call("all__trigger-long-running-operation", duration=0.2, steps=2),
        Call("all__toggle-simulated-logging"),
    ]
    model.on("task", *calls, echo)
    async with running(client, App(mcp=[everything])) as handle:
        mission = await ended(handle)
    refused, total, weather, picture, links, slow, _ = mission.answer.split(" | ")
    assert "'two' is not of type 'number'" in refused
    assert total == "The sum of 2 and 3 is 5."
    assert "temperature" in json.loads(weather)
    [image] = await handle.artifacts()
    assert image.name in picture
    assert (await handle.read_artifact(image.name)).startswith(b"\x89PNG")
    assert "[link to" in links
    assert "completed" in slow
    assert [(each.tool, each.effect) for each in mission.effects] == [("all__toggle-simulated-logging", "once")]


async def test_it_is_reached_again_after_a_restart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as life:
        port = life.enter_context(over_http(tmp_path))
        async with connected(McpServer("all", url=f"http://127.0.0.1:{port}/mcp")) as tools:
            assert await tools.call("all__echo", message="before") == "Echo: before"
            life.close()
            life.enter_context(over_http(tmp_path, port))
            assert await tools.call("all__echo", message="after") == "Echo: after"


async def test_the_command_runs_it_from_a_file_with_no_python_written(model, tmp_path):
    node, script = installed()
    model.on("task", Call("all__get-env"), echo)
    entry = {"command": node, "args": [script], "env": {"SHOP_TOKEN": "${SHOP}", "SHOP_NAME": "north"}}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"all": entry}}))
    (tmp_path / ".env").write_text("SHOP=the-shops-token-01\n")
    mission = (await perdure("run", "What is set?", "--mcp", "mcp.json", "--json")).json
    seen = json.loads(mission["answer"])
    assert (seen["SHOP_TOKEN"], seen["SHOP_NAME"]) == ("[redacted:SHOP_TOKEN]", "north")
    assert not [name for name in seen if name.startswith(("LLM_", "PERDURE_"))]
    assert [(each["effect"], each["status"]) for each in mission["effects"]] == [("once", "happened")]
