import json
from pathlib import Path

from perdure import tool

TERMS = json.loads((Path(__file__).parent / "terms.json").read_text())


@tool(effect="read")
def late_fee(days: int) -> int:
    """The fee, in cents, for an invoice that is paid this many days late."""
    return TERMS["cents_a_day"] * max(days - TERMS["days_of_grace"], 0)
