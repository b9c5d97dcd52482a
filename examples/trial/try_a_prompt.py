"""Handle twenty refund requests, and then see which a stricter prompt would have handled otherwise.

    python try_a_prompt.py

The model is scripted: it follows the rule in its prompt. With `--own-model`, the one that the LLM_* settings name is
used. Only the twenty originals write to `payments.jsonl`.
"""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import desk

from perdure import Client, Worker
from perdure.testing import Call, ModelRequest, ScriptedModel


def clerk(request: ModelRequest) -> Call | str:
    order, days = re.findall(r"order (A-\d+)", request.text)[0], re.findall(r"at least (\d+),", request.text)[0]
    if not request.results:
        return Call("look_up", order=order)
    facts = json.loads(request.results[0])
    if facts["days_late"] < int(days):
        return f"{order} gets no refund."
    return request.results[1] if request.results[1:] else Call("refund", order=order, cents=facts["cents"])


async def handle_requests() -> None:
    async with Worker(desk.app), await Client.connect() as client:
        handles = [await client.start(f"Where is my order {id}?", app=desk.app, id=id) for id in desk.ORDERS]
        await asyncio.gather(*(handle.result() for handle in handles))


def main() -> int:
    asyncio.run(handle_requests())
    command = ["trial", "run", "--app", "desk:stricter"]
    print("$ perdure", *command, flush=True)
    found = {"PYTHONPATH": str(Path(__file__).parent.absolute())}
    return subprocess.call([sys.executable, "-m", "perdure.cli", *command], env=os.environ | found)


if __name__ == "__main__":
    if "--own-model" in sys.argv:
        sys.exit(main())
    print("The model is scripted.")
    with ScriptedModel().on("task", clerk) as model:
        os.environ.update(model.env)
        sys.exit(main())
