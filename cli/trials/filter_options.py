"""The flags that choose past Missions, for a trial or a dataset."""

from typing import Annotated, Literal

from typer import Option

StatusOption = Annotated[
    Literal["completed", "failed", "cancelled"] | None, Option(help="By default, completed and failed ones.")
]
UserOption = Annotated[str | None, Option(metavar="NAME", help="Only this user's.")]
SeedOption = Annotated[int | None, Option(metavar="N", help="The same seed draws the same sample.")]
