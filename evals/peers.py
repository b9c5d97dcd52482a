"""The contestants that Perdure is compared with: a bare tool loop, and LangGraph's agent."""

import asyncio
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import openai
from grading import Job, Outcome
from peer_tools import Folder, ask_user
from workplaces import Workplace

from perdure import InvalidInput, Settings
from perdure.adapters.config.profiles import resolve

MAX_TURNS = 8
PEERS_PYTHON = Path(__file__).parents[1] / "build/peers/bin/python"


@dataclass(frozen=True)
class Endpoint:
    model: str
    base: str
    key: str
    options: dict[str, Any]

    @classmethod
    def of(cls, settings: Settings) -> "Endpoint":
        profile = resolve(settings, {})["default"]
        if not profile.api_base:
            raise InvalidInput("the peers need an endpoint: set LLM_API_BASE, or run with --contestants perdure")
        cap = {"max_completion_tokens": profile.max_output_tokens} if profile.max_output_tokens else {}
        key = profile.api_key.get_secret_value() if profile.api_key else "none"
        return cls(profile.model, profile.api_base, key, cap | (profile.options or {}))


class Attempt:
    """What a peer is given for one job, and what it has done so far."""

    def __init__(self, job: Job, workplace: Workplace, folder: Path) -> None:
        tools = [*workplace.tools(), *(Folder(folder).tools() if job.files else []), ask_user]
        self._tools = {tool.name: tool for tool in tools}
        self.definitions = [
            {"type": "function", "function": tool.spec.model_dump(include={"name", "description", "parameters"})}
            for tool in tools
        ]
        attached = f"Attached files, in the workspace: {', '.join(job.attached)}\n\n" if job.attached else ""
        self.messages: list[Any] = [
            {"role": "system", "content": workplace.instructions},
            *job.turns,
            {"role": "user", "content": attached + job.request},
        ]
        self.outcome = Outcome(error=f"no answer in {MAX_TURNS} turns")

    def note_reply(self, text: str, calls: Sequence[Sequence[str]], tokens: Sequence[int]) -> None:
        self.outcome.input_tokens += tokens[0]
        self.outcome.output_tokens += tokens[1]
        self.outcome.steps.append(" ".join([text, *(f"{name}({arguments})" for name, arguments in calls)]).strip())
        if not calls:
            self.outcome.answer, self.outcome.error = text, None

    def call(self, name: str, arguments: str) -> str | None:
        """A tool's result, or None if the call is a question, at which the job stops."""
        if name not in self._tools:
            return f"Error: there is no tool {name!r}."
        try:
            values, _ = self._tools[name].validate(json.loads(arguments))
            if name == ask_user.name:
                self.outcome.question, self.outcome.error = values["question"], None
                return None
            result = self._tools[name](**values)
        except Exception as error:
            return f"Error: {error}"
        return result if isinstance(result, str) else json.dumps(result)


async def bare_loop(job: Job, workplace: Workplace, folder: Path, settings: Settings) -> Outcome:
    attempt, endpoint = Attempt(job, workplace, folder), Endpoint.of(settings)
    async with openai.AsyncOpenAI(base_url=endpoint.base, api_key=endpoint.key) as client:
        for _ in range(MAX_TURNS):
            async with client.chat.completions.stream(
                model=endpoint.model,
                messages=attempt.messages,
                stream_options={"include_usage": True},
                extra_body={"tools": attempt.definitions, **endpoint.options},
            ) as stream:
                await stream.until_done()
                reply = stream.current_completion_snapshot
            text, calls = reply.choices[0].message.content or "", reply.choices[0].message.tool_calls or []
            tokens = (reply.usage.prompt_tokens, reply.usage.completion_tokens) if reply.usage else (0, 0)
            attempt.note_reply(text, [(call.function.name, call.function.arguments) for call in calls], tokens)
            if not calls:
                break
            fields = {"id": True, "type": True, "function": {"name", "arguments"}}
            made = [call.model_dump(include=fields) for call in calls]
            attempt.messages.append({"role": "assistant", "content": text, "tool_calls": made})
            for call in calls:
                if (result := attempt.call(call.function.name, call.function.arguments)) is None:
                    return attempt.outcome
                attempt.messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return attempt.outcome


async def langgraph(job: Job, workplace: Workplace, folder: Path, settings: Settings) -> Outcome:
    if not PEERS_PYTHON.exists():
        raise InvalidInput("LangGraph is not installed: run this through `make eval`")
    attempt, pipe = Attempt(job, workplace, folder), asyncio.subprocess.PIPE
    given = {"endpoint": asdict(Endpoint.of(settings)), "tools": attempt.definitions, "messages": attempt.messages}
    # With these set, LangChain would send traces, or OpenAI's own headers, to hosts that they are not meant for.
    env = {name: value for name, value in os.environ.items() if not name.startswith(("LANG", "OPENAI_"))}
    script = Path(__file__).with_name("with_langgraph.py")
    process = await asyncio.create_subprocess_exec(PEERS_PYTHON, script, stdin=pipe, stdout=pipe, env=env, limit=2**24)
    try:
        process.stdin.write(json.dumps(given | {"max_turns": MAX_TURNS}).encode() + b"\n")
        async for line in process.stdout:
            if "call" not in (said := json.loads(line)):
                attempt.note_reply(**said)
            elif (result := attempt.call(said["call"], said["arguments"])) is None:
                return attempt.outcome
            else:
                process.stdin.write(json.dumps(result).encode() + b"\n")
        if await process.wait():
            raise RuntimeError("LangGraph failed, with the error above")
        return attempt.outcome
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
