from perdure import tool


@tool(effect="read")
def late_fee(days_late: int) -> int:
    """The late fee, in cents."""
    return 200 * days_late
