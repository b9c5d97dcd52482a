from perdure import tool


@tool(effect="read")
def late_fee(days: int) -> int:
    """The fee, in cents, for an invoice that is paid this many days late."""
    return 50 * days
