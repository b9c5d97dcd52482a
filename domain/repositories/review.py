"""The models of a Task's checks, review and leases, and the merging of reviewers' findings."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self, cast

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from ..base import Frozen, Text
from ..lenient import Ids, Lenient, commas, lower

Lens = Literal["correctness", "security", "compatibility", "tests", "scope"]

LENSES: dict[Lens, str] = {
    "correctness": "Does it do what the Task asks, in every case? Look for bugs, and for claims that are not true.",
    "security": "Can input, a caller or a dependency make it leak, destroy or run something that it should not?",
    "compatibility": "Does it break a caller, a stored format or a contract that others rely on?",
    "tests": "Is what it changes tested, by tests that could fail, and do the docs still tell the truth?",
    "scope": "Does it do more or less than the Task asks, or touch what it was to leave alone?",
}


class Command(Lenient):
    """A shell command that must exit with 0. It may run more than once."""

    model_config = ConfigDict(extra="forbid")

    run: Text = Field(min_length=1, max_length=20_000)
    timeout: float = Field(default=600, gt=0, le=86_400)
    exclusive: Text = ""
    env: Ids = ()


def _commands(value: object) -> object:
    listed = cast(Iterable[object], value if isinstance(value, list | tuple) else [value])
    return [{"run": each} if isinstance(each, str) else each for each in listed]


Commands = Annotated[tuple[Command, ...], BeforeValidator(_commands), Field(max_length=50)]
Lenses = Annotated[tuple[Annotated[Lens, BeforeValidator(lower)], ...], BeforeValidator(commas)]
CommitPolicy = Annotated[Literal["task", "step", "none"], BeforeValidator(lower)]


class Review(Lenient):
    """What a Task's result must pass: commands, and then reviewers."""

    model_config = ConfigDict(extra="forbid")

    verify: Commands = Field(
        default=(),
        description="Shell commands that must pass. Each is text, or has `run`, `timeout`, `exclusive`, `env`.",
    )
    lenses: Lenses = Field(
        default=tuple(LENSES), description="A reviewer for each: correctness, security, compatibility, tests, scope."
    )
    rounds: int = Field(default=2, ge=0, le=20, description="How often an attempt may go back to fix what was found.")


def gate_of(app: Review | None, task: Review | None) -> Review | None:
    """A Task can add to its App's gate, and take nothing from it."""
    if not (app and task):
        return app or task
    verify, lenses = dict.fromkeys((*app.verify, *task.verify)), dict.fromkeys((*app.lenses, *task.lenses))
    return app.model_copy(update={"verify": (*verify,), "lenses": (*lenses,), "rounds": max(app.rounds, task.rounds)})


class Leases(Lenient):
    """Gives each Task of a Mission whose workspace is a git repository its own branch and worktree."""

    model_config = ConfigDict(extra="forbid")

    commit: CommitPolicy = Field(
        default="task", description="`task`: one for a Task. `step`: one for a turn. `none`: Tasks take turns in place."
    )
    check: Commands = Field(default=(), description="Commands that a Task's commits must pass as they are integrated.")

    @model_validator(mode="after")
    def _has_something_to_check(self) -> Self:
        if self.commit == "none" and self.check:
            raise ValueError("with no commits nothing is integrated: give the check as Review(verify=...)")
        return self


class Finding(Lenient):
    # A reviewer's own word for it counts as serious.
    severity: Annotated[Text, BeforeValidator(lower)] = Field(
        default="serious", json_schema_extra={"enum": ["serious", "minor"]}
    )
    text: Text = Field(min_length=1)
    place: Text = ""

    @property
    def is_serious(self) -> bool:
        return self.severity not in ("minor", "low", "nit")


class Findings(Lenient):
    findings: tuple[Finding, ...]


class Raised(Frozen):
    """A finding of a round, with the lenses through which it was seen."""

    text: str
    place: str
    serious: bool
    lenses: tuple[str, ...]


def merge(found: Iterable[tuple[str, Finding]]) -> list[Raised]:
    """One round's findings, each once and the serious first."""
    merged: dict[tuple[str, str], Raised] = {}
    for lens, finding in found:
        key = (finding.place.lower(), " ".join(finding.text.lower().rstrip(".").split()))
        old = merged.get(key) or Raised(text=finding.text, place=finding.place, serious=False, lenses=())
        lenses = tuple(dict.fromkeys((*old.lenses, lens)))
        merged[key] = old.model_copy(update={"serious": old.serious or finding.is_serious, "lenses": lenses})
    return sorted(merged.values(), key=lambda each: not each.serious)
