"""Trying a candidate's model once, so that a slip in its name does not read as a model that fails every case."""

import asyncio
from contextlib import suppress

from ...adapters.llm import Exchange, Model, ModelError, Prompt
from ...domain.errors import InvalidInput
from ...domain.llm.messages import Message

_SECONDS = 30


async def check_answers(model: Model) -> None:
    """Only a wrong setting is refused. A trial waits out an outage, as any Mission does."""
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS):
                await model.complete(
                    Prompt([Message.of("user", "Say OK.")]), Exchange({"X-Perdure-Operation": "doctor"})
                )
    except ModelError as error:
        if error.fault == "setting":
            raise InvalidInput(f"the trial was not started, because its model cannot be used: {error}") from None
