"""Trials and their reports as lines of text."""

from collections.abc import Sequence

from ...domain.trials.datasets import Dataset
from ...domain.trials.statistics import Measure, Rate
from ...domain.trials.view import Estimate, TrialBudget, TrialProgress, TrialReport
from ...domain.trials.wording import candidate_in_words, case_in_words, is_notable, spend_in_words
from ..output.console import Lines, labelled, sections, table, text
from ..output.render import count, minute

_DIRECTIONS = {"unclear": "no clear change", "too_few": "too few to tell", "not_compared": "a trial runs no tools"}


def status_of(trial: TrialProgress) -> str:
    return trial.status.replace("_", " ")


def estimate(found: Estimate) -> str:
    drawn = f" of the {found.matched:,} that match" if found.matched > found.cases else ""
    missions = "Mission" if found.cases == 1 else "Missions"
    return f"{found.cases:,} {missions}{drawn}, estimated at {spend_in_words(found.spend)}."


def budget(found: TrialBudget) -> str:
    caps = [found.max_tokens and f"{found.max_tokens:,} tokens", found.max_cost and f"a cost of {found.max_cost:g}"]
    return " and ".join(cap for cap in caps if isinstance(cap, str))


def listing(found: Sequence[TrialProgress]) -> Lines:
    rows = [
        (
            each.id,
            status_of(each),
            f"{each.done:,}/{each.cases:,}",
            f"{each.different:,}",
            f"{each.incomplete:,}",
            minute(each.created_at),
            candidate_in_words(each.candidate),
        )
        for each in found
    ]
    waits = [text(f"{each.id}: {each.waiting_on.detail}", "yellow") for each in found if each.waiting_on]
    return [*table(("ID", "STATUS", "DONE", "DIFFERENT", "INCOMPLETE", "STARTED", "CANDIDATE"), rows), *waits]


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def dataset(found: Dataset) -> Lines:
    return [f"The dataset {found.name} has {count(found.cases, 'case')}."]


def datasets(found: Sequence[Dataset]) -> Lines:
    rows = [(each.name, f"{each.cases:,}", f"{each.size:,}", minute(each.changed_at)) for each in found]
    return table(("NAME", "CASES", "BYTES", "CHANGED"), rows)


def _rate(name: str, rate: Rate) -> tuple[str, ...]:
    return name, f"{rate.count:,} of {rate.of:,}", percent(rate.share), f"{percent(rate.low)} to {percent(rate.high)}"


def _measure(name: str, found: Measure, digits: int) -> tuple[str, ...]:
    if found.original is None or found.trial is None:
        return name, "0", "unknown", "unknown", "", ""
    interval = "" if found.low is None else f"{found.low:+,.{digits}f} to {found.high:+,.{digits}f}"
    means = (f"{mean:,.{digits}f}" for mean in (found.original, found.trial))
    return name, f"{found.pairs:,}", *means, interval, _DIRECTIONS.get(found.direction, found.direction)


def report(found: TrialReport) -> Lines:
    trial = found.trial
    facts = {
        "Trial": f"{trial.id} ({status_of(trial)}, {trial.done:,} of {trial.cases:,} cases done)",
        "Candidate": candidate_in_words(trial.candidate),
        "Dataset": trial.dataset,
        "Spent": spend_in_words(trial.spent),
        "Budget": budget(trial.budget),
        "Waiting": trial.waiting_on and trial.waiting_on.detail,
    }
    rates = {
        "Same effects and status": found.same,
        "Different": found.different,
        "Incomplete": found.incomplete,
        "Newly failed": found.newly_failed,
        "Newly completed": found.newly_completed,
        "Another answer": found.changed_answers,
    }
    means = [
        _measure("Cost", found.cost, 4),
        _measure("Tokens", found.tokens, 0),
        _measure("Seconds", found.seconds, 1),
    ]
    means += [
        _measure(f"{each.name} (model-labelled)" if each.by_model else each.name, each, 2) for each in found.scores
    ]
    tools = [(each.tool, each.added, each.dropped, each.changed, each.not_reached) for each in found.tools]
    cases = [line for case in found.cases if is_notable(case) for line in case_in_words(case)]
    if (more := trial.different + trial.incomplete - len(found.cases)) > 0:
        cases.append(f"{more:,} more are different or incomplete: `--cases N` lists more.")
    bodies: dict[str, Lines] = {
        "Cases": cases,
        "Effects": table(("TOOL", "ADDED", "DROPPED", "CHANGED", "NOT REACHED"), tools),
        "Outcomes": table(
            ("", "CASES", "SHARE", "95% INTERVAL"), [_rate(*each) for each in rates.items() if each[1].of]
        ),
        "Means": table(
            ("", "CASES", "ORIGINAL", "TRIAL", "CHANGE (95% INTERVAL)", ""), means if found.tokens.pairs else []
        ),
        "Notes": [text(each, "yellow") for each in found.notes],
    }
    return [*labelled(facts), *sections(bodies)]
