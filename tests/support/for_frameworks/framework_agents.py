"""An agent of each framework, wired as docs/frameworks.md shows.

`runner(name)` imports the framework, which takes seconds, and gives `run(ctx, prompt, api=, streamed=, output=)`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import fault_app

import perdure

APIS = ("chat", "responses")
MODEL = "gpt-4.1"
INSTRUCTIONS = "You settle orders."


def _pydantic_ai():
    from pydantic_ai import Agent, Tool
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    async def run(ctx, prompt, *, api="responses", streamed=False, output=None):
        kind = OpenAIChatModel if api == "chat" else OpenAIResponsesModel
        agent = Agent(
            kind(MODEL, provider=OpenAIProvider(openai_client=ctx.openai())),
            instructions=INSTRUCTIONS,
            tools=[Tool.from_schema(f, f.name, f.description, f.parameters) for f in ctx.functions()],
            output_type=output or str,
        )

        async def read(_, events):
            async for _ in events:
                pass

        return (await agent.run(prompt, event_stream_handler=read if streamed else None)).output

    return run


def _langgraph():
    from langchain.agents import create_agent
    from langchain_core.tools import StructuredTool
    from langchain_openai import ChatOpenAI

    async def run(ctx, prompt, *, api="chat", streamed=False, output=None):
        client = ctx.openai()
        model = ChatOpenAI(
            model=MODEL,
            root_async_client=client,
            async_client=client.chat.completions,
            base_url=str(client.base_url),
            api_key=client.api_key,
            use_responses_api=api == "responses",
            streaming=streamed,
        )
        tools = [
            StructuredTool(name=f.name, description=f.description, args_schema=f.parameters, coroutine=f)
            for f in ctx.functions()
        ]
        agent = create_agent(model, tools, system_prompt=INSTRUCTIONS, response_format=output)
        state = await agent.ainvoke({"messages": [prompt]})
        return state["structured_response"] if output else str(state["messages"][-1].text)

    return run


def _openai_agents():
    import agents

    agents.set_tracing_disabled(True)

    async def run(ctx, prompt, *, api="responses", streamed=False, output=None):
        tools = [
            agents.FunctionTool(
                f.name, f.description, f.parameters, lambda _, json, f=f: f.call_json(json), strict_json_schema=False
            )
            for f in ctx.functions()
        ]
        agent = agents.Agent(name="Clerk", instructions=INSTRUCTIONS, tools=tools, output_type=output)
        kind = agents.OpenAIChatCompletionsModel if api == "chat" else agents.OpenAIResponsesModel
        config = agents.RunConfig(model=kind(MODEL, ctx.openai()))
        if not streamed:
            return (await agents.Runner.run(agent, prompt, run_config=config)).final_output
        result = agents.Runner.run_streamed(agent, prompt, run_config=config)
        async for _ in result.stream_events():
            pass
        return result.final_output

    return run


_RUNNERS = {"pydantic-ai": _pydantic_ai, "langgraph": _langgraph, "openai-agents": _openai_agents}
FRAMEWORKS = list(_RUNNERS)


def runner(name):
    return _RUNNERS[name]()


@dataclass(frozen=True)
class Clerk:
    """Makes an agent of that framework the fault App's only one, in a worker's process."""

    framework: str
    trap: Callable | None = None

    def __call__(self):
        run = runner(self.framework)

        async def clerk(ctx):
            return await run(ctx, ctx.brief)

        fault_app.TEAM[:] = [perdure.Agent("clerk", keywords=["clerk"], executor=clerk)]
        if self.trap:
            self.trap()
