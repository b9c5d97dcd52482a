"""Two versions of one agent. In this folder:

perdure releases diff billing@1.0.0 billing@1.1.0 --app shop:app
perdure releases promote billing 1.0.0 --expect none --app shop:app
perdure run "What is the late fee on order A-1?" --app shop:app
perdure releases promote billing 1.1.0 --expect 1.0.0 --app shop:app
perdure run "What is the late fee on order A-1?" --app shop:app
perdure releases rollback billing --expect 1.1.0 --app shop:app
perdure replay --app shop:app
"""

from pathlib import Path

from perdure import App, discover, tool


@tool(effect="read")
def invoice(order: str) -> dict[str, int]:
    """Look up an order's invoice."""
    return {"cents": 90_000, "days_late": 12}


app = App("shop", tools=[invoice], agents=discover(Path(__file__).parent / "agents"))
