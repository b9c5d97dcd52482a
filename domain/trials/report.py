"""Adding a trial's cases up."""

from collections import Counter
from collections.abc import Sequence

from .comparing import EVERY_SCORER, CaseSummary
from .statistics import ENOUGH, measure, rate
from .view import ScoreSummary, ToolDifferences, TrialProgress, TrialReport

# A trial runs no tools and meets another load, so its time says nothing about its original's.
_NOT_COMPARED = {"low": None, "high": None, "direction": "not_compared"}


def report_of(trial: TrialProgress, cases: Sequence[CaseSummary]) -> TrialReport:
    findings = Counter(case.finding for case in cases)
    ended = [case for case in cases if case.statuses]
    completed = Counter((each[0] == "completed", each[1] == "completed") for case in cases if (each := case.statuses))
    return TrialReport(
        trial=trial,
        same=rate(findings["same"], len(cases)),
        different=rate(findings["different"], len(cases)),
        incomplete=rate(findings["incomplete"], len(cases)),
        tools=_tools(cases),
        newly_failed=rate(completed[True, False], len(ended)),
        newly_completed=rate(completed[False, True], len(ended)),
        changed_answers=rate(sum(case.answer_changed for case in ended), len(ended)),
        cost=measure([case.cost for case in ended]),
        tokens=measure([case.tokens for case in ended]),
        seconds=measure([case.seconds for case in ended]).model_copy(update=_NOT_COMPARED),
        scores=_scores(ended),
        too_few=len(cases) < ENOUGH,
        notes=_notes(trial, cases, ended),
    )


def _tools(cases: Sequence[CaseSummary]) -> tuple[ToolDifferences, ...]:
    tools: dict[str, Counter[str]] = {}
    for case in cases:
        for tool, kind in case.differences:
            tools.setdefault(tool, Counter())[kind] += 1
    return tuple(ToolDifferences(tool=tool, **tools[tool]) for tool in sorted(tools))


def _scores(cases: Sequence[CaseSummary]) -> tuple[ScoreSummary, ...]:
    every = [scores for case in cases for scores in case.scores]
    summaries: list[ScoreSummary] = []
    for name, by_model in sorted({(each.name, each.by_model) for each in every if each.name != EVERY_SCORER}):
        own = [each for each in every if (each.name, each.by_model) == (name, by_model) or each.name == EVERY_SCORER]
        figures = measure([(each.original.value, each.trial.value) for each in own], is_score=True)
        unscored = sum(each.original.failed or each.trial.failed for each in own)
        summaries.append(ScoreSummary(name=name, by_model=by_model, unscored=unscored, **dict(figures)))
    return tuple(summaries)


def _notes(trial: TrialProgress, cases: Sequence[CaseSummary], ended: Sequence[CaseSummary]) -> tuple[str, ...]:
    notes: list[str] = []
    if trial.done < trial.cases:
        notes.append(f"Not every case has run: only {trial.done:,} of {trial.cases:,}.")
    if len(cases) < trial.done:
        notes.append(f"The figures are those of the last {len(cases):,} cases.")
    if len(cases) < ENOUGH:
        notes.append(f"The sample is too small to tell how other Missions would fare: that takes {ENOUGH} cases.")
    if incomplete := sum(case.finding == "incomplete" for case in cases):
        notes.append(f"{incomplete:,} of the cases stopped before anything differed, and might have differed later.")
    if stopped := len(cases) - len(ended):
        notes.append(f"Statuses, answers, cost, time and scores leave out the {stopped:,} that stopped early.")
    if unpriced := sum(None in case.cost for case in ended):
        notes.append(f"Cost leaves out {unpriced:,} of the cases, since a model call of theirs has no price.")
    if unscored := sum(any(each.original.failed or each.trial.failed for each in case.scores) for case in ended):
        notes.append(f"A scorer failed on {unscored:,} of the cases.")
    return tuple(notes)
