"""The Mission that a step works on: its row, what was pinned at admission, and its text and secrets."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

from pydantic import JsonValue

from ...adapters.postgres import attempts, documents, reading
from ...adapters.postgres.database import Database, MissionRow
from ...domain.agents.specs import AgentSpec
from ...domain.base import Ref
from ...domain.llm import prompts
from ...domain.llm.materials import Materials
from ...domain.missions.request import Attachment, MissionKey, Request
from ...domain.missions.state import MissionState
from ...domain.releases.release import Limits, Release
from ...domain.repositories.review import Leases, Review, gate_of
from ...domain.trials.recording import Recording
from .assignment import Assignment
from .vault import Vault


@dataclass
class Pinned:
    """What is fixed about a Mission once it is admitted."""

    request: Request
    release: Release
    limits: Limits
    asked: str
    """The request's text, with its secrets hidden."""
    vault: Vault
    materials: Materials
    recording: Recording | None = None
    """What a trial Mission runs from."""
    recorded_calls: dict[str, dict[str, list[int]]] = field(default_factory=dict[str, dict[str, list[int]]])
    """For each tool that a trial Mission has called: where its recording has the calls of each likeness."""
    hidden: int = 0
    """How many secrets the Mission had when `asked` was last searched for them."""
    stored_tools: dict[str, Ref | None] = field(default_factory=dict[str, Ref | None])
    """The document of each set of tool definitions that has been sent to a model."""
    seen_open: float = field(default_factory=time.monotonic)
    """When this worker last saw that the Mission's workflow was open."""


@dataclass(frozen=True)
class MissionContext:
    """`row` is as it was when the step began. A decision that needs the present row reads it again."""

    db: Database
    row: MissionRow
    pinned: Pinned

    @property
    def key(self) -> MissionKey:
        return self.row.key

    @property
    def vault(self) -> Vault:
        return self.pinned.vault

    @property
    def recording(self) -> Recording | None:
        return self.pinned.recording

    @property
    def reads_live(self) -> bool:
        """Whether it may read what its recording lacks. A real Mission always may."""
        trial = self.pinned.request.trial
        return not trial or trial.live_reads

    @property
    def workspace(self) -> str | None:
        """The one that its agents take themselves to work in. A trial's row has none, so nothing can write to it."""
        return self.recording.workspace if self.recording else self.row.workspace

    async def documents(self, refs: Iterable[Ref | None]) -> dict[Ref, JsonValue]:
        """With their secrets hidden, since what people send is stored as they sent it."""
        return await self.vault.hide(await documents.get_all(self.db, self.row, refs))

    async def current_state(self) -> MissionState:
        """As Postgres has it now, which may be later than `row`."""
        return await reading.state_of(self.db, await self.db.mission(self.key))

    async def texts(self, refs: Sequence[Ref]) -> list[str]:
        return await self.vault.hide(await documents.texts(self.db, self.row, refs))

    async def guidance(self, rows: Sequence[attempts.GuidanceRow]) -> list[str]:
        texts = zip(await self.texts([ref for ref, _ in rows]), rows, strict=True)
        return [prompts.Impact(source, text) if source else text for text, (_, source) in texts]

    @property
    def agents(self) -> dict[str, AgentSpec]:
        return self.pinned.release.catalogue(self.pinned.request.agents)

    @property
    def timezone(self) -> str:
        return self.row.timezone or "UTC"

    @property
    def today(self) -> str:
        """The sentence that tells a model the date. Every prompt has it from here, by the database's clock."""
        now = self.row.now + self.row.clock_offset if self.recording else self.row.now
        return prompts.today(now.astimezone(ZoneInfo(self.timezone)))

    @property
    def files(self) -> tuple[Attachment, ...]:
        """Those attached to its request, and those that it has from earlier in its conversation."""
        return (*self.pinned.request.files, *self.pinned.materials.earlier_files)

    @property
    def has_files(self) -> bool:
        return bool(self.workspace or self.files)

    @property
    def leases(self) -> Leases | None:
        return (self.pinned.release.leases or self.pinned.request.leases) if self.workspace else None

    @property
    def is_leased(self) -> bool:
        return self.row.base is not None

    def review_of(self, work: Assignment) -> Review | None:
        shared = gate_of(self.pinned.release.review, self.pinned.request.review)
        return None if work.caller else gate_of(shared, work.task.review)

    @property
    def may_add_files(self) -> bool:
        """Whether a write set may grow. It may not where the plan is fixed, or is what a person has approved."""
        return self.pinned.limits.max_plan_versions > 1 and not self.pinned.release.oversight.approve_plans

    @property
    def plans_itself(self) -> bool:
        """Whether every plan of the Mission is the built-in planner's."""
        release = self.pinned.release
        return not (self.pinned.request.plan or "planner" in release.stages or any(r.plan for r in release.routes))
