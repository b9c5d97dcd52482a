"""Keeping secrets out of the history of a user's workflow, which Perdure does not encrypt."""

from collections.abc import Mapping
from typing import Any

from ...authoring.tools import AnyTool
from ...domain.errors import ToolError
from ...domain.secrets import Secrets, in_strings


def check_no_secret(tool: AnyTool, values: Mapping[str, Any], secrets: Secrets) -> None:
    """An author who declares a parameter as `SecretStr` has asked for one, so those are left out of the check."""
    undeclared = tool.identifying(values, lambda _: "")
    if in_strings(undeclared, secrets.hide) != undeclared:
        raise ToolError(
            "the call was not run, because Temporal would keep the secret in its arguments: "
            "pass an id by which the workflow can look it up"
        )
