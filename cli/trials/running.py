"""`perdure trial run`: reading its flags, following the trial, and turning its end into an exit code."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from ...authoring.app import App
from ...client import Client
from ...client.trials import new_trial_id
from ...domain.checks import checked
from ...domain.errors import InvalidInput
from ...domain.trials.budget import why_spent
from ...domain.trials.order import TrialOrder
from ...domain.trials.thresholds import Thresholds, parse_thresholds
from ...domain.trials.view import TrialProgress, TrialReport
from ...domain.trials.wording import headline_of
from ..app_flags import AppFlags
from ..inputs import app_spec
from ..output.console import CANCELLED, FAILED, note, out, out_json, text
from ..stopping import StopSignals
from . import output

_SECONDS_BETWEEN_LINES = 2.0


def parse_rubrics(given: Sequence[str]) -> list[dict[str, str]]:
    if not all("=" in each for each in given):
        raise InvalidInput('--rubric is NAME=TEXT, as in --rubric "tone=The answer is polite and brief."')
    return [{"name": name, "text": rubric} for name, _, rubric in (each.partition("=") for each in given)]


@dataclass(frozen=True)
class TrialCommand:
    options: Mapping[str, Any]
    app: App | str
    """An App is hosted here. A name is that of deployed workers."""
    workspace: str | None
    org: str
    as_json: bool

    @classmethod
    def checked(
        cls,
        ids: Sequence[str],
        given: Mapping[str, Any],
        flags: AppFlags,
        workspace: str | None,
        org: str,
        *,
        as_json: bool,
    ) -> Self:
        options = {"ids": ids, "id": new_trial_id()} | {name: each for name, each in given.items() if each is not None}
        checked(TrialOrder, options)
        if not (spec := app_spec(flags.app)) or ":" in spec:
            return cls(options, flags.load(), workspace, org, as_json)
        if added := flags.typed[2:]:
            raise InvalidInput(f"{added[0]} adds to code that this command hosts: give --app as MODULE:NAME")
        return cls(options, spec, workspace, org, as_json)

    async def estimate(self) -> int:
        async with await Client.connect(org=self.org) as client:
            found = await client.trials.estimate(app=self.app, hosted=isinstance(self.app, App), **self.options)
        if self.as_json:
            out_json(found)
        else:
            out(output.estimate(found))
        return 0

    async def detach(self, require: Sequence[str] | None) -> int:
        if isinstance(self.app, App):
            raise InvalidInput("--detach hosts no code: give --app as the name of a deployed App, or leave it out")
        if require:
            raise InvalidInput("--detach does not wait for the report: give --require to `perdure trial show` later")
        async with await Client.connect(org=self.org) as client:
            trial = await client.trials.start(app=self.app, workspace=self.workspace, **self.options)
        _ProgressLines().show(trial)
        if self.as_json:
            out_json(trial)
        else:
            out(trial.id)
        return 0

    async def follow(self, require: Sequence[str] | None, cases: int) -> int:
        thresholds, id = parse_thresholds(require) if require else None, self.options["id"]
        again = f"run the same command with --id {id}"
        async with await Client.connect(org=self.org) as client:
            stop = StopSignals()
            if not await stop.unless_asked(self._to_its_end(client)):
                note(f"Stopped. Nothing is lost: to carry on, {again}")
                return stop.code
            report = await client.trials.report(id, limit=cases)
        code, trial = conclude(report, thresholds, as_json=self.as_json), report.trial
        if trial.status == "out_of_budget":
            note(f"The budget is spent: {why_spent(trial.budget, trial.spent)}. To carry on, {again} and a larger one.")
            return FAILED
        return CANCELLED if trial.status == "cancelled" else code

    async def _to_its_end(self, client: Client) -> TrialReport:
        show = _ProgressLines().show
        if isinstance(self.app, App):
            return await client.trials.run(app=self.app, workspace=self.workspace, on_progress=show, **self.options)
        trial = await client.trials.start(app=self.app, workspace=self.workspace, **self.options)
        return await client.trials.wait(trial.id, on_progress=show)


class _ProgressLines:
    """The estimate first, and then a line now and then."""

    def __init__(self) -> None:
        self._last: TrialProgress | None = None
        self._time = time.monotonic()

    def show(self, trial: TrialProgress) -> None:
        last = self._last
        if not last:
            note(f"Trial {trial.id}: {output.estimate(trial.estimate)} Its budget is {output.budget(trial.budget)}.")
        if trial.waiting_on and not (last and last.waiting_on and last.waiting_on.reason == trial.waiting_on.reason):
            note(text(f"Waiting: {trial.waiting_on.detail}", "yellow"))
        elif last and (trial.done == last.done or time.monotonic() - self._time < _SECONDS_BETWEEN_LINES):
            return
        elif trial.done:
            note(text(headline_of(trial), "dim"))
        self._last, self._time = trial, time.monotonic()


def conclude(report: TrialReport, thresholds: Thresholds | None, *, as_json: bool) -> int:
    if as_json:
        out_json(report)
    else:
        out(*output.report(report))
    if not thresholds:
        return 0
    unmet = thresholds.unmet(report)
    note(*(text(f"Not met: {each}", "red") for each in unmet), *([] if unmet else ["The thresholds are met."]))
    return FAILED if unmet else 0
