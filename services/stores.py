"""Opening Temporal, Postgres and the blob store. What is not configured comes from the embedded stack."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

from temporalio.client import Client
from temporalio.envconfig import ClientConnectConfig

from ..adapters import redaction
from ..adapters.batching import Batcher
from ..adapters.blobs import Blobs
from ..adapters.cipher import Cipher
from ..adapters.config.settings import Settings
from ..adapters.fair_slots import FairSlots
from ..adapters.logs import notify
from ..adapters.postgres import reading
from ..adapters.postgres.database import Database, MissionRow
from ..adapters.postgres.watch import MISSIONS_IN_CONVERSATION, SEQUENCE, Watch, hint
from ..adapters.stack import ServerName, Stack
from ..adapters.telemetry import Telemetry
from ..adapters.temporal.connection import Temporal, connect_config, embedded_config
from ..adapters.temporal.encryption import read_keys
from ..domain.errors import SettingsError
from ..domain.missions.artifacts import FENCE
from ..domain.missions.events import Note
from ..domain.missions.request import MissionKey
from ..domain.platform.load import STARTS_AT_ONCE
from .restores.guard import RestoreGuard


def embedded(settings: Settings, client: Client | None = None) -> list[ServerName]:
    """The services that the embedded stack must provide."""
    config = ClientConnectConfig() if client else connect_config(settings)
    address = client.service_client.config.target_host if client else config.get("target_host")
    # People export the embedded server's address for Temporal's own CLI, and that does not make it external.
    if address and not Stack(settings.perdure_home).is_own(address):
        given = {"PERDURE_DATABASE_URL": settings.perdure_database_url, "PERDURE_BLOB_URL": settings.perdure_blob_url}
        if missing := [name for name, value in given.items() if not value]:
            way_back = "unset TEMPORAL_ADDRESS"
            if client:
                way_back = "pass no Temporal client"
            elif not settings.temporal_address:
                way_back = f"unset TEMPORAL_PROFILE, or take {address} out of the profile of Temporal's CLI"
            raise SettingsError(
                f"Temporal is external, so set {' and '.join(missing)} too. Otherwise each host would keep "
                f"its own copy. To use the embedded stack instead, {way_back}"
            )
        return []
    if not address and settings.perdure_database_url and (config.get("api_key") or config.get("tls")):
        raise SettingsError(
            "Temporal's API key or TLS settings are given, but not its address: set TEMPORAL_ADDRESS. "
            "To use the embedded Temporal with your own Postgres, unset them"
        )
    return ["temporal"] if settings.perdure_database_url else ["temporal", "postgres"]


def blobs_of(settings: Settings) -> Blobs:
    return Blobs(settings.perdure_blob_url or str(settings.perdure_home / "blobs"), settings.blob_variables())


@dataclass(frozen=True)
class Stores:
    settings: Settings
    db: Database
    temporal: Temporal
    temporal_ui: str | None
    migrated: list[str]
    telemetry: Telemetry
    missions: Watch
    conversations: Watch
    pages: Batcher[tuple[MissionKey, int], reading.EventPage | None]
    """The next events after a sequence number, for all the readers that ask at one time."""
    guard: RestoreGuard
    most_live: int | None = None
    """The live Missions that an org may have. Only a service has such a limit."""
    starts: FairSlots = field(default_factory=lambda: FairSlots(STARTS_AT_ONCE))

    @classmethod
    async def open(cls, settings: Settings, client: Client | None = None, *, migrate: bool = True) -> Self:
        redaction.configure(settings.secrets())
        blobs = blobs_of(settings)
        url = settings.perdure_database_url.get_secret_value() if settings.perdure_database_url else ""
        config, ui = connect_config(settings), None
        if needed := embedded(settings, client):
            endpoints = await Stack(settings.perdure_home, notify).up(needed)
            url, ui = url or endpoints.database_url or "", endpoints.temporal_ui
            config = embedded_config(config, endpoints.temporal_address or "")
        temporal = Temporal(client or config, settings.perdure_encryption_key)
        own = {"stack": bool(needed), "blobs": not settings.perdure_blob_url, "workspaces": True, "leases": True}
        _fence(settings.perdure_home, [name for name, used in own.items() if used])
        db = await Database.connect(url, blobs, settings.perdure_database_connections)
        try:
            db.cipher = Cipher(read_keys(settings.perdure_encryption_key))
            telemetry = Telemetry(settings, db)
            db.on_commit = partial(_committed, telemetry)
            guard = db.guard = RestoreGuard(db, temporal)
            watches = Watch(db, SEQUENCE), Watch(db, MISSIONS_IN_CONVERSATION)
            pages = Batcher(partial(reading.pages, db))
            migrated = await db.migrate() if migrate else []
            return cls(settings, db, temporal, ui, migrated, telemetry, *watches, pages, guard)
        except BaseException:
            await db.close()
            raise

    async def close(self) -> None:
        try:
            await self.telemetry.close()
        finally:
            await self.guard.close()
            await self.db.close()
            self.missions.close()
            self.conversations.close()


async def _committed(telemetry: Telemetry, mission: MissionRow, notes: list[Note]) -> None:
    hint(mission.org, mission.id, is_outcome=bool(mission.ended_at or mission.needs_attention))
    await telemetry.committed(mission, notes)


def _fence(home: Path, folders: list[str]) -> None:
    """A workspace such as `~` holds the home, whose password and stores no agent may read or write."""
    for name in folders:
        # A home that cannot be written holds nothing to protect.
        with suppress(OSError):
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            (home / name).mkdir(mode=0o700, exist_ok=True)
            (home / name / FENCE).touch()
