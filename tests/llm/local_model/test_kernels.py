"""The vector kernels that llama.cpp is run with: that it uses them, and that they compute what its own do."""

import json
import os
import platform
import random
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from tiny_model import ask, one_core, servers

from perdure.adapters.stack import Stack, kernels, llama
from perdure.adapters.stack.notices import quiet
from perdure.adapters.stack.packages import install
from perdure.domain.errors import Unavailable

ON_X86_LINUX = (sys.platform, platform.machine()) == ("linux", "x86_64")
FLAGS = set(Path("/proc/cpuinfo").read_text().split()) if ON_X86_LINUX else set()

pytestmark = [pytest.mark.setup, pytest.mark.skipif("avx2" not in FLAGS, reason="needs Linux and AVX2")]

RUNNABLE = [build for build, needed in kernels.BUILDS.items() if needed <= FLAGS]
SCORE = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).ggml_backend_score())"
SENTENCE = "the kettle is in a kitchen and Paris was capital of France but nobody knew how many were left"
TEXT = " ".join(random.Random(0).choices(SENTENCE.split(), k=200))


@pytest.fixture
async def stack(tmp_path):
    stack = Stack(tmp_path)
    with one_core():
        yield stack
    await stack.down()


def answer(server):
    messages = [{"role": "user", "content": "What is the capital of France?"}]
    reply = ask(server, "/v1/chat/completions", {"messages": messages, "temperature": 0, "max_tokens": 8})
    return reply["choices"][0]["message"]["content"]


def reported_instructions(home):
    """What the server itself says that it computes with."""
    [log] = home.glob("stack/model-*.log")
    [line] = [line for line in log.read_text().splitlines() if "system_info" in line]
    return set(re.findall(r"(\w+) = 1", line))


def run(*words, **variables):
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", env=os.environ | variables)
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout + done.stderr


async def test_the_server_computes_with_avx2_and_without_flash_attention(stack, tmp_path, tiny):
    assert "Paris" in answer(await stack.serve_model(f"local:{tiny}", 512))
    assert {"AVX", "AVX2", "FMA"} <= reported_instructions(tmp_path)

    [process] = servers(tmp_path)
    program, *options = process.cmdline()
    devices = run(program, "--list-devices")
    assert ("--flash-attn off" in " ".join(options)) == ("Vulkan" not in devices)

    bindings = run(
        program, "--version", LD_PRELOAD=process.environ()["LD_PRELOAD"], LD_DEBUG="bindings", LD_BIND_NOW="1"
    )
    suppliers = {
        symbol: Path(library).name
        for library, symbol in re.findall(r"libggml-cpu\.so\S* \[0\] to (.*) \[0\]: normal symbol `(\w+)'", bindings)
    }
    for symbol in ("ggml_vec_dot_q8_0_q8_0", "ggml_gemm_q4_K_8x8_q8_K", "ggml_vec_soft_max_f32", "llamafile_sgemm"):
        assert suppliers[symbol].startswith("libggml-kernels-"), symbol
    for symbol in ("ggml_graph_compute", "ggml_compute_forward_rope", "ggml_barrier"):
        assert suppliers[symbol].startswith("libggml-cpu."), symbol


async def test_the_chosen_build_is_the_one_that_ggml_would_choose():
    folder = await install([kernels.PACKAGE]) / "lib/ollama"
    scores = {
        build: int(run(sys.executable, "-c", SCORE, folder / f"libggml-cpu-{build}.so", LD_LIBRARY_PATH=str(folder)))
        for build in kernels.BUILDS
    }
    assert [build for build, score in scores.items() if score] == RUNNABLE
    assert kernels.best_build() == max(scores, key=scores.get)


@pytest.mark.parametrize(
    ("flags", "build"),
    [
        ("sse4_2", None),
        ("sse4_2 avx f16c", "sandybridge"),
        ("sse4_2 avx avx2 f16c fma", "sandybridge"),
        ("sse4_2 avx avx2 bmi2 f16c fma avx512f avx512cd", "haswell"),
    ],
)
async def test_an_older_processor_gets_only_what_it_has(stack, tmp_path, tiny, monkeypatch, flags, build):
    monkeypatch.setattr(kernels, "_processor_flags", lambda: set(flags.split()))
    assert kernels.best_build() == build
    assert "Paris" in answer(await stack.serve_model(f"local:{tiny}", 512))
    expected = {None: set(), "sandybridge": {"AVX"}, "haswell": {"AVX", "AVX2"}}[build]
    assert {name for name in reported_instructions(tmp_path) if name.startswith("AVX")} == expected


# One file holds them all, a few layers each, and the rest stays Q8_0.
# Only ffn_down is wide enough for the types with blocks of 256.
WIDE_TYPES = ("q2_K", "q3_K", "q4_K", "q5_K", "q6_K", "iq4_xs", "iq3_s")
NARROW_TYPES = ("q4_0", "q4_1", "q5_0", "q5_1", "iq4_nl", "mxfp4", "f16", "bf16")


async def test_every_build_predicts_what_llama_cpp_does_alone_with_each_type_of_weight(tiny, tmp_path):
    prefix, mixed = await install([llama.PACKAGE]), tmp_path / "mixed.gguf"
    types = [
        word
        for layer in range(30)
        for part, kinds in (("ffn_down", WIDE_TYPES), ("ffn_up", NARROW_TYPES))
        for word in ("--tensor-type", rf"blk\.{layer}\.{part}={kinds[layer % len(kinds)]}")
    ]
    said = run(prefix / "bin/llama-quantize", "--allow-requantize", *types, tiny, mixed, "Q8_0", "1")
    assert set(re.findall(r"converting to (\w+)", said)) >= {*WIDE_TYPES, *NARROW_TYPES}

    text, own_logits = tmp_path / "text", tmp_path / "logits"
    text.write_text(TEXT)
    # Batches of 9 tokens reach both the kernels for several rows and those for one, and are too small for BLAS.
    options = ["-m", mixed, "-f", text, "-c", "64", "-b", "64", "-ub", "9", "--chunks", "1", "-t", "1", "-fa", "off"]
    perplexity = [prefix / "bin/llama-perplexity", *options, "--device", "none", "--kl-divergence-base", own_logits]
    run(*perplexity)
    for build in RUNNABLE:
        said = run(*await kernels.launcher(prefix, build, quiet), *perplexity, "--kl-divergence")
        _perplexity, _ratio, divergence, *_ = re.findall(r"(\S+) ±", said.partition("KL Divergence")[2])
        # Rounding alone gives 0.006, as between llama.cpp's own two kinds of attention.
        assert "AVX = 1" in said and float(divergence) < 0.02, build


async def test_a_server_of_an_earlier_release_is_restarted_at_its_address(stack, tmp_path, tiny, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(kernels, "best_build", lambda: None)
        server = await stack.serve_model(f"local:{tiny}", 512)
    [path] = tmp_path.glob("stack/model-*.json")
    record = json.loads(path.read_text())
    del record["served"]["kernels"]
    path.write_text(json.dumps(record))
    [old] = servers(tmp_path)

    assert await stack.serve_model(f"local:{tiny}", 512) == server
    assert "AVX2" in reported_instructions(tmp_path)
    assert not old.is_running() or old.status() == psutil.STATUS_ZOMBIE


async def test_without_the_network_it_serves_slowly_and_says_so(stack, tmp_path, tiny, monkeypatch):
    async def offline(*_):
        raise Unavailable("no network")

    monkeypatch.setattr(kernels, "PACKAGE", "one that is not in the cache")
    monkeypatch.setattr(kernels, "install", offline)
    said = []
    server = await Stack(tmp_path, said.append).serve_model(f"local:{tiny}", 512)
    assert "Paris" in answer(server) and "AVX" not in reported_instructions(tmp_path)
    assert re.search(r"without vector instructions.*no network", said[-1])

    before = servers(tmp_path)
    assert await stack.serve_model(f"local:{tiny}", 512) == server and servers(tmp_path) == before
