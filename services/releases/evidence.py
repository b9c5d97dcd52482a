"""Finding the trials of a version."""

from collections import Counter
from collections.abc import Collection
from itertools import groupby

from ...adapters.postgres import missions
from ...adapters.postgres.releases import evidence
from ...domain.agents.specs import AgentVersion
from ...domain.errors import NotFound
from ...domain.releases.evidence import VersionTrial, version_in
from ..stores import Stores
from ..trials import reporting


async def trials_of(
    stores: Stores, org: str, app: str, version: AgentVersion, only: Collection[str] = ()
) -> list[VersionTrial]:
    """Newest first. One Mission with the version is enough, so that no bad trial is overlooked."""
    agent = version.agent
    found: list[VersionTrial] = []
    for id, group in groupby(await evidence.tried_releases(stores.db, org, app, agent.name), lambda each: each.trial):
        if only and id not in only:
            continue
        used = Counter[str | None]()
        for each in group:
            used[version_in(await missions.stored_release(stores.db, org, each.release), agent.name)] += each.used
        if version.hash in used:
            report, own = await reporting.report(stores, org, id), used[version.hash]
            found.append(VersionTrial(report=report, used=own, used_others=used.total() - own))
    if missing := {*only} - {each.report.trial.id for each in found}:
        raise NotFound(f"{min(missing)!r} is no trial of {agent.name}@{agent.version} as it is now: name another")
    return found
