"""What marks a request as a trial Mission's."""

from pydantic import ConfigDict

from ..base import Frozen, Id, Ref


class Trial(Frozen):
    """The candidate's App, release, channel and agents are the request's own fields."""

    model_config = ConfigDict(extra="forbid")

    id: Id
    """That of the trial to which the Mission belongs."""
    original: str | None = None
    """The Mission that it runs again, and with which it is pruned. None for a case that was imported."""
    model: str | None = None
    """The model profile that takes the place of every other."""
    live_reads: bool = False
    """A `read` call that the original did not make may run."""
    stand_ins: bool = True
    """Any other call that the original did not make gets its tool's stand-in, if there is one."""
    recording: Ref = ""
    """The document that holds its `Recording`. Starting the Mission sets it."""
