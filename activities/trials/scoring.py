"""Scoring both sides of a case. It is a Mission with no Tasks, whose last stage does the work."""

from collections.abc import Callable

from ...adapters import stalls
from ...authoring.scorers import Scorer, name_of_scorer
from ...domain.base import fingerprint
from ...domain.errors import InvalidInput
from ...domain.text import clip
from ...domain.trials.comparing import ScoredCase
from ...domain.trials.scoring import Rubric, Scoring, read_score
from ...domain.trials.view import CaseScores, MissionRun, Score
from ...toolkit.stages.judging import judge, shown_to_judge
from ..memory.ideas import MakeStageContext
from ..runtime.endings import CallFailed
from ..runtime.environment import AppEnvironment
from ..runtime.user_code import describe, invoke

_FUNCTION_SECONDS = 60
_NOTE_CHARACTERS = 1000


async def score(job: Scoring, env: AppEnvironment, context: MakeStageContext) -> str:
    """The Mission's answer. One of the trial's rubrics replaces the App's scorer of the same name."""
    scorers: dict[str, Scorer] = {name_of_scorer(each): each for each in (*env.installed.app.scorers, *job.rubrics)}
    runs = MissionRun.model_validate(job.original), MissionRun.model_validate(job.trial)
    found: list[CaseScores] = []
    for name, scorer in scorers.items():
        original, trial = [
            await (_by_model(scorer, run, context) if isinstance(scorer, Rubric) else _by_function(scorer, run))
            for run in runs
        ]
        found.append(CaseScores(name=name, by_model=isinstance(scorer, Rubric), original=original, trial=trial))
    return ScoredCase(scores=tuple(found)).model_dump_json()


async def _by_function(function: Callable[[MissionRun], object], run: MissionRun) -> Score:
    try:
        async with stalls.timeout(_FUNCTION_SECONDS):
            return Score(value=read_score(await invoke(function, run)))
    except TimeoutError:
        return _failure(f"it took over {_FUNCTION_SECONDS} seconds")
    except Exception as error:
        return _failure(str(error) if isinstance(error, InvalidInput) else describe(error))


async def _by_model(rubric: Rubric, run: MissionRun, context: MakeStageContext) -> Score:
    # Two sides that look alike have one key, and so one reply: they cannot differ by chance, and cost one call.
    ctx = await context("score", f"score/{rubric.name}/{fingerprint(shown_to_judge(run))[:16]}")
    try:
        grade = await judge(ctx, rubric, run)
    except (InvalidInput, CallFailed) as error:
        return _failure(f"the model gave no grade: {error}")
    return Score(value=grade.score, note=clip(grade.reason, _NOTE_CHARACTERS))


def _failure(why: str) -> Score:
    return Score(failed=True, note=clip(why, _NOTE_CHARACTERS))
