"""`Client.datasets`: keeping sets of past Missions under a name, and moving them between deployments."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, get_args

from ...adapters import redaction
from ...adapters.local_files import StrPath
from ...adapters.postgres import blob_holds, secrets
from ...adapters.postgres.trials import datasets
from ...adapters.postgres.trials.datasets import SizedCase
from ...authoring.app import App, given_name
from ...domain.base import check_id
from ...domain.checks import check_ids, checked
from ...domain.errors import InvalidInput, NotFound, Refused
from ...domain.missions.request import MissionKey
from ...domain.trials.dataset_lines import read_cases, to_line
from ...domain.trials.datasets import (
    MOST_BYTES,
    Dataset,
    DatasetCase,
    UnsearchedFiles,
    check_room,
    for_export,
    without_secrets,
)
from ...domain.trials.order import MOST_CASES, TrialSelection
from ...domain.trials.recording import Recording
from ..platform.pruning import delete_trials_on
from ..stores import Stores
from . import originals
from .recordings import record


class Datasets:
    """An org's [datasets](datasets.md). It is `Client.datasets`.

    Saving and importing add to a dataset, and make it if need be. A case replaces an earlier one of the same Mission.
    """

    def __init__(self, stores: Stores, org: str, *, is_remote: bool = False) -> None:
        self._stores = stores
        self._db = stores.db
        self._org = org
        self._is_remote = is_remote

    async def save(self, name: str, ids: Sequence[str] = (), *, app: App | str | None = None, **filter: Any) -> Dataset:
        """Copy ended Missions into a dataset, without their secrets.

        Give their `ids`, or else the `app` and a trial's filter: `status`, `user`, `feedback`, `since`, `before`,
        `sample` and `seed`. Without a `sample`, it takes all that match.
        """
        _check_name(name)
        wanted = checked(TrialSelection, {**filter, "ids": check_ids(ids, "Mission id")})
        if wanted.dataset:
            raise InvalidInput("a dataset is saved from Missions: to copy one, export it and import the file")
        every = wanted.model_copy(update={"sample": wanted.sample or MOST_CASES})
        chosen = await originals.choose(self._stores, self._org, given_name(app), every)
        check_room(name, min(chosen.matched, wanted.sample or chosen.matched), 0)
        return await self._add(name, self._recorded(chosen.ids, are_named=bool(wanted.ids)), are_missions=True)

    async def _recorded(self, ids: Sequence[str], *, are_named: bool) -> AsyncIterator[DatasetCase]:
        for id in ids:
            row = await self._db.mission(MissionKey(org=self._org, id=id))
            try:
                recording = await record(self._db, row)
            except Refused:
                if are_named:
                    raise
                continue
            # Another deployment may have no such channel.
            request = recording.request.model_copy(update={"channel": None})
            quoted = await datasets.quoted_users(self._db, row)
            case = await self._with_files(recording.model_copy(update={"request": request, "quoted_users": quoted}))
            yield await asyncio.to_thread(without_secrets, case, await secrets.load(self._db, row))

    async def _with_files(self, recording: Recording) -> DatasetCase:
        hashes = {file.sha256 for file in recording.files if file.sha256}
        return DatasetCase(recording, {sha256: await self._db.blobs.get(self._org, sha256) for sha256 in hashes})

    async def import_cases(self, name: str, source: StrPath | bytes) -> Dataset:
        """Add the cases of an export, given as its path or its content. One fault refuses them all."""
        _check_name(name)
        content = source if isinstance(source, bytes) else await asyncio.to_thread(_read, Path(source))
        found = await asyncio.to_thread(read_cases, content, is_remote=self._is_remote)

        async def cases() -> AsyncIterator[DatasetCase]:
            for case in found:
                yield await _without_known_secrets(case)

        return await self._add(name, cases(), are_missions=False)

    async def _add(self, name: str, cases: AsyncIterator[DatasetCase], *, are_missions: bool) -> Dataset:
        sized: list[SizedCase] = []
        size = 0
        async for case in cases:
            sized.append(SizedCase(case, len(to_line(case))))
            check_room(name, len(sized), size := size + sized[-1].size)
        if not sized:
            raise NotFound("none of the Missions that match can be tried: widen the filter")
        missions = [each.case.recording.mission for each in sized] if are_missions else []
        async with AsyncExitStack() as holds:
            for content in {sha256: each for one in sized for sha256, each in one.case.contents.items()}.values():
                await holds.enter_async_context(blob_holds.stored(self._db, self._org, content))
            return await datasets.add(self._db, self._org, name, sized, missions)

    async def export(self, name: str, *, unsearched: UnsearchedFiles = "refuse") -> bytes:
        """Its cases as JSON Lines, oldest first, with their files and without their secrets.

        A file that is not text cannot be searched for secrets. If there is one, this raises `Refused` and names it.
        With `unsearched="skip"` its case is left out, and with `"include"` it is exported as it is.
        """
        if unsearched not in get_args(UnsearchedFiles):
            raise InvalidInput(f"`unsearched` is {unsearched!r:.40}: give 'refuse', 'skip' or 'include'")
        recordings = await datasets.recordings(self._db, self._org, _check_name(name))
        # A secret may have been configured since a case was saved.
        cases = [await _without_known_secrets(await self._with_files(each)) for each in recordings]
        return await asyncio.to_thread(lambda: "".join(map(to_line, for_export(name, cases, unsearched))).encode())

    async def list(self) -> Sequence[Dataset]:
        """The org's datasets, by name."""
        return await datasets.of_org(self._db, self._org)

    async def delete(self, name: str) -> None:
        """Delete a dataset, and what trials have found for its cases. The Missions that it was saved from stay."""
        # These go first, so that a delete which is cut off can be run again.
        await delete_trials_on(self._stores, self._org, _check_name(name))
        await datasets.delete(self._db, self._org, name)
        # A running trial may have started more.
        await delete_trials_on(self._stores, self._org, name)
        await blob_holds.sweep(self._db, self._org)


def _check_name(name: str) -> str:
    return check_id(name, "dataset name")


async def _without_known_secrets(case: DatasetCase) -> DatasetCase:
    return await asyncio.to_thread(without_secrets, case, redaction.for_mission(uuid.uuid4().hex))


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"cannot read {path} ({error.strerror}): check the path") from None
