"""Giving feedback on a Mission, and reading it. Neither needs a worker."""

from ...adapters.postgres import secrets
from ...adapters.postgres.platform import feedback
from ...domain.missions.feedback import Feedback, Rating, check_feedback
from ...domain.missions.request import MissionKey, check_name
from ..stores import Stores
from . import unadmitted


async def give(stores: Stores, key: MissionKey, rating: Rating | None, comment: str | None, by: str | None) -> Feedback:
    comment, by = check_feedback(rating, comment), check_name(by)
    known = await secrets.load(stores.db, await unadmitted.find(stores, key))
    async with stores.db.locked(key) as tx:
        return await feedback.give(tx, rating, comment and known.redact(comment), by or tx.mission.user_id)


async def read(stores: Stores, key: MissionKey) -> list[Feedback]:
    row = await unadmitted.find(stores, key)
    # A value may have been marked as a secret after the comment was stored.
    redact = (await secrets.load(stores.db, row)).redact
    async with stores.db.session(row) as session:
        found = await feedback.of_mission(session)
    return [each.model_copy(update={"comment": each.comment and redact(each.comment)}) for each in found]
