"""`Client.experience`: the risk of a call, agents' records and insights."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from ...adapters.postgres.database import Database
from ...adapters.postgres.memory import experience
from ...authoring.app import App, name_of
from ...domain.agents.specs import MAX_TOOL_NAME
from ...domain.base import JsonObject, check_id, storable_json
from ...domain.checks import check_count
from ...domain.errors import InvalidInput, NotFound
from ...domain.memory.experience import MISSIONS_READ, AgentRecord, Risk
from ...domain.memory.insights import Insight
from ...domain.text import storable

_MOST_MISSIONS = 100_000


def _name(app: App | str | None) -> str | None:
    return None if app is None else name_of(app)


class Experience:
    """What an org's recorded outcomes say. It is `Client.experience`.

    `app` is an App or its name, and by default every App counts. `last` is how many Missions are read, newest first.
    """

    def __init__(self, db: Database, org: str) -> None:
        self._db = db
        self._org = org

    def _recent(self, app: App | str | None, last: int) -> experience.RecentMissions:
        return experience.RecentMissions(self._db, self._org, _name(app), check_count(last, "`last`", _MOST_MISSIONS))

    async def risk(
        self, tool: str, arguments: Mapping[str, Any] | None = None, *, app: App | str | None = None
    ) -> Risk:
        """Rate a call by the tool's last 200, or by those among them that had similar arguments."""
        if type(tool) is not str or not 0 < len(tool) <= MAX_TOOL_NAME:
            raise InvalidInput(f"{tool!r:.60} is not a tool's name: give 1 to {MAX_TOOL_NAME} characters")
        if not isinstance(given := storable_json(arguments), dict | None):
            raise InvalidInput("""the arguments are not an object: give them by name, as in {"order": "A-1"}""")
        return await experience.risk(self._db, self._org, _name(app), storable(tool), cast(JsonObject | None, given))

    async def agents(self, *, app: App | str | None = None, last: int = MISSIONS_READ) -> Sequence[AgentRecord]:
        """The record of each agent that has ended an attempt."""
        return await self._recent(app, last).agents()

    async def insights(self, *, app: App | str | None = None, last: int = MISSIONS_READ) -> Sequence[Insight]:
        """What recurs, the latest first. Those that are `seen` are among them."""
        return await self._recent(app, last).insights()

    async def mark_seen(self, id: str, *, app: App | str | None = None, last: int = MISSIONS_READ) -> Insight:
        """Mark one of `insights` as seen, until it happens again."""
        check_id(id, "insight id")
        for insight in await self.insights(app=app, last=last):
            if insight.id == id:
                await experience.mark_seen(self._db, self._org, insight)
                return insight.model_copy(update={"seen": True})
        raise NotFound(f"org {self._org!r} has no insight {id!r}: `perdure insights --all` shows the ones that it has")
