"""An artifact as a person can look at it in a page."""

from typing import Literal

from pydantic import Field

from ..base import Frozen


class Preview(Frozen):
    """One page of an artifact. Its `kind` is `none` if it cannot be shown, and `is_cut` says that the file has more."""

    kind: Literal["picture", "table", "markdown", "text", "none"]
    picture: str | None = Field(default=None, description="A PNG or JPEG that was drawn anew, as a `data:` URL.")
    rows: tuple[tuple[str, ...], ...] = ()
    text: str = ""
    pages: int = Field(default=1, description="The pages of a PDF, the frames of a picture or a workbook's sheets.")
    sheets: tuple[str, ...] = ()
    is_cut: bool = False
