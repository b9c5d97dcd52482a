"""How fast `LLM_MODEL=local:FILE` reads and writes, beside another llama-server with the same file.

The peer should be compiled for this processor. The two take turns, so that a busy machine slows both alike.
"""

import argparse
import asyncio
import json
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from perdure.adapters.stack import Stack

TARGET = 1.5
START_SECONDS = 300


@dataclass(frozen=True)
class Server:
    address: str
    key: str = ""

    def ask(self, route: str, body: object = None) -> Any:
        request = urllib.request.Request(
            self.address + route,
            None if body is None else json.dumps(body).encode(),
            {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"},
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)

    def speeds(self, prompt: list[int], write: int) -> tuple[float, float]:
        """Tokens a second read and written, by the server's own clock."""
        body = {"prompt": prompt, "n_predict": write, "ignore_eos": True, "cache_prompt": False, "temperature": 0}
        timings = self.ask("/completion", body)["timings"]
        if (timings["prompt_n"], timings["predicted_n"]) != (len(prompt), write):
            sys.exit(f"{self.address} did other work than was asked: {timings}")
        return timings["prompt_per_second"], timings["predicted_per_second"]


@contextmanager
def shipped(file: Path, window: int) -> Generator[Server]:
    with tempfile.TemporaryDirectory() as home:
        stack = Stack(Path(home), lambda line: print(line, file=sys.stderr))
        try:
            model = asyncio.run(stack.serve_model(f"local:{file}", window))
            yield Server(model.api_base.removesuffix("/v1"), model.api_key)
        finally:
            asyncio.run(stack.down())


@contextmanager
def peer(program: Path, file: Path, window: int) -> Generator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "--model", file, "--ctx-size", str(window), "--host", "127.0.0.1", "--port", str(port)]
    server, deadline = Server(f"http://127.0.0.1:{port}"), time.monotonic() + START_SECONDS
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not is_ready(server):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"the peer did not start. To see why, run: {' '.join(map(str, command))}")
                time.sleep(0.2)
            yield server
        finally:
            process.kill()


def is_ready(server: Server) -> bool:
    try:
        server.ask("/health")
    except OSError:
        return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a GGUF model")
    parser.add_argument("peer", type=Path, help="the other llama-server program")
    parser.add_argument("--read", type=int, default=512, help="tokens in each prompt")
    parser.add_argument("--write", type=int, default=32, help="tokens in each reply")
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    window = given.read + given.write + 256
    prompt = random.Random(0).choices(range(1000, 20_000), k=given.read)
    with shipped(given.file, window) as ours, peer(given.peer.absolute(), given.file, window) as theirs:
        for server in (ours, theirs):
            server.speeds(prompt[:8], 2)  # To bring the weights into memory.
        rounds = [(ours.speeds(prompt, given.write), theirs.speeds(prompt, given.write)) for _ in range(given.runs)]

    print(f"| Tokens a second, median of {given.runs} | Perdure | Peer | Peer / Perdure |\n|---|---:|---:|---:|")
    ratios: list[float] = []
    for column, work in enumerate((f"Reading {given.read:,}", f"Then writing {given.write:,}")):
        our_speed = statistics.median(speeds[column] for speeds, _ in rounds)
        their_speed = statistics.median(speeds[column] for _, speeds in rounds)
        ratios.append(their_speed / our_speed)
        print(f"| {work} | {our_speed:.1f} | {their_speed:.1f} | {ratios[-1]:.2f} |")
    met = max(ratios) <= TARGET
    print(f"\nThe target, at most {TARGET}, is {'met' if met else 'missed'}.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
