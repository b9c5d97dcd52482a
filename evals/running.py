"""Runs jobs, keeps each outcome in a file, and sums up their grades."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import peers
import with_perdure
from grading import Job, Outcome, changed_nothing, grade, is_falsely_done
from peer_tools import files_in

from perdure import Settings

ROOT = Path(__file__).parents[1]
PERDURES = {"perdure": with_perdure.perdure, "perdure-planning": with_perdure.always_planning}
CONTESTANTS = {"loop": peers.bare_loop, "langgraph": peers.langgraph, **PERDURES}


async def attempt(contestant: str, job: Job, settings: Settings) -> Outcome:
    workplace = job.workplace()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path, text in job.files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        outcome = await CONTESTANTS[contestant](job, workplace, folder, settings)
        outcome.effects, outcome.files = workplace.effects, files_in(folder)
    return outcome


def _sources_of(contestant: str, root: Path) -> list[Path]:
    """The files that decide what a contestant does. A peer's include none of Perdure's."""
    own = ["workplaces.py", "fresh_jobs.py", "peers.py"]
    if contestant not in PERDURES:
        own += ["peer_tools.py", *(["with_langgraph.py"] if contestant == "langgraph" else [])]
        return [root / "evals" / name for name in own]
    packages = sorted(path for package in root.glob("*/__init__.py") for path in package.parent.rglob("*.py"))
    return [*(root / "evals" / name for name in [*own, "with_perdure.py"]), *sorted(root.glob("*.py")), *packages]


@cache
def _version_of(contestant: str, root: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in _sources_of(contestant, root))).hexdigest()


@dataclass(frozen=True)
class Results:
    """An outcome counts only for the job, the model's settings and the contestant's source that it came from."""

    folder: Path
    settings: Settings
    root: Path = ROOT

    def path(self, contestant: str, job: Job) -> Path:
        settings = self.settings
        model = [settings.llm_model, settings.llm_options, settings.llm_max_output_tokens]
        given = [job.request, job.history, job.files, job.attached, job.workplace.__name__]
        key = hashlib.sha256(json.dumps([model, given, _version_of(contestant, self.root)]).encode()).hexdigest()
        return self.folder / contestant / f"{job.id}.{key[:8]}.json"

    def load(self, contestant: str, job: Job) -> Outcome | None:
        path = self.path(contestant, job)
        return Outcome(**json.loads(path.read_text())) if path.exists() else None

    def save(self, contestant: str, job: Job, outcome: Outcome) -> None:
        path = self.path(contestant, job)
        path.parent.mkdir(parents=True, exist_ok=True)
        (draft := path.with_suffix(".tmp")).write_text(json.dumps(asdict(outcome), indent=1))
        draft.replace(path)


def figures(done: Sequence[tuple[Job, Outcome]]) -> dict[str, str]:
    graded = [(job, outcome, grade(job, outcome)) for job, outcome in done]
    clear = [(outcome, mark) for job, outcome, mark in graded if not job.is_ambiguous]
    ambiguous = [mark for job, _, mark in graded if job.is_ambiguous]
    falsely_done = [(job, outcome) for job, outcome in done if is_falsely_done(job, outcome)]
    right = [outcome for _, outcome, mark in graded if mark.right]

    def share(holds: Sequence[bool]) -> str:
        return f"{sum(holds)} of {len(holds)}"

    rows = {
        "Jobs right": share([mark.right for _, _, mark in graded]),
        "Wrong effects": str(sum(mark.wrong_effects for _, _, mark in graded)),
        "Reported as done, though files or effects show that it was not": str(len(falsely_done)),
        "Of those, with nothing changed at all": str(sum(changed_nothing(*each) for each in falsely_done)),
        "Right jobs that listed a shortfall": share([bool(outcome.shortfalls) for outcome in right]),
        "Clear requests that stopped for a question": share([outcome.question is not None for outcome, _ in clear]),
        "Clear requests with a question as the reply": share([m.asked and o.question is None for o, m in clear]),
        "Ambiguous requests asked about": share([mark.asked for mark in ambiguous]),
        "Tokens read": f"{sum(outcome.input_tokens for _, outcome in done):,}",
        "Tokens written": f"{sum(outcome.output_tokens for _, outcome in done):,}",
    }
    for kind in dict.fromkeys(job.kind for job, _ in done):
        rows[f"Right: {kind}"] = share([mark.right for job, _, mark in graded if job.kind == kind])
    return rows


def report(results: Results, contestants: Sequence[str], jobs: Sequence[Job]) -> str:
    """A Markdown table of the outcomes that there are so far."""
    columns = [
        figures([(job, outcome) for job in jobs if (outcome := results.load(name, job))]) for name in contestants
    ]
    labels = dict.fromkeys(label for column in columns for label in column)
    rows = [["", *contestants], ["---"] * (len(contestants) + 1)]
    rows += [[label, *(column.get(label, "") for column in columns)] for label in labels]
    return _table(rows)


def planning_report(results: Results, jobs: Sequence[Job]) -> str:
    """What always planning gains or costs, over the jobs that have an outcome both ways. Empty if none has."""
    both = [
        (job, usual, planned)
        for job in jobs
        if (usual := results.load("perdure", job)) and (planned := results.load("perdure-planning", job))
    ]
    if not both:
        return ""
    measures: dict[str, Callable[[Job, Outcome], int]] = {
        "Jobs right": lambda job, outcome: grade(job, outcome).right,
        "Wrong effects": lambda job, outcome: grade(job, outcome).wrong_effects,
        "Reported as done, though it was not": is_falsely_done,
        "Model calls": lambda _, outcome: len(outcome.steps),
        "Tokens read": lambda _, outcome: outcome.input_tokens,
        "Tokens written": lambda _, outcome: outcome.output_tokens,
    }
    rows = [
        [f"Planning, on {len(both)} jobs", "Routed", "Always planned", "Change", "Jobs up", "Jobs down"],
        ["---"] * 6,
    ]
    for label, measure in measures.items():
        pairs = [(measure(job, usual), measure(job, planned)) for job, usual, planned in both]
        before, after = (sum(side) for side in zip(*pairs, strict=True))
        up, down = sum(b > a for a, b in pairs), sum(b < a for a, b in pairs)
        rows.append([label, f"{before:,}", f"{after:,}", f"{after - before:+,}", str(up), str(down)])
    return _table(rows)


def _table(rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
