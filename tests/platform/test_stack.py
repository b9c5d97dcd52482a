import asyncio
import json
import os
import pwd
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import urllib.request
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import asyncpg
import psutil
import pytest
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.common import SearchAttributeKey, SearchAttributePair, TypedSearchAttributes

from perdure.adapters.stack import Endpoints, Stack, install, packages, server
from perdure.adapters.stack.postgres import PACKAGE
from perdure.adapters.stack.process import Process, until
from perdure.domain.errors import SettingsError, Unavailable

NOTHING = Endpoints(None, None, None)
SERVICES = ("temporal", "postgres")
POSTGRES = ["postgres"]
SMALL_PACKAGE = "tzdata"

pytestmark = pytest.mark.setup

UP = """
import asyncio, dataclasses, json, pathlib, sys
from perdure.adapters.stack import Stack
stack = Stack(pathlib.Path(sys.argv[1]), lambda line: print(line, file=sys.stderr))
print(json.dumps(dataclasses.asdict(asyncio.run(stack.up()))), flush=True)
sys.stdin.read()
"""

# The interpreter may live where the ordinary user cannot read, so a first run does every import as root.
AS_ORDINARY_USER = """
import asyncio, concurrent.futures.thread, os, pathlib, sys
import asyncpg, psutil
from perdure.adapters.stack import Stack, download

async def use(home):
    stack = Stack(home)
    try:
        connection = await asyncpg.connect((await stack.up()).database_url)
        await connection.close()
        return {psutil.Process(stack.pid(name)).uids().real for name in ("temporal", "postgres")}
    finally:
        await stack.down()

root_home, folder, uid = pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[2]), int(sys.argv[3])
asyncio.run(use(root_home))
os.environ["XDG_CACHE_HOME"] = str(folder / "a cache")
os.chdir(folder)
os.setgroups([]), os.setgid(uid), os.setuid(uid)
print(*asyncio.run(use(folder / "a home")))
try:
    asyncio.run(Stack(root_home).up())
except Exception as error:
    print(type(error).__name__, error)
"""


@pytest.fixture
def home(tmp_path):
    return tmp_path / "a home's ?#% é" / ("long" * 30)


@pytest.fixture
def said():
    return []


@pytest.fixture
async def stack(home, said):
    stack = Stack(home, said.append)
    yield stack
    await stack.down()


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(packages, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


async def sql(url, query):
    connection = await asyncpg.connect(url)
    try:
        return await connection.fetchval(query)
    finally:
        await connection.close()


async def start_workflow(endpoints):
    keywords = ("PerdureApp", "PerdureOrg", "PerdureStatus")
    attributes = [SearchAttributePair(SearchAttributeKey.for_keyword(name), "x") for name in keywords]
    attributes.append(SearchAttributePair(SearchAttributeKey.for_bool("PerdureNeedsAttention"), True))
    client = await Client.connect(endpoints.temporal_address)
    return await client.start_workflow(
        "Mission", id="kept", task_queue="perdure", search_attributes=TypedSearchAttributes(attributes)
    )


def edit_record(home, service, **changes):
    path = home / "stack" / f"{service}.json"
    before = json.loads(path.read_text())
    path.write_text(json.dumps(before | changes))
    return before


async def kill(stack, service):
    os.kill(stack.pid(service), signal.SIGKILL)
    assert await until(lambda: stack.pid(service) is None, 30)


async def test_a_new_stack_is_ready_for_use_as_soon_as_it_is_up(stack, said):
    endpoints = await stack.up()

    await start_workflow(endpoints)
    client = await Client.connect(endpoints.temporal_address)
    namespace = await client.workflow_service.describe_namespace(DescribeNamespaceRequest(namespace="default"))
    assert namespace.config.workflow_execution_retention_ttl.ToTimedelta() == timedelta(days=30)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(endpoints.temporal_ui) as page:
        assert b"<html" in page.read()
    facts = "current_database(), getdatabaseencoding(), current_setting('max_connections'), upper('é')"
    assert await sql(endpoints.database_url, f"SELECT ({facts})") == ("perdure", "UTF8", "200", "É")
    assert await sql(endpoints.database_url, "SHOW fsync") == "on"
    assert sum(line.startswith("Starting") for line in said) == 2

    said.clear()
    assert await stack.up() == await stack.running() == endpoints
    assert said == []


async def test_the_servers_are_closed_to_other_hosts_and_users(stack, home, monkeypatch):
    inherited = {"LLM_API_KEY": "secret", "TEMPORAL_ADDRESS": "127.0.0.1:1", "PGDATA": "/nowhere"}
    for name, value in inherited.items():
        monkeypatch.setenv(name, value)
    url = (await stack.up()).database_url

    for service in SERVICES:
        process = psutil.Process(stack.pid(service))
        assert {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"} == {"127.0.0.1"}
        assert not inherited.keys() & process.environ().keys()
    assert psutil.Process(stack.pid("postgres")).uids().effective != 0
    password = urlsplit(url).password
    with pytest.raises(asyncpg.InvalidPasswordError):
        await sql(url.replace(password, "guess"), "SELECT 1")
    assert password not in (home / "stack" / "postgres.log").read_text() + repr(await stack.running())
    for path in (home, home / "stack", *(home / "stack").iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


async def test_data_and_addresses_survive_a_stop_and_a_kill(stack):
    endpoints = await stack.up()
    await sql(endpoints.database_url, "CREATE TABLE kept AS SELECT 7 AS n")
    await start_workflow(endpoints)

    async def assert_it_comes_back():
        assert await stack.running() == NOTHING
        assert await stack.up() == endpoints
        assert await sql(endpoints.database_url, "SELECT n FROM kept") == 7
        client = await Client.connect(endpoints.temporal_address)
        assert (await client.get_workflow_handle("kept").describe()).status.name == "RUNNING"

    assert await stack.down()
    assert not await stack.down()
    await assert_it_comes_back()
    for service in SERVICES:
        await kill(stack, service)
    await assert_it_comes_back()


async def test_two_commands_share_one_stack_that_outlives_their_ctrl_c(stack, home):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    commands = [
        subprocess.Popen([sys.executable, "-c", UP, home], text=True, start_new_session=True, **pipes) for _ in range(2)
    ]
    try:
        seen = [Endpoints(**json.loads(command.stdout.readline())) for command in commands]
    finally:
        for command in commands:
            os.killpg(command.pid, signal.SIGINT)
        said = "".join(command.communicate(timeout=30)[1] for command in commands)

    assert seen == [await stack.running()] * 2
    assert said.count("Starting the embedded") == 2
    assert await sql(seen[0].database_url, "SELECT 1") == 1
    await start_workflow(seen[0])


async def test_homes_and_services_start_and_stop_apart(stack, tmp_path):
    other = Stack(tmp_path / "other")
    try:
        ours, theirs = await asyncio.gather(stack.up(POSTGRES), other.up(POSTGRES))
        assert ours.temporal_address is None
        assert not await stack.down(["temporal"])
    finally:
        assert await other.down()
    assert ours != theirs
    assert await sql(ours.database_url, "SELECT 1") == 1


async def test_a_taken_port_is_replaced_and_the_user_told(stack, said):
    port = urlsplit((await stack.up(POSTGRES)).database_url).port
    await stack.down()
    with socket.create_server(("127.0.0.1", port)):
        url = (await stack.up(POSTGRES)).database_url
    assert urlsplit(url).port != port
    assert await sql(url, "SELECT 1") == 1
    assert any(f"Port {port} is taken" in line for line in said)


async def test_a_stranger_with_the_old_pid_is_neither_trusted_nor_ended(stack, home):
    await stack.up(POSTGRES)
    old = Process.of(stack.pid("postgres"))
    await kill(stack, "postgres")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        edit_record(home, "postgres", process={"pid": stranger.pid, "birth": old.birth})
        pid_file = home / "stack" / "postgres" / "postmaster.pid"
        pid_file.write_text(pid_file.read_text().replace(str(old.pid), str(stranger.pid), 1))

        assert await stack.running() == NOTHING
        assert not await stack.down()
        assert await sql((await stack.up(POSTGRES)).database_url, "SELECT 1") == 1
        assert stranger.poll() is None


async def test_a_zombie_is_not_a_running_server():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        process = Process.of(child.pid)
        assert process.alive()
        child.kill()
        assert await until(lambda: psutil.Process(child.pid).status() == psutil.STATUS_ZOMBIE, 30)
        assert not process.alive()


async def test_a_server_that_cannot_be_seen_is_not_started_twice(stack, home, monkeypatch):
    monkeypatch.setattr(server, "LEFTOVER_SECONDS", 0.1)
    url = (await stack.up(POSTGRES)).database_url
    before = edit_record(home, "postgres", process=None)
    try:
        with pytest.raises(Unavailable, match="another container"):
            await stack.up(POSTGRES)
    finally:
        edit_record(home, "postgres", **before)
    assert await sql(url, "SELECT 1") == 1


async def test_an_interrupted_first_start_is_made_good(stack, home):
    starting = asyncio.create_task(stack.up())
    assert await until(lambda: stack.pid("temporal") is not None or starting.done(), 150)
    starting.cancel()
    await asyncio.wait([starting])
    await kill(stack, "temporal")
    (home / "stack" / "temporal" / "temporal.db").touch()

    endpoints = await stack.up()
    await start_workflow(endpoints)
    assert await sql(endpoints.database_url, "SELECT 1") == 1


async def test_a_home_keeps_its_version_when_perdure_pins_another(stack, monkeypatch):
    await stack.up(POSTGRES)
    await stack.down()
    monkeypatch.setattr("perdure.adapters.stack.postgres.PACKAGE", "postgresql==99")
    version = await sql((await stack.up(POSTGRES)).database_url, "SHOW server_version")
    assert f"postgresql=={version}" == PACKAGE


async def test_a_server_that_will_not_start_is_explained_by_its_log(stack, home):
    await stack.up(POSTGRES)
    await stack.down()
    (home / "stack" / "postgres" / "postgresql.conf").write_text("no_such_setting = 1\n")
    with pytest.raises(Unavailable, match=r"postgres\.log.*no_such_setting"):
        await stack.up(POSTGRES)


async def test_looking_at_an_unused_home_creates_nothing(stack, home):
    assert await stack.running() == NOTHING
    assert stack.pid("postgres") is None
    assert not await stack.down()
    assert not home.parent.exists()


async def test_a_home_that_cannot_be_written_is_a_settings_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SettingsError, match="PERDURE_HOME"):
        await Stack(tmp_path / "file" / "home").up()


@pytest.mark.parametrize(("text", "cause"), [('{"format": 2}', "newer Perdure"), ("{", "damaged")])
async def test_a_record_that_cannot_be_understood_is_refused(tmp_path, text, cause):
    (tmp_path / "stack").mkdir()
    (tmp_path / "stack" / "postgres.json").write_text(text)
    with pytest.raises(SettingsError, match=cause):
        await Stack(tmp_path).up(POSTGRES)


async def test_an_unsupported_platform_is_told_what_to_use(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SettingsError, match=r"win32.*TEMPORAL_ADDRESS"):
        patch.setattr(sys, "platform", "win32")
        await Stack(tmp_path).up()


async def test_overlapping_installs_download_once_and_a_broken_off_one_is_redone(empty_cache, said):
    first, second = await asyncio.gather(*(install([SMALL_PACKAGE], said.append) for _ in range(2)))
    assert first == second
    assert sum(line.startswith("Installing") for line in said) == 1
    assert any(line.endswith(" MB") for line in said)

    (first / ".complete").unlink()
    shutil.rmtree(first / "share")
    assert (await install([SMALL_PACKAGE]) / "share" / "zoneinfo" / "UTC").exists()


async def test_a_first_install_without_network_says_so(empty_cache, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in ("HTTPS_PROXY", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        with pytest.raises(Unavailable, match="needs the network"):
            await install([SMALL_PACKAGE])


@pytest.mark.skipif(os.geteuid() != 0, reason="every other test already runs as an ordinary user")
def test_an_ordinary_user_installs_and_runs_a_stack_but_not_roots(home):
    uid = pwd.getpwnam("daemon").pw_uid
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, uid, uid)
        done = subprocess.run(
            [sys.executable, "-c", AS_ORDINARY_USER, home, folder, str(uid)], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        assert list(Path(folder).glob("a cache/perdure/postgresql-*/bin/postgres"))
    owners, refusal = done.stdout.splitlines()
    assert owners == str(uid)
    assert refusal.startswith("SettingsError") and "PERDURE_HOME" in refusal
