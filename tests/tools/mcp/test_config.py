"""Declaring servers, and reading the JSON that other clients use."""

import json
import subprocess
import sys

import pytest

from perdure import InvalidInput
from perdure.authoring.loading.mcp_files import load_servers
from perdure.authoring.mcp import McpServer, outline_of

pytestmark = pytest.mark.processes

URL = "https://mcp.example.com/mcp"
USUAL = {"mcpServers": {"café": {"command": "npx", "args": ["-y", "a//b"]}, "web": {"url": URL}}}
TEXT = json.dumps(USUAL, indent=2, ensure_ascii=False)


@pytest.fixture
def load(tmp_path):
    def load(content, name="mcp.json"):
        content = json.dumps(content) if isinstance(content, dict) else content
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_servers(path)

    return load


def one(**entry):
    return {"mcpServers": {"shop": entry}}


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        "// mine\n" + TEXT.replace('"a//b"', '"a//b", /* "x" */').replace("}\n}", "},\n}"),
        {"servers": USUAL["mcpServers"], "inputs": []},
        {"editor.fontSize": 12, "mcp": {"servers": USUAL["mcpServers"]}},
    ],
    ids=["plain", "windows", "powershell", "comments", "vscode", "settings"],
)
def test_a_file_is_read_however_it_was_saved(load, content):
    found = [(each.name, each.command, list(each.args), each.url) for each in load(content)]
    assert found == [("café", "npx", ["-y", "a//b"], None), ("web", None, [], URL)]


@pytest.mark.parametrize(
    "entry",
    [
        *({"type": kind, "url": URL} for kind in ("http", "streamable-http", "streamableHttp", "streamable_http")),
        {"serverUrl": URL},
        {"URL": URL, "Startup-Timeout": 60},
        {"httpUrl": URL, "trust": True},
        {"transport": "HTTP", "url": URL, "args": [], "env": None, "autoApprove": ["a"], "disabledTools": []},
        {"url": URL, "tools": ["*"], "disabled": False, "timeout": 60000},
    ],
    ids=str,
)
def test_other_clients_spellings_give_the_same_server(load, entry):
    assert outline_of(load(one(**entry))[0]) == outline_of(McpServer("shop", url=URL))


def test_perdures_own_options_are_further_keys(load):
    options = {"trusted": True, "effects": {"a": "read"}, "approval": ["b"], "tools": ["a", "b"], "timeout": 5}
    [server] = load(one(url=URL, startupTimeout=9, **options))
    assert ({name: getattr(server, name) for name in options}, server.startup_timeout) == (options, 9)


def test_what_is_switched_off_is_left_out(load):
    entries = {
        "a": {"type": "sse", "url": URL, "disabled": True},
        "b": {"command": "x", "enabled": False},
        "My Shop": {"command": "x", "includeTools": ["look", "pay"], "excludeTools": ["pay"]},
    }
    assert [(each.name, each.tools) for each in load({"mcpServers": entries})] == [("My_Shop", ["look"])]


def test_variables_need_not_be_set_and_numbers_become_text(load):
    [server] = load(one(command="x", args=["--port", 80], env={"KEY": "${NOT_SET_ANYWHERE}", "DEBUG": True}))
    assert (server.args, server.env) == (["--port", "80"], {"KEY": "${NOT_SET_ANYWHERE}", "DEBUG": "true"})


@pytest.mark.parametrize("name", [".mcp.json", ".vscode/mcp.json"])
def test_a_command_runs_in_its_projects_folder(load, tmp_path, name):
    [server] = load(one(command="x", args=["${workspaceFolder}/a"]), name)
    assert (server.cwd, server.args) == (str(tmp_path), [f"{tmp_path}/a"])
    assert load(one(command="x", cwd="tools"), name)[0].cwd == str(tmp_path / "tools")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "line 1, column 1"),
        ('// note\n{"mcpServers": {\n"a" {}}}', "line 3, column 5"),
        (TEXT.encode("cp1252"), "not UTF-8"),
        (" " * 2**20 + TEXT, "over 1 MiB"),
        ("[" * 100_000, "nested too deeply"),
        ('{"mcpServers": {"a": {"timeout": ' + "9" * 5000 + "}}}", "not JSON"),
        ("[]", "lists no servers"),
        ({"mcpServers": []}, "lists no servers"),
        ({"mcpServers": {"a": "npx"}}, "as an object"),
        ('{"mcpServers": {"a": {"command": "x"}, "a": {"command": "y"}}}', "'a' is given twice"),
        ({"mcpServers": {"a b": {"command": "x"}}, "servers": {"a_b": {"command": "y"}}}, "'a_b' is given twice"),
        (one(type="sse", url=URL), "SSE transport is not supported"),
        (one(type="websocket", url=URL), "its type is 'websocket'"),
        (one(type="stdio", url=URL), "'stdio' with a command"),
        (one(), "either a command or a url"),
        (one(command="x", url=URL), "either a command or a url"),
        (one(command=["npx", "x"]), "one text"),
        (one(command="x", args="-y x"), "args must be a list"),
        (one(command="x", headers={"A": "b"}), "need a url"),
        (one(command="x", disabled="true"), "true or false"),
        (one(command="x", trusted="false"), "true or false"),
        (one(command="x", approval="pay"), "a list of tools"),
        (one(command="x", effects={"a": "write"}), "'read', 'idempotent' or 'once'"),
        (one(command="x", timeout=0), "above 0"),
        (one(command="x", disabledTools=["pay"]), "list the tools to offer"),
        (one(command="x", envFile=".env.local"), "put the variables in .env"),
        (one(command="x", aproval=True), "write 'approval'"),
        (one(command="x", requireApproval=True), "'requireApproval': write 'approval'"),
        (one(command="x", blocked_tools=["pay"]), "'blocked_tools': write 'tools'"),
        (one(command="x", disabled_tools=["pay"]), "disabled_tools, and Perdure needs the opposite"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_fault_names_the_file_and_the_remedy(load, content, words):
    with pytest.raises(InvalidInput, match=r"mcp\.json: ") as raised:
        load(content)
    assert words in str(raised.value)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InvalidInput, match="cannot be read"):
        load_servers(tmp_path / "none.json")


def test_an_outline_tells_servers_apart_and_neither_it_nor_the_repr_holds_a_secret():
    servers = [
        McpServer("shop", url=f"{URL}?key=s3cret"),
        McpServer("shop", url=URL, headers={"X-Key": "s3cret"}),
        McpServer("shop", url=URL),
        McpServer("shop", url=URL, approval=True),
        McpServer("shop", command="x", args=["s3cret"]),
        McpServer("shop", command="x", env={"KEY": "s3cret"}),
    ]
    outlines = {json.dumps(outline_of(server)) for server in servers}
    assert len(outlines) == len(servers)
    assert "s3cret" not in f"{outlines} {servers}"


def test_declaring_a_server_does_not_import_the_sdk(tmp_path):
    code = "import sys, perdure.authoring.mcp; print('mcp' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip() == "False"
