"""`Client.trials`: running past Missions again on a candidate, and reading what would have differed."""

import secrets
from collections.abc import Callable, Sequence
from typing import Any, cast

from ..adapters.local_files import StrPath, find_workspace
from ..adapters.postgres.trials import rows
from ..authoring.app import App
from ..domain.base import check_id, expect
from ..domain.checks import check_choice, check_count, check_ids, checked
from ..domain.errors import InvalidInput
from ..domain.trials.order import MOST_CASES, TrialOrder
from ..domain.trials.view import CaseFinding, Estimate, TrialProgress, TrialReport
from ..services.stores import Stores
from ..services.trials import reporting, starting
from ..services.trials.candidates import TrialCode, spec_of

OnProgress = Callable[[TrialProgress], object]

_USUAL_PAGE = 20
_MOST_LISTED = 500


def new_trial_id() -> str:
    return f"trial-{secrets.token_hex(4)}"


def _order(ids: Sequence[str], options: dict[str, Any]) -> TrialOrder:
    return checked(TrialOrder, {**options, "ids": check_ids(ids, "Mission id")})


class Trials:
    """An org's [trials](trials.md). It is `Client.trials`.

    `ids` are past Missions. Without them a trial takes a sample of the App's. `options` are a `TrialOrder`'s fields.
    """

    def __init__(self, stores: Stores, org: str) -> None:
        self._stores = stores
        self._org = org

    async def run(
        self,
        ids: Sequence[str] = (),
        *,
        app: App,
        deps: object = None,
        workspace: StrPath | None = None,
        on_progress: OnProgress | None = None,
        **options: Any,
    ) -> TrialReport:
        """Try `app`, on a worker in this process that takes no other Missions, and wait for the report.

        Give an `id`, and the same call carries on after a crash.
        """
        from ..worker import TrialWorker

        expect(app, App)
        stores, order = self._stores, _order(ids, options)
        id = order.id or new_trial_id()
        code = TrialCode.hosted(app, find_workspace(workspace), order.model, stores.settings)
        assert isinstance(code.app, App)
        worker = TrialWorker(
            code.app, deps=deps, workspace=workspace, temporal=stores.temporal.given, settings=stores.settings
        )
        worker.queue = code.task_queue(self._org, id)
        # The worker comes first, so that one which cannot start leaves no trial behind.
        async with worker:
            if profile := code.profile_of(order.model):
                await worker.check_model(profile)
            await starting.start(stores, self._org, id, code, order)
            return await self.wait(id, on_progress=on_progress)

    async def start(
        self, ids: Sequence[str] = (), *, app: App | str | None, workspace: StrPath | None = None, **options: Any
    ) -> TrialProgress:
        """Have the App's deployed workers try a release, a channel, versions or a model. It returns at once."""
        order, code = _order(ids, options), TrialCode(app, find_workspace(workspace))
        trial = await starting.start(self._stores, self._org, order.id or new_trial_id(), code, order)
        return await reporting.progress(self._stores, trial)

    async def estimate(
        self, ids: Sequence[str] = (), *, app: App | str | None, hosted: bool = False, **options: Any
    ) -> Estimate:
        """What `start` would spend, at the originals' prices. With `hosted`, what `run` would, at its models'."""
        stores, order, code = self._stores, _order(ids, options), TrialCode(app)
        if hosted:
            expect(app, App)
            code = TrialCode.hosted(cast(App, app), None, order.model, stores.settings)
        spec = await spec_of(stores, self._org, code, order)
        return (await starting.estimate(stores, self._org, code, spec, order))[1]

    async def get(self, id: str) -> TrialProgress:
        """How far a trial has got, and why it is not moving if it is not."""
        return await reporting.progress(self._stores, await starting.get(self._stores, self._org, _id(id)))

    async def wait(self, id: str, *, on_progress: OnProgress | None = None) -> TrialReport:
        """Wait until it ends, however it ends: look at the report's `trial.status`."""
        await reporting.wait(self._stores, self._org, _id(id), on_progress)
        return await self.report(id)

    async def report(
        self, id: str, *, finding: CaseFinding | None = None, limit: int = _USUAL_PAGE, offset: int = 0
    ) -> TrialReport:
        """What it has found so far. The figures cover all cases, and the other arguments choose those that it lists."""
        check_choice(finding, "finding", CaseFinding)
        if not (type(limit) is type(offset) is int and 0 <= limit <= MOST_CASES and 0 <= offset < 2**31):
            raise InvalidInput(f"there is no such page of cases: give a limit from 0 to {MOST_CASES:,}, and an offset")
        return await reporting.report(self._stores, self._org, _id(id), finding=finding, limit=limit, offset=offset)

    async def cancel(self, id: str) -> TrialProgress:
        """End it and its live Missions. What it has found stays, and starting it again carries on."""
        return await reporting.progress(self._stores, await starting.cancel(self._stores, self._org, _id(id)))

    async def list(self, *, limit: int = 50) -> Sequence[TrialProgress]:
        """The org's trials, newest first."""
        found = await rows.newest(self._stores.db, self._org, check_count(limit, "the limit", _MOST_LISTED))
        return [await reporting.progress(self._stores, trial) for trial in found]


def _id(id: str) -> str:
    return check_id(id, "trial id")
