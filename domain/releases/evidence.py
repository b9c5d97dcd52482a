"""What the trials of a version say about promoting it."""

from collections.abc import Sequence

from pydantic import Field

from ..agents.specs import AgentVersion
from ..base import Frozen
from ..errors import Refused
from ..text import clip
from ..trials.thresholds import Thresholds
from ..trials.view import TrialReport
from .release import Release

_MOST_NAMED = 10


class VersionTrial(Frozen):
    """A trial whose Missions had one version of an agent."""

    report: TrialReport = Field(description="Its figures, without the cases.")
    used: int = Field(description="The finished cases in which that version took a Task.")
    used_others: int = Field(description="Those in which another version of the agent did.")


def version_in(release: Release, agent: str) -> str | None:
    """The hash of the agent's version. Its number would not do, since a version may be edited until it is promoted."""
    if not (spec := release.agent(agent)):
        return None
    return AgentVersion(agent=spec, tools=tuple(t for t in release.tools if t.owner and t.owner == spec.owner)).hash


def check_trials(name: str, trials: Sequence[VersionTrial], required: Thresholds) -> None:
    """Every trial must meet the thresholds, so that a lucky one cannot hide a bad one."""
    if not trials:
        raise Refused(
            f"{name} was not promoted, because thresholds are required and it has had no trial as it is now: "
            f"run `perdure trial run --agent {name}`, or let its channel shadow another"
        )
    faults = [f"{each.report.trial.id}: {fault}" for each in trials for fault in _unmet(each, required)]
    if faults:
        others = ". To rely on some of its trials alone, name them with --trial" if len(trials) > 1 else ""
        listed = clip("; ".join(faults[:_MOST_NAMED]), 2000)
        raise Refused(f"{name} was not promoted, because its trials do not meet the thresholds ({listed}){others}")


def _unmet(trial: VersionTrial, required: Thresholds) -> list[str]:
    unmet, cases = required.unmet(trial.report), trial.report.same.of
    # The cases in which the version did nothing show little about it.
    if trial.used < required.min_cases <= cases:
        unmet.append(f"min_cases is {required.min_cases:,}, and the version took a Task in {trial.used:,} of {cases:,}")
    if trial.used_others > trial.used:
        unmet.append(f"its figures are mostly of another version, which took a Task in {trial.used_others:,} cases")
    return unmet
