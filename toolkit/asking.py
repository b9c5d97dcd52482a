"""The tools with which an agent asks a person, or the planner."""

from ..authoring.tools import tool


@tool(effect="read")
def ask_user(question: str) -> str:
    """Get a detail that the user left out of their request, such as which one they mean.

    The user does not know the answer to their own request.
    """
    # The tool gateway opens what this returns as an Interaction, and gives the model the answer instead.
    return question


@tool(effect="read")
def request_revision(reason: str) -> str:
    """Stop, and have the plan revised. Use it if your Task needs a contract or file changed that you may not."""
    return reason
