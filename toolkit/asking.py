"""The tools with which an agent asks a person, or the planner."""

from ..authoring.tools import tool


@tool(effect="read")
def ask_user(question: str) -> str:
    """Ask the user a question and wait for the answer. Use it only when you cannot go on without one."""
    # The tool gateway opens what this returns as an Interaction, and gives the model the answer instead.
    return question


@tool(effect="read")
def request_revision(reason: str) -> str:
    """Stop, and have the plan revised. Use it if your Task needs a contract or file changed that you may not."""
    return reason
