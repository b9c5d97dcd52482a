"""The scripted model of a soak. It replies from the prompt alone, as a model would, and fails now and then."""

import json
import random
import re
import socket
import time
from collections import Counter
from contextlib import suppress
from itertools import count

from soak_app import ONCE, bulk
from soak_script import pick

from perdure.domain.base import digest
from perdure.domain.llm.prompts import NOT_RUN
from perdure.testing import Call, Failure, ScriptedModel

_ERRORS = {None: 94, "429": 1, "500": 1, "503": 1, "broken stream": 3}
_REVISED = "Amended: "


class SoakModel(ScriptedModel):
    def __init__(self, seed, scripts):
        super().__init__()
        self.log = []
        self._seed, self._by_mission = seed, scripts
        self._asked, self._serials = Counter(), count(1)
        for operation in ("route", "plan", "task", "evaluate", "aggregate"):
            self.on(operation, self._answer)

    def _answer(self, request):
        lane = (request.mission, request.operation, request.task)
        self._asked[lane] += 1
        dice = random.Random(f"{self._seed}/{lane}/{self._asked[lane]}")
        entry = {"time": time.time(), "error": pick(dice, _ERRORS), "pid": int(request.body["user"])}
        entry |= {name: getattr(request, name) for name in ("mission", "operation", "task", "turn")}
        entry |= {"prompt": digest(json.dumps(request.messages)), "quotes": re.findall(r"answer#\w+", request.text)}
        entry |= {"answered": None, "text": None}
        self.log.append(entry)
        if entry["error"] == "broken stream":
            _break_off(request)
        if entry["error"]:
            return Failure(int(entry["error"]) if entry["error"].isdigit() else 500)
        # Planning takes longest, so that Tasks finish while a revision is being written.
        time.sleep(dice.uniform(0.2, 1.0) if request.operation == "plan" else dice.uniform(0, 0.1))
        reply = getattr(self, f"_{request.operation}")(self._by_mission[request.mission], request, dice)
        entry.update(answered=time.time(), text=digest(reply) if isinstance(reply, str) else None)
        return reply

    def _route(self, script, *_):
        return {"route": "mission" if script.planned else "direct"}

    def _plan(self, script, request, dice):
        listed = re.search(r'<data name="tasks">\n(.*?)\n</data>', request.text, re.DOTALL)
        known = json.loads(listed[1]) if listed else []
        ids = {_job(task["id"]): task["id"] for task in known if task["status"] == "completed"}
        live = {_job(task["id"]): task for task in known if task["status"] in ("running", "pending")}
        tasks = []
        for name, job in script.jobs.items():
            if name in ids or (name == "extra" and _REVISED not in request.text):
                continue
            # A Task that is under way is kept, rewritten, or replaced by another that does the same job.
            how = dice.choice(["keep", "rewrite", "replace"]) if name in live else "replace"
            ids[name] = f"{name}-{len(known)}" if how == "replace" else live[name]["id"]
            instruction = live[name]["instruction"] if how == "keep" else f"Do {name} ({next(self._serials)})"
            after = [ids[other] for other in job.after]
            tasks.append({"id": ids[name], "instruction": instruction, "depends_on": after, "acceptance": ["Done"]})
        return {"tasks": tasks}

    def _task(self, script, request, _):
        job, made = script.jobs[_job(request.task)], _orders_dealt_with(request.messages)
        for turn in job.turns:
            if calls := [_call(tool, order) for tool, order in turn if order not in made]:
                return calls
        heard = " ".join(re.findall(r"answer#\w+", " ".join(request.results)))
        return f"Result {next(self._serials)} of {request.task}. {heard} {bulk(script.id) * job.large}The end."

    def _evaluate(self, script, request, _):
        name = _job(request.task)
        self._asked[script.id, name] += 1
        if request.task == f"{name}-0" and self._asked[script.id, name] <= script.jobs[name].rejections:
            return {"accepted": False, "feedback": f"Do it again ({next(self._serials)})"}
        return {"accepted": True}

    def _aggregate(self, script, *_):
        return f"Answer {next(self._serials)} to {script.id}."


def _job(task):
    return task.partition("-")[0]


def _call(tool, order):
    if tool == "ask_user":
        return Call(tool, question=order)
    return Call(tool, order=order, **({"cents": 100} if tool in ONCE else {}))


def _orders_dealt_with(messages):
    """It makes a call again only where Perdure has said that the call was not run because of guidance."""
    results = {message["tool_call_id"]: message["content"] for message in messages if message["role"] == "tool"}
    calls = [call for message in messages for call in message.get("tool_calls", ())]
    made = [json.loads(call["function"]["arguments"]) for call in calls if NOT_RUN not in results[call["id"]]]
    return {arguments.get("order") or arguments["question"] for arguments in made}


def _break_off(request):
    """Stream some words, for long enough that readers are shown them, and hang up."""
    chunk = {"choices": [{"index": 0, "delta": {"role": "assistant", "content": "Words that must be taken back "}}]}
    head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nContent-Length: 100000\r\n\r\n"
    with suppress(OSError):
        request._connection.sendall(f"{head}data: {json.dumps(chunk)}\n\n".encode())
        time.sleep(0.6)
        request._connection.shutdown(socket.SHUT_RDWR)
