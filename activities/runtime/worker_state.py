"""All that a worker holds. Only activities' entry modules get it, and the executor, which runs tools."""

import time
from collections import deque
from dataclasses import dataclass, field
from typing import cast

from ...adapters.postgres import attempts, documents, missions
from ...adapters.postgres.attempts import AttemptRow
from ...adapters.postgres.database import Database, MissionRow
from ...domain.llm.materials import Materials
from ...domain.lru import InUse, LruCache
from ...domain.missions.request import AttemptKey, MissionKey
from ...services.platform.intake import Intake
from ...services.stores import Stores
from ..llm.gateway import ModelGateway
from ..tools.running import RunningTools
from .assignment import AssignmentCache
from .checks import still_open
from .environment import AppEnvironment
from .mission import MissionContext, Pinned
from .vault import Vault

# Live attempts take turns, so a cache that held one too few of them would never be hit.
_IN_USE = InUse(seconds=120, clock=time.monotonic)


@dataclass(frozen=True, kw_only=True)
class WorkerState:
    stores: Stores
    env: AppEnvironment
    gateway: ModelGateway
    intake: Intake = field(default_factory=Intake)
    running: RunningTools = field(default_factory=RunningTools)
    pins: LruCache[str, Pinned] = field(default_factory=lambda: LruCache(1000, in_use=_IN_USE))
    assignments: AssignmentCache = field(default_factory=lambda: LruCache(200, in_use=_IN_USE))
    ended: deque[MissionKey] = field(default_factory=lambda: deque(maxlen=20))
    """The last Missions whose end this worker committed."""

    @property
    def db(self) -> Database:
        return self.stores.db

    def forget(self) -> None:
        """A restored database may lack what was cached as stored, such as a secret."""
        self.pins.clear()
        self.assignments.clear()

    async def open_mission(self, row: MissionRow, attempt: AttemptKey | None = None) -> MissionContext:
        """For the rest of this asyncio task, logs and spans name the Mission, and its secrets are redacted."""
        self.stores.telemetry.bind(row, attempt)
        if not (pinned := self.pins.get(row.uid)):
            release = await missions.release_of(self.db, row)
            assert release and row.asked, "a Mission is admitted before anything else happens to it"
            request = await missions.request_of(self.db, row)
            stored = await documents.get_all(self.db, row, [row.asked, row.materials])
            asked, materials = (
                cast(str, stored[row.asked]),
                Materials.model_validate(stored.get(row.materials or "", {})),
            )
            limits, recording = missions.limits_of(release, request), await missions.recording_of(self.db, row, request)
            found = Pinned(request, release, limits, asked, Vault(self.db, row), materials, recording)
            pinned = self.pins.get(row.uid) or self.pins.put(row.uid, found)
        await pinned.vault.open(row)
        if row.secrets > pinned.hidden:
            pinned.asked, pinned.hidden = await pinned.vault.hide(pinned.asked), row.secrets
        return MissionContext(self.db, row, pinned)

    async def open_attempt(self, key: AttemptKey) -> tuple[MissionContext, AttemptRow]:
        """Read an attempt with its Mission. Ends the step if the attempt has closed."""
        async with attempts.reading(self.db, key) as (session, attempt):
            row = session.mission
        return await self.open_mission(row, still_open(attempt).key), attempt
