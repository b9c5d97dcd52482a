"""The demo's scripted model, for when none is configured. It has the SQL, but none of the figures."""

import json
from decimal import Decimal
from functools import partial
from typing import Any

from ...testing import Call, ModelRequest, ScriptedModel
from .shop import PLAN

_QUERIES = {
    "sales": """SELECT region, count(*) AS orders, sum(amount) AS revenue
                FROM 'made_up_orders.csv' GROUP BY region ORDER BY revenue DESC""",
    "returns": """SELECT product, count(*) AS orders, count(r.order_id) AS returned
                  FROM 'made_up_orders.csv' o LEFT JOIN 'made_up_returns.csv' r ON r.order_id = o.order_id
                  GROUP BY product ORDER BY returned DESC, product""",
    "support": """SELECT topic, count(*) AS tickets, round(avg(hours_to_close), 1) AS "mean hours"
                  FROM 'made_up_tickets.csv' GROUP BY topic ORDER BY tickets DESC, topic""",
}


def scripted_model() -> ScriptedModel:
    rows: dict[str, list[list[Any]]] = {}
    said: dict[str, str] = {}

    def tabulate(task: str, request: ModelRequest) -> str:
        result = json.loads(request.results[-1], parse_float=Decimal)
        rows[task] = result["rows"]
        lines = [[name.capitalize() for name in result["columns"]], ["---", "---:", "---:"], *rows[task]]
        said[task] = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
        return said[task]

    def alert(_: ModelRequest) -> Call:
        product, orders, returned = rows["returns"][0]
        said["alert"] = f"{returned} of {orders} {product} orders came back."
        return Call("send_alert", product=product, message=said["alert"])

    def confirm(request: ModelRequest) -> str:
        said["alert"] = f"{said['alert']} {request.results[-1]}"
        return said["alert"]

    def report(_: ModelRequest) -> str:
        return "\n\n".join(["# The quarter in review", *(f"## {t.title}\n\n{said[t.id]}" for t in PLAN.tasks)])

    model = ScriptedModel().on("task", alert, confirm, task="alert").on("aggregate", report)
    for task, sql in _QUERIES.items():
        model.on("task", Call("query_tables", sql=sql), partial(tabulate, task), task=task)
    return model
