"""The routes that save, list, export, import and delete datasets."""

from collections.abc import Sequence

from fastapi import APIRouter, Request, Response
from pydantic import ConfigDict

from ...domain.trials.datasets import Dataset, UnsearchedFiles
from ...domain.trials.order import TrialSelection
from ..auth import Admin, Reader
from ..middleware import DATASETS
from .missions import BINARY

router = APIRouter(prefix=DATASETS, tags=["Trials"])

_JSON_LINES = "application/jsonl"
_LINES = {"content": {_JSON_LINES: {"schema": {"type": "string", "format": "binary"}}}}


class SaveDataset(TrialSelection):
    model_config = ConfigDict(defer_build=False)


@router.get("")
async def list_datasets(client: Reader) -> Sequence[Dataset]:
    return await client.datasets.list()


@router.post("/{name}")
async def save_dataset(client: Admin, name: str, body: SaveDataset) -> Dataset:
    """Copy past Missions into the dataset. Without a `sample`, it takes all that match."""
    return await client.datasets.save(name, app=client.app, **body.model_dump(exclude_unset=True))


@router.get("/{name}/cases", response_class=Response, responses={200: _LINES})
async def export_dataset(client: Admin, name: str, unsearched: UnsearchedFiles = "refuse") -> Response:
    """As JSON Lines, with their files and without their secrets. They have each Mission's `context`.

    A file that is not text cannot be searched for secrets, and refuses the export. With `unsearched=skip` its case is
    left out, and with `include` it is exported as it is.
    """
    return Response(await client.datasets.export(name, unsearched=unsearched), media_type=_JSON_LINES)


@router.post("/{name}/cases", openapi_extra={"requestBody": BINARY})
async def import_dataset(client: Admin, name: str, request: Request) -> Dataset:
    """The body is an export. One fault refuses all of it."""
    return await client.datasets.import_cases(name, await request.body())


@router.delete("/{name}", status_code=204)
async def delete_dataset(client: Admin, name: str) -> None:
    await client.datasets.delete(name)
