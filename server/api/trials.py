"""The routes that start, read and cancel trials."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import ConfigDict

from ...domain.trials.order import TrialOrder
from ...domain.trials.view import CaseFinding, Estimate, TrialProgress, TrialReport
from ..auth import Editor, Reader
from .missions import LARGEST

router = APIRouter(prefix="/v1/trials", tags=["Trials"])


class StartTrial(TrialOrder):
    model_config = ConfigDict(defer_build=False)

    @property
    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


@router.post("", status_code=201)
async def start_trial(client: Editor, body: StartTrial, response: Response) -> TrialProgress:
    """Have the App's workers run past Missions again on a candidate, with no effect. It returns at once."""
    trial = await client.trials.start(app=client.app, workspace=client.service.workspace, **body.options)
    response.headers["Location"] = f"/v1/trials/{trial.id}"
    return trial


@router.post("/estimate")
async def estimate_trial(client: Editor, body: StartTrial) -> Estimate:
    """What that trial would spend. Nothing is started."""
    return await client.trials.estimate(app=client.app, **body.options)


@router.get("")
async def list_trials(client: Reader, limit: Annotated[int, Query(ge=1, le=500)] = 50) -> Sequence[TrialProgress]:
    """Newest first."""
    return await client.trials.list(limit=limit)


@router.get("/{id}")
async def get_trial(client: Reader, id: str) -> TrialProgress:
    return await client.trials.get(id)


@router.get("/{id}/report")
async def get_trial_report(
    client: Reader,
    id: str,
    finding: CaseFinding | None = None,
    limit: Annotated[int, Query(ge=0, le=100)] = 20,
    offset: Annotated[int, Query(ge=0, le=LARGEST)] = 0,
) -> TrialReport:
    """What it has found so far. The figures cover all cases, and the parameters choose those that it lists."""
    return await client.trials.report(id, finding=finding, limit=limit, offset=offset)


@router.post("/{id}/cancel")
async def cancel_trial(client: Editor, id: str) -> TrialProgress:
    return await client.trials.cancel(id)
