"""AG-UI's own client, from npm, in Node."""

import asyncio
import json
import os
import uuid
from contextlib import asynccontextmanager
from pathlib import Path

from npm import install


def user(content):
    return {"id": uuid.uuid4().hex, "role": "user", "content": content}


class Thread:
    """`events` are those of the latest run so far. `messages`, `state` and `interrupts` are the client's after it."""

    def __init__(self, process, url, key):
        self._process, self.url, self._key = process, url, key
        self.events = []

    async def run(self, *add, **parameters):
        """The run's last event. The client must have had no complaint."""
        add = [user(each) if isinstance(each, str) else each for each in add]
        order = {"url": f"{self.url}/ag-ui", "key": self._key.secret, "add": add, **parameters}
        self._process.stdin.write(json.dumps(order).encode() + b"\n")
        self.events = []
        while "event" in (line := json.loads(await self._process.stdout.readline())):
            self.events.append(line["event"])
        assert "leaveAt" in parameters or (line["error"], line["warnings"]) == (None, []), self.events
        self.messages, self.state, self.interrupts = line["messages"], line["state"], line["interrupts"]
        return self.events[-1]

    async def resume(self, *payloads):
        """Answer the pending interrupts in order. None abandons one."""
        entries = [
            {"interruptId": each["id"]}
            | ({"status": "cancelled"} if payload is None else {"status": "resolved", "payload": payload})
            for each, payload in zip(self.interrupts, payloads, strict=True)
        ]
        return await self.run(resume=entries)

    def seen(self, type):
        return [each for each in self.events if each["type"] == type]

    def said(self, role, by=None):
        """The content of the messages with this role, by one sub-agent or else by none."""
        mine = [each for each in self.messages if each["role"] == role and each.get("subagentRunId") == by]
        return [each["content"] for each in mine if each.get("content")]


@asynccontextmanager
async def thread(service, id="t-1", **key):
    node, modules = install("@ag-ui/client", "1.0.5")
    process = await asyncio.create_subprocess_exec(
        *(node, Path(__file__).with_suffix(".cjs"), id),
        env=os.environ | {"NODE_PATH": str(modules)},
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        limit=2**24,
    )
    try:
        yield Thread(process, service.url, await service.key(**key))
    finally:
        process.kill()
        await process.wait()
