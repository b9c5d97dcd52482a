import asyncio

from perdure import App, run, tool


@tool(effect="read")
def stock(item: str) -> int:
    """How many of an item are in stock. The items are 'kettle' and 'teapot'."""
    return {"kettle": 7}.get(item, 0)


print(asyncio.run(run("How many kettles are left?", app=App(tools=[stock]), id="hello")).answer)
