from perdure import tool


@tool(effect="read")
def late_fee(days_late: int, cap: int = 1500) -> int:
    """The late fee, in cents."""
    return min(200 * days_late, cap)
