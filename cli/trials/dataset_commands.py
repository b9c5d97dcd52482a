"""The commands of `perdure datasets`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ..options import BeforeOption, FeedbackOption, JsonOption, OrgOption, SinceOption
from .filter_options import SeedOption, StatusOption, UserOption

DatasetName = Annotated[str, Argument(metavar="NAME", help="The dataset's name.")]


def save(
    name: DatasetName,
    ids: Annotated[
        list[str] | None, Argument(metavar="[ID]...", help="Past Missions. By default, all of the App's that match.")
    ] = None,
    app: Annotated[
        str | None, Option("--app", metavar="APP", envvar="PERDURE_APP", help="The App's name, or MODULE:NAME.")
    ] = None,
    status: StatusOption = None,
    user: UserOption = None,
    feedback: FeedbackOption = None,
    since: SinceOption = None,
    before: BeforeOption = None,
    sample: Annotated[int | None, Option(metavar="N", help="Draw only so many, at random.")] = None,
    seed: SeedOption = None,
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Copy past Missions into a dataset, without their secrets. If the dataset exists, they are added to it."""
    from ...client import Client
    from ...domain.trials.datasets import Dataset
    from ..inputs import app_or_name, app_spec, parse_time
    from ..output.reporting import report
    from .output import dataset

    async def work(client: Client) -> Dataset:
        given = {"status": status, "user": user, "feedback": feedback, "sample": sample, "seed": seed}
        given |= {"since": parse_time(since, "--since"), "before": parse_time(before, "--before")}
        wanted = {option: value for option, value in given.items() if value is not None}
        return await client.datasets.save(name, ids or (), app=app_or_name(app_spec(app)), **wanted)

    report(org, as_json, work, dataset)


def list_datasets(org: OrgOption = "default", as_json: JsonOption = False) -> None:
    """List an org's datasets."""
    from ..output.reporting import report
    from .output import datasets

    report(org, as_json, lambda client: client.datasets.list(), datasets, f"Org {org} has no datasets.")


def export(
    name: DatasetName,
    unsearched: Annotated[
        Literal["refuse", "skip", "include"],
        Option(
            help="PDFs, pictures and other files that are not text cannot be searched for secrets. "
            "Refuse the export, skip their cases, or include them as they are."
        ),
    ] = "refuse",
    org: OrgOption = "default",
) -> None:
    """Print a dataset as JSON Lines, with its files and without its secrets."""
    from ..output.reporting import report

    report(
        org,
        False,
        lambda client: client.datasets.export(name, unsearched=unsearched),
        lambda content: content.decode().splitlines(),
        f"The dataset {name} has no cases to export.",
    )


def import_cases(
    name: DatasetName,
    file: Annotated[Path, Argument(metavar="FILE", help="What `perdure datasets export` has printed.")],
    org: OrgOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Add a file's cases to a dataset, which is made if need be. One fault refuses the whole file."""
    from ..output.reporting import report
    from .output import dataset

    report(org, as_json, lambda client: client.datasets.import_cases(name, file), dataset)


def delete(name: DatasetName, org: OrgOption = "default") -> None:
    """Delete a dataset, and what trials have found for its cases. The Missions that it was saved from stay."""
    from ..output.reporting import report

    report(org, False, lambda client: client.datasets.delete(name), lambda _: [f"The dataset {name} is deleted."])


COMMANDS = (save, list_datasets, export, import_cases, delete)
