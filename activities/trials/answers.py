"""A trial Mission asks nobody. Each of its Interactions gets its original's answer, or else stops it."""

from ...adapters.postgres import documents, interactions
from ...adapters.postgres.trials import replays
from ...domain.interactions.answers import Answer, Ask, Question
from ...domain.trials import replaying
from ...domain.trials.event_log import PLAN_EVENTS, plan_as_question
from ...domain.trials.marker import Stop
from ...domain.trials.recording import RecordedAnswer
from ...services.trials.recordings import logged
from ..runtime.mission import MissionContext


async def answer_for(mission: MissionContext, id: str) -> RecordedAnswer | Stop:
    recording = mission.recording
    assert recording
    if mission.row.trial_stop:
        return Stop.model_validate(mission.row.trial_stop)
    async with mission.db.session(mission.row) as session:
        row = await interactions.find(session, id)
    assert row, "a Mission commits an Interaction before it looks for the answer"
    ask = row.ask
    if row.refused_edit:
        return refused(row.refused_edit)
    question = await _question(mission, ask)
    # The gateway has already matched an approval, since that takes the tool's own code.
    matches = [] if ask.kind == "approval" else replaying.answers_to(recording.answers, ask.kind, question, ask.task)
    async with mission.db.locked(mission.key) as tx:
        position = None if question.why == "trial" else await replays.take(tx, "answer", id, matches)
    if position is not None:
        return recording.answers[position]
    if ask.kind == "plan":
        # What the plan would lead to is the very thing that a trial is to show.
        return RecordedAnswer(kind="plan", question=question, answer=Answer(choice="approve"), by="trial")
    return replaying.stop_at_question(ask.kind, question.prompt)


def refused(why: str) -> Stop:
    return Stop(reason="question", detail=f"its original's answer will not do: {why}")


async def _question(mission: MissionContext, ask: Ask) -> Question:
    if ask.kind == "plan":
        return plan_as_question((await logged(mission.db, mission.row, PLAN_EVENTS))[-1])
    if not ask.question:
        return Question(prompt=ask.headline)
    return Question.model_validate(await documents.get(mission.db, mission.row, ask.question))
