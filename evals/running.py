"""Runs jobs, keeps each outcome in a file, and sums up their grades."""

import hashlib
import json
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import peers
import with_perdure
from grading import Job, Outcome, grade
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


@cache
def _perdures_source() -> str:
    paths = sorted(path for package in ROOT.glob("*/__init__.py") for path in package.parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


@dataclass(frozen=True)
class Results:
    """An outcome counts only for the job, the model's settings and the version of Perdure that it came from."""

    folder: Path
    settings: Settings

    def path(self, contestant: str, job: Job) -> Path:
        settings, workplace = self.settings, job.workplace()
        model = [settings.llm_model, settings.llm_options, settings.llm_max_output_tokens]
        given = [job.request, job.history, job.files, job.attached, workplace.instructions]
        tools = [tool.spec.model_dump(include={"name", "description", "parameters"}) for tool in workplace.tools()]
        source = _perdures_source() if contestant in PERDURES else None
        key = hashlib.sha256(json.dumps([model, given, tools, source]).encode()).hexdigest()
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

    def share(holds: Sequence[bool]) -> str:
        return f"{sum(holds)} of {len(holds)}"

    rows = {
        "Jobs right": share([mark.right for _, _, mark in graded]),
        "Wrong effects": str(sum(mark.wrong_effects for _, _, mark in graded)),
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
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
