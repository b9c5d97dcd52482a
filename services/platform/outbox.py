"""The worker's loop that starts a workflow for each webhook delivery in the outbox, and serves those workflows.

It does nothing, and polls no task queue, until a commit or the worker's pulse says that a delivery is pending.
"""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.worker import Worker

from ...adapters.logs import log
from ...adapters.postgres.platform import deliveries
from ...adapters.temporal.connection import RPC_TIMEOUT
from ...domain.errors import Unavailable
from ...domain.platform.webhooks import Round
from ..stores import Stores

_AT_ONCE = 20
_LINGER = timedelta(seconds=5)


@asynccontextmanager
async def delivering(stores: Stores, queue: str, worker: Callable[[], Worker]) -> AsyncGenerator[None]:
    """All of a deployment's workers share `queue`, since that of a Mission may have none once it has ended."""
    pending, needed, leaving = stores.db.deliveries_pending, False, False

    async def serve() -> None:
        nonlocal needed
        # A Temporal worker that has failed raises its error in place of a cancel.
        while not leaving and await pending.wait():
            needed = True
            try:
                async with worker():
                    while await pending.wait():
                        pending.clear()
                        with suppress(Unavailable):
                            await _dispatch(stores, queue)
            except Exception as error:
                pending.clear()
                log(logging.ERROR, "webhook deliveries are held up", error=error)

    task = asyncio.create_task(serve())
    try:
        yield
        if needed or pending.is_set():
            await _linger(stores)
    finally:
        leaving = True
        task.cancel()
        await asyncio.wait([task])


async def _dispatch(stores: Stores, queue: str) -> None:
    async def start(round: Round) -> None:
        async with stores.temporal.client() as client:
            with suppress(WorkflowAlreadyStartedError):
                await client.start_workflow(
                    "WebhookDelivery", round, id=round.workflow_id, task_queue=queue, rpc_timeout=RPC_TIMEOUT
                )
        await deliveries.started(stores.db, round)

    while rounds := await deliveries.claim(stores.db, _AT_ONCE):
        await asyncio.gather(*map(start, rounds))


async def _linger(stores: Stores) -> None:
    """A run's worker leaves as its Mission ends, and there may be no other to send the last events."""
    with suppress(Unavailable, TimeoutError):
        async with asyncio.timeout(_LINGER.total_seconds()):
            while await deliveries.any_untried(stores.db, 2 * _LINGER):
                await asyncio.sleep(0.1)
