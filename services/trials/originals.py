"""Where a trial's cases come from."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...adapters.postgres.trials import choosing, datasets
from ...domain.errors import NotFound, Refused
from ...domain.missions.request import MissionKey
from ...domain.trials.budget import CallGroup
from ...domain.trials.order import USUAL_SAMPLE, TrialSelection
from ...domain.trials.recording import Recording
from ..stores import Stores
from .recordings import record


@dataclass(frozen=True)
class Chosen:
    ids: Sequence[str]
    """In a random order, so that a trial which is cut short has still run a fair sample."""
    matched: int
    dataset: str | None = None


async def choose(stores: Stores, org: str, app: str | None, wanted: TrialSelection) -> Chosen:
    """`app` is the one whose Missions a filter takes unless it names another."""
    if wanted.dataset:
        return await _of_dataset(stores, org, wanted.dataset, wanted)
    if wanted.ids:
        return await _named(stores, org, wanted)
    app = wanted.of_app or app
    ids, matched = await choosing.matching(stores.db, org, app, wanted, wanted.sample or USUAL_SAMPLE)
    if not ids:
        whose = f"the App {app!r}" if app else "an App without a name"
        raise NotFound(
            f"org {org!r} has no ended Mission of {whose} that matches: widen the filter, "
            "or take another App's Missions with of_app"
        )
    return Chosen(ids, matched)


async def _named(stores: Stores, org: str, wanted: TrialSelection) -> Chosen:
    found = await choosing.named(stores.db, org, wanted.ids, wanted.seed)
    for id in wanted.ids:
        if id not in found:
            raise NotFound(f"org {org!r} has no Mission {id!r}: `perdure list` shows the ones that it has")
        if not found[id]:
            raise Refused(f"Mission {id!r} is live, never began, or is a retry, a fork or a trial's: leave it out")
    return Chosen([*found][: wanted.sample], len(found))


async def _of_dataset(stores: Stores, org: str, name: str, wanted: TrialSelection) -> Chosen:
    """Without a `sample` it is all of them, since somebody has chosen each."""
    ids, named = await datasets.shuffled_ids(stores.db, org, name, wanted.seed), set(wanted.ids)
    if missing := named.difference(ids):
        raise NotFound(f"the dataset {name!r} has no case {min(missing)!r}: leave it out")
    if not (ids := [id for id in ids if not named or id in named]):
        raise NotFound(f"the dataset {name!r} has no cases left: save or import some")
    return Chosen(ids[: wanted.sample], len(ids), name)


async def calls_of(stores: Stores, org: str, chosen: Chosen) -> list[CallGroup]:
    if chosen.dataset:
        used = await datasets.usage_of(stores.db, org, chosen.dataset, chosen.ids)
        return [
            CallGroup(calls=each.model_calls, **each.model_dump(exclude_none=True)) for each in used if each.model_calls
        ]
    return await choosing.calls_of(stores.db, org, chosen.ids)


async def recording_of(stores: Stores, org: str, id: str, dataset: str | None = None) -> Recording:
    if dataset:
        return await datasets.recording(stores.db, org, dataset, id)
    return await record(stores.db, await stores.db.mission(MissionKey(org=org, id=id)))
