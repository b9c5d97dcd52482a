"""Trials in words, for the terminal and for a test that fails."""

from ..base import JsonObject, to_json
from ..text import clip, headline
from .comparing import has_stopped
from .view import Candidate, CaseScores, EffectDifference, TrialCase, TrialProgress, TrialSpend

_VALUE_CHARACTERS = 120


def headline_of(trial: TrialProgress) -> str:
    counts = f"{trial.done:,} of {trial.cases:,} cases done, {trial.different:,} different"
    return f"{counts}, {trial.incomplete:,} incomplete" if trial.incomplete else counts


def candidate_in_words(candidate: Candidate) -> str:
    parts = [
        candidate.app or "an App without a name",
        candidate.code and f"code {candidate.code[:8]}",
        candidate.release and f"release {candidate.release[:12]}",
        candidate.channel and f"channel {candidate.channel}",
        *candidate.agents,
        candidate.model and f"model {candidate.model}",
    ]
    return ", ".join(filter(None, parts))


def spend_in_words(spend: TrialSpend) -> str:
    used = f"{spend.model_calls:,} model calls, {spend.tokens:,} tokens"
    if spend.cost is None:
        return f"{used}, cost unknown (no prices)" if spend.unpriced_calls else used
    unpriced = f" and {spend.unpriced_calls:,} calls with no price" if spend.unpriced_calls else ""
    return f"{used}, cost {spend.cost:,.4f}{unpriced}"


def _value(arguments: JsonObject, name: str) -> str:
    return clip(to_json(arguments[name]), _VALUE_CHARACTERS) if name in arguments else "(none)"


def _effect(found: EffectDifference) -> str:
    before, after = found.original or {}, found.trial or {}
    arguments = [
        f"{name}={_value(before, name)} -> {_value(after, name)}"
        if name in found.fields
        else f"{name}={_value(before | after, name)}"
        for name in before | after
    ]
    line = f"{found.kind.replace('_', ' ')}: {found.tool}({', '.join(arguments)})"
    return f"{line}, which had failed in the original" if found.had_failed else line


def _scores_differ(scores: CaseScores) -> bool:
    return scores.original.value != scores.trial.value or scores.original.failed or scores.trial.failed


def is_notable(case: TrialCase) -> bool:
    has_other_answer = case.original and case.trial and case.original.answer != case.trial.answer
    return bool(case.finding != "same" or has_other_answer or any(map(_scores_differ, case.scores)))


def case_in_words(case: TrialCase, *, most_effects: int = 10) -> list[str]:
    """A heading, and under it what differs."""
    original, trial = case.original, case.trial
    lines = [_effect(each) for each in case.effects[:most_effects]]
    if len(case.effects) > most_effects:
        lines.append(f"and {len(case.effects) - most_effects:,} more effects")
    if case.note:
        lines.append(headline(case.note, 300))
    if original and trial and not has_stopped(trial) and original.status != "cancelled":
        if original.status != trial.status:
            why = f" ({headline(trial.error, 300)})" if trial.error else ""
            lines.append(f"status: {original.status} -> {trial.status}{why}")
        if original.answer != trial.answer:
            lines.append(f"answer was: {headline(original.answer or '(none)', 200)}")
            lines.append(f"answer now: {headline(trial.answer or '(none)', 200)}")
    for each in case.scores:
        if _scores_differ(each):
            before, after = ("-" if side.value is None else f"{side.value:.2f}" for side in (each.original, each.trial))
            why = each.original.note if each.original.failed else each.trial.note
            name = f"{each.name} (model-labelled)" if each.by_model else each.name
            lines.append(f"{name}: {before} -> {after}" + (f" ({headline(why, 200)})" if why else ""))
    about = f": {headline(original.request)}" if original else ""
    tried = f", tried as {trial.mission}" if trial else ""
    return [f"{case.id} ({case.finding}{tried}){about}", *(f"  {line}" for line in lines)]
