"""LangGraph's agent, in the peers' environment.

It reads one job as a line of JSON. It writes a line for each reply of the model, and one for each tool call,
to which it reads the result. So the tools run in the harness, and are the very ones that the bare loop has.
"""

import json
import sys
import threading

from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware
from langchain.agents.middleware.model_call_limit import ModelCallLimitExceededError
from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI

one_at_a_time = threading.Lock()


def remote(definition: dict) -> StructuredTool:
    def call(**arguments: object) -> str:
        with one_at_a_time:
            print(json.dumps({"call": definition["name"], "arguments": json.dumps(arguments)}), flush=True)
            return json.loads(input())

    return StructuredTool(
        name=definition["name"], description=definition["description"], args_schema=definition["parameters"], func=call
    )


def main() -> None:
    job = json.loads(input())
    endpoint = job["endpoint"]
    model = ChatOpenAI(
        model=endpoint["model"],
        base_url=endpoint["base"],
        api_key=endpoint["key"],
        extra_body=endpoint["options"],
        streaming=True,
        stream_usage=True,
    )
    limit = ModelCallLimitMiddleware(run_limit=job["max_turns"], exit_behavior="error")
    agent = create_agent(model, [remote(each["function"]) for each in job["tools"]], middleware=[limit])
    try:
        for update in agent.stream({"messages": job["messages"]}, stream_mode="updates"):
            for message in (update.get("model") or {}).get("messages", []):
                usage = message.usage_metadata or {}
                calls = [[call["name"], json.dumps(call["args"])] for call in message.tool_calls]
                tokens = [usage.get("input_tokens", 0), usage.get("output_tokens", 0)]
                with one_at_a_time:
                    print(json.dumps({"text": message.text, "calls": calls, "tokens": tokens}), flush=True)
    except ModelCallLimitExceededError:
        sys.exit(0)


if __name__ == "__main__":
    main()
