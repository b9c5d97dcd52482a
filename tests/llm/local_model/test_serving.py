"""The life of the embedded llama.cpp, with a real but tiny model."""

import asyncio
import hashlib
import os
import pwd
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.error import HTTPError

import huggingface_hub
import pytest
from harness import eventually
from tiny_model import REPOSITORY, TRAINED_WINDOW, ask, one_core, servers

from perdure.adapters.stack import Stack, kernels, llama, packages, weights
from perdure.adapters.stack.weights import Weights, fetch
from perdure.domain.errors import Unavailable

pytestmark = pytest.mark.setup

SERVE = """
import asyncio, pathlib, sys
from perdure.adapters.stack import Stack
server = asyncio.run(Stack(pathlib.Path(sys.argv[1]), print).serve_model(sys.argv[2], 512))
print(server.api_base, server.api_key)
"""

# The interpreter may live where the ordinary user cannot read, so everything is imported as root.
AS_ORDINARY_USER = """
import asyncio, concurrent.futures.thread, encodings.idna, http.client, importlib.metadata, os, pathlib, sys
from perdure.adapters.stack import Stack, download
from tiny_model import servers

async def use(folder):
    stack = Stack(folder / "home")
    try:
        await stack.serve_model(f"local:{folder}/open.gguf", 512)
        [server] = servers(folder / "home")
        print(server.uids().real, sys.platform == "linux" and "libggml-kernels" in str(server.memory_maps()))
        await stack.serve_model(f"local:{folder}/closed.gguf", 512)
    except Exception as error:
        print(type(error).__name__, error)
    finally:
        await stack.down()

folder, uid = pathlib.Path(sys.argv[1]), int(sys.argv[2])
os.environ["XDG_CACHE_HOME"] = str(folder / "a cache")
os.chdir(folder)
os.setgroups([]), os.setgid(uid), os.setuid(uid)
asyncio.run(use(folder))
"""


@pytest.fixture
def home(tmp_path):
    return tmp_path / "a home's ?#%,[x] é"


@pytest.fixture
async def stack(home):
    stack = Stack(home)
    with one_core():
        yield stack
    await stack.down()


def window_of(server):
    return ask(server, "/props")["default_generation_settings"]["n_ctx"]


def chat(server, messages):
    return ask(server, "/v1/chat/completions", {"messages": messages, "temperature": 0, "max_tokens": 8})


def capital(server):
    reply = chat(server, [{"role": "user", "content": "What is the capital of France?"}])
    return reply["choices"][0]["message"]["content"]


async def test_two_commands_share_one_private_server_that_outlives_them(stack, home, tiny):
    command, env = [sys.executable, "-c", SERVE, home, f"local:{tiny}"], os.environ | {"LLAMA_ARG_HOST": "127.0.0.2"}
    commands = [subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    said = "".join(command.communicate()[0] for command in commands)

    server = await stack.serve_model(f"LOCAL:{tiny}", 512)
    assert said.count("Starting the embedded llama.cpp") == 1
    assert said.count(f"{server.api_base} {server.api_key}") == 2
    assert "Paris" in capital(server)
    assert [each["id"] for each in ask(server, "/v1/models")["data"]] == [server.name]

    [process] = servers(home)
    assert {each.laddr.ip for each in process.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
    with pytest.raises(HTTPError, match="401"):
        ask(server, "/v1/chat/completions", {"messages": []}, key="guess")
    [log] = home.glob("stack/*.log")
    assert server.api_key not in f"{process.cmdline()} {process.environ()} {server} {log.read_text()}"
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in home.rglob("*"))

    assert not await stack.down(["postgres"])
    assert await stack.down()
    assert servers(home) == [] and not await stack.down()


async def test_a_death_a_larger_window_or_a_changed_file_restarts_it_at_the_same_address(stack, home, tiny, tmp_path):
    file = shutil.copy(tiny, tmp_path / "-my model, é.gguf")
    server = await stack.serve_model(f"local:{file}", 1024)

    async def restarts(window):
        before = servers(home)
        assert await stack.serve_model(f"local:{file}", window) == server
        assert len(servers(home)) == 1
        return servers(home) != before

    assert not await restarts(512) and window_of(server) == 1024
    assert await restarts(None) and window_of(server) == TRAINED_WINDOW
    os.utime(file, (0, 0))
    assert await restarts(512) and window_of(server) == 512
    servers(home)[0].kill()
    await eventually(lambda: not servers(home))
    assert await restarts(512) and "Paris" in capital(server)

    other = await stack.serve_model(f"local:{tiny}", 512)
    assert other.api_base != server.api_base and other.api_key != server.api_key
    assert len(servers(home)) == 2
    assert await stack.down() and servers(home) == []


async def test_parallel_agents_each_get_the_whole_window_and_keep_their_cache(stack, tiny):
    server = await stack.serve_model(f"local:{tiny}", 512)
    shared = {"role": "system", "content": "Be brief. " * 90}
    agents = [[shared, {"role": "user", "content": f"Say {word}. " * 55}] for word in ("red", "blue", "green")]

    async def turn():
        return await asyncio.gather(*(asyncio.to_thread(chat, server, messages) for messages in agents))

    first = await turn()
    for messages, reply in zip(agents, first, strict=True):
        messages += [reply["choices"][0]["message"], {"role": "user", "content": "Again."}]
    for before, after in zip(first, await turn(), strict=True):
        assert before["usage"]["prompt_tokens"] > 0.85 * window_of(server)
        assert after["usage"]["prompt_tokens_details"]["cached_tokens"] >= before["usage"]["prompt_tokens"]


async def test_the_default_is_served_with_its_sampling_and_wakes_from_idleness(stack, tiny, monkeypatch):
    async def stand_in(_weights, _progress):
        return tiny

    monkeypatch.setattr(llama, "fetch", stand_in)
    monkeypatch.setattr(llama, "IDLE_SECONDS", 1)
    server = await stack.serve_model("local", 512)
    assert ask(server, "/props")["default_generation_settings"]["params"]["top_k"] == 20
    await eventually(lambda: ask(server, "/props")["is_sleeping"])
    assert window_of(server) == 512 and "Paris" in capital(server)


async def test_the_default_of_an_earlier_release_is_served_with_no_download(stack, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(Weights, "path", property(lambda pinned: tmp_path / pinned.file))
    (tmp_path / "qwen3-4b-instruct-2507-q8_0.gguf").symlink_to(tiny)
    monkeypatch.setattr(weights, "_download", None)
    assert (await stack.serve_model("local", 512)).name == "qwen3-4b-instruct-2507-q8_0"
    llama.DEFAULT.path.symlink_to(tiny)
    assert (await stack.serve_model("local", 512)).name == "Qwen3-4B-Instruct-2507-Q4_K_M"


async def test_a_pinned_file_comes_from_the_real_hub(tmp_path, monkeypatch):
    theirs = Path(huggingface_hub.hf_hub_download(REPOSITORY, "tokenizer.json"))
    content = theirs.read_bytes()
    pinned = Weights(REPOSITORY, theirs.parent.name, theirs.name, len(content), hashlib.sha256(content).hexdigest())
    monkeypatch.setattr(packages, "cache_folder", lambda: tmp_path)
    ours = await fetch(pinned, print)
    assert ours.read_bytes() == content
    os.truncate(ours.rename(ours.with_name("partial")), 1000)
    assert (await fetch(pinned, print)).read_bytes() == content


async def test_a_model_that_llama_cpp_cannot_load_is_explained_by_its_log(stack, home, tiny, tmp_path):
    file = tmp_path / "broken.gguf"
    content = tiny.read_bytes()
    for broken, cause in (
        (content[:5_000_000], "corrupted or incomplete"),
        (content.replace(b"llama", b"camel", 1), "unknown model architecture"),
    ):
        file.write_bytes(broken)
        with pytest.raises(Unavailable, match=rf"exited as it started.*{cause}.*\n.*whole chat model"):
            await stack.serve_model(f"local:{file}", 512)
        assert servers(home) == []


@pytest.mark.skipif(os.geteuid() != 0, reason="every other test already runs as an ordinary user")
def test_an_ordinary_user_installs_and_serves(tiny):
    uid, has_kernels = pwd.getpwnam("daemon").pw_uid, kernels.best_build() is not None
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, uid, uid)
        Path(shutil.copy(tiny, f"{folder}/open.gguf")).chmod(0o644)
        Path(folder, "closed.gguf").touch(0o600)
        done = subprocess.run(
            [sys.executable, "-c", AS_ORDINARY_USER, folder, str(uid)],
            env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2] / "support")},
            capture_output=True,
            text=True,
        )
    assert done.stdout.startswith(f"{uid} {has_kernels}\nSettingsError") and "Permission denied" in done.stdout, done
