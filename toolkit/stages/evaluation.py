"""The evaluator that an App has unless it brings its own. It judges by the record, and reads on where that is long."""

from typing import Self

from pydantic import Field, model_validator

from ...authoring.stages import StageContext
from ...domain.agents.evidence import Evidence
from ...domain.base import Text
from ...domain.errors import InvalidInput
from ...domain.lenient import Lenient
from ...domain.llm import prompts
from ...domain.llm.fitting import Part, Sectioned
from ...domain.llm.prompts import AS_DATA, bullets, joined, passage, quotation, records
from ...domain.missions.plan import Task
from ...domain.missions.verdicts import Verdict
from ...domain.text import abridge

_EVALUATOR = """Judge whether a Task's result meets every one of its acceptance criteria. Judge by those alone. \
The evidence is the record of the agent's work. Where the result says that something was done, looked up or \
checked, believe it only if the evidence shows it. \
Reply with one JSON object: {"accepted": true}, or {"accepted": false, "feedback": "what is missing or wrong"}."""
_READ_ON = """The evidence has {pages} pages, and not all of it is shown. What is left out counts neither for nor \
against the result. To read a page before you judge, reply {{"read_page": NUMBER, "notes": "what you have found so \
far"}}."""
_LAST_READING = "You can read no more pages. Judge now."

_NEED = """An agent was given a request, and changed nothing. Judge from what its tool calls returned whether the \
request still calls for a change. Reply with one JSON object: {"reason": "...", "change_needed": true or false}."""

_MOST_READINGS = 10


class _Reading(Lenient):
    """A verdict, or the page of the evidence to read first."""

    read_page: int | None = Field(default=None, ge=1)
    notes: Text = ""
    accepted: bool | None = None
    feedback: Text = ""

    @model_validator(mode="after")
    def _decides(self) -> Self:
        if self.read_page is None and self.accepted is None:
            raise ValueError("give accepted, or read_page")
        return self


class _Need(Lenient):
    reason: Text
    change_needed: bool


def _texts(ctx: StageContext, long_result: str) -> dict[str, str]:
    """What matters most comes last, since an overview leaves out the first."""
    texts = {"the conversation and the attached files": str(ctx.background)} if ctx.background else {}
    texts |= {f"the result of Task {id}, which this one depends on": text for id, text in ctx.inputs.items()}
    for number, call in enumerate(ctx.calls, 1):
        texts[f"call {number}: {call['tool']}, {call['status']}"] = f"{call['arguments']}\nreturned: {call['result']}"
    if not ctx.calls:
        texts["calls"] = "The agent called no tool."
    texts |= {f"the artifact {name}": text for name, text in ctx.artifacts.items()}
    texts["what it changed"] = ctx.changes or "Nothing."
    return texts | ({"the whole result": long_result} if long_result else {})


async def evaluate(ctx: StageContext, task: Task, result: str) -> Verdict:
    about = [
        passage(prompts.INSTRUCTION, "Task", task.instruction),
        Part(prompts.CONTRACT, prompts.contract(task)),
        passage("the guidance", "Guidance from the user, which overrides the criteria", bullets(ctx.guidance)),
    ]
    room = max(ctx.room // 4, ctx.room - len(_EVALUATOR + _READ_ON + AS_DATA) - sum(len(part.text) for part in about))
    shown = abridge(result, room // 2)
    # The rest of the room is for notes, and for the quoting of the texts.
    evidence = Evidence.of(_texts(ctx, result if shown != result else ""), (room - len(shown)) * 2 // 3)
    system, pages = joined(_EVALUATOR, AS_DATA), len(evidence.pages)
    notes: list[str] = []

    def prompt(page: int | None, closing: str) -> str:
        title = f"Evidence, page {page} of {pages}" if page else "Evidence"
        return Sectioned(
            *about,
            records("the evidence", title, "evidence", evidence.pages[page - 1] if page else evidence.overview()),
            quotation("the result", "Result", "result", shown),
            quotation("the evaluator's notes", "Your notes", "notes", "\n".join(notes)),
            Part("the closing line", closing),
        )

    page = None
    try:
        for _ in range(_MOST_READINGS if pages > 1 else 0):
            reading = await ctx.ask_for(_Reading, prompt(page, _READ_ON.format(pages=pages)), system=system)
            if reading.read_page is None:
                return Verdict(accepted=bool(reading.accepted), feedback=reading.feedback)
            notes.append(f"After {f'page {page}' if page else 'the overview'}: {abridge(reading.notes, room // 60)}")
            page = min(reading.read_page, pages)
        return await ctx.ask_for(Verdict, prompt(page, _LAST_READING if page else ""), system=system)
    except InvalidInput as error:
        return Verdict(
            accepted=False, feedback=f"The result could not be checked: the evaluator gave no verdict ({error})."
        )


async def confirms_no_need(ctx: StageContext, task: Task) -> bool:
    """Whether the record bears out "No change needed". The agent's own words are left out, since they persuade."""
    about = [
        passage("the instructions", "The rules that the agent works under", ctx.instructions),
        passage(prompts.INSTRUCTION, "Request", task.instruction),
        passage("the guidance", "Guidance from the user, which overrides the request", bullets(ctx.guidance)),
    ]
    room = max(ctx.room // 4, ctx.room - len(_NEED + AS_DATA) - sum(len(part.text) for part in about))
    evidence = Evidence.of(_texts(ctx, ""), room * 2 // 3)
    prompt = Sectioned(*about, records("the evidence", "Evidence", "evidence", evidence.overview()))
    try:
        return not (await ctx.ask_for(_Need, prompt, system=joined(_NEED, AS_DATA))).change_needed
    except InvalidInput:
        return False
