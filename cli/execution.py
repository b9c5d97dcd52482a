"""Running a command's work, and turning its end into an exit code."""

import os
import sys
from collections.abc import Coroutine
from contextlib import redirect_stdout
from typing import Any, NoReturn

from ..domain.errors import Corrupted, PerdureError, Refused
from .output.console import FAILED, INTERRUPTED, PIPE_CLOSED, USAGE, complain


def execute(work: Coroutine[Any, Any, int | None], *, refused: int = FAILED, log_level: str = "warning") -> NoReturn:
    """Run a command's work, and exit with its code. An error that Perdure raised on purpose is one message."""
    import asyncio

    from .output.logs import set_up_logging

    set_up_logging(log_level)
    try:
        # What an App prints must not mix with the result.
        with redirect_stdout(sys.stderr):
            code = asyncio.run(work)
    except PerdureError as error:
        complain(error)
        code = refused if isinstance(error, Refused | Corrupted) else USAGE
    except KeyboardInterrupt:
        code = INTERRUPTED
    except BrokenPipeError:
        # Python flushes both streams on its way out, and would report the same failure again.
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        code = PIPE_CLOSED
    sys.exit(code or 0)
