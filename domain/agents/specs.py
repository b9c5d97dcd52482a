"""The stored descriptions of tools and agents in a release, and the record of which agent an attempt got."""

import re
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from pydantic import ConfigDict, Field, JsonValue

from ..base import Frozen, JsonObject, Text, fingerprint
from ..lenient import Texts
from .skills import Skill

Effect = Literal["read", "idempotent", "once"]

MAX_TOOL_NAME = 128
TOOL_NAME = re.compile(rf"[\w./:-]{{1,{MAX_TOOL_NAME}}}")
MCP_KEY_FIELD = "perdure/idempotency-key"
"""Where a call's idempotency key stands in MCP's `_meta`."""
MAX_ROUNDS = 20
# The index cuts a long text, and this leaves room for the parameters.
_LONGEST_SEARCHED = 3000


class ToolSpec(Frozen):
    name: str
    description: Text
    parameters: JsonObject
    effect: Effect
    approval: bool = False
    trusts_sandbox: bool = False
    """It needs no `approval` where a sandbox and a lease contain all that it changes."""
    quick: bool = False
    replay: bool = True
    timeout: float = 60.0
    needs_workspace: bool = False
    writes_files: bool = False
    is_workflow: bool = False
    """It starts a Temporal workflow of the user's own, and waits for that."""
    owner: str | None = None
    """The version of an agent whose code it is."""

    @property
    def required(self) -> list[str]:
        """The parameters that a call must give."""
        names = self.parameters.get("required")
        return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []

    @property
    def searched_text(self) -> str:
        """What a search for tools looks at, beside the name."""
        return " ".join([self.description[:_LONGEST_SEARCHED], *_words_of(self.parameters)])


def _words_of(schema: JsonValue) -> Iterator[str]:
    """The names, descriptions and choices of a schema's parameters, the outermost first."""
    pending = deque([schema])
    while pending:
        if isinstance(part := pending.popleft(), list):
            pending += part
        elif isinstance(part, dict):
            for key, value in part.items():
                if key in ("properties", "$defs", "definitions") and isinstance(value, dict):
                    yield from value if key == "properties" else ()
                    pending += value.values()
                elif key in ("description", "enum", "const"):
                    yield from (
                        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)
                    )
                elif key not in ("default", "examples"):
                    pending.append(value)


class Reflection(Frozen):
    """Has each draft of an agent's result criticised, and the agent revise it."""

    model_config = ConfigDict(extra="forbid")

    rubric: Texts = Field(min_length=1, description="What a draft must meet.")
    rounds: int = Field(default=2, ge=1, le=MAX_ROUNDS, description="Revisions at most. The last draft then stands.")
    model: str | None = Field(default=None, description="The critic's model profile. By default that of `evaluate`.")


class AgentSpec(Frozen):
    name: str
    description: Text = ""
    instructions: Text = ""
    tools: tuple[str, ...] | None = None
    """Names, and patterns over the shared tools. None stands for all the shared ones."""
    output: JsonObject | None = None
    model: str | None = None
    keywords: tuple[Text, ...] = ()
    skills: tuple[Skill, ...] = ()
    delegates: tuple[str, ...] = ()
    executor: bool = False
    reflection: Reflection | None = None
    blackboard: bool = False
    memory: bool = False
    panel_rounds: int | None = None
    version: str | None = None
    source: str | None = None
    """The hash of the folder that it was read from."""

    @cached_property
    def hash(self) -> str:
        return self.source or fingerprint(self.model_dump(mode="json", exclude_defaults=True))

    @property
    def owner(self) -> str | None:
        """What a worker must have, to run the code of this version."""
        return self.version and f"{self.name}@{self.version}" + (f" ({self.source[:12]})" if self.source else "")


class AgentVersion(Frozen):
    """One version of an agent, with its private tools. A channel points to one of these."""

    agent: AgentSpec
    tools: tuple[ToolSpec, ...] = ()

    @cached_property
    def hash(self) -> str:
        # A folder's own hash does not move when a new pydantic writes the same tool's schema differently.
        return self.agent.source or fingerprint(self.model_dump(mode="json", exclude_defaults=True))


class Selection(Frozen):
    """Which definition an attempt runs. With no `agent` it is a dynamic one, made for the Task."""

    agent: str | None = None
    version: str | None = None
    definition: str
    by: Literal["name", "keywords", "model", "record", "default"]
    confidence: float | None = None
