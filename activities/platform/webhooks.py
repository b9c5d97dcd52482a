"""One try of a webhook delivery. The body is read from the event log each time, and so is redacted as that is."""

import random
from datetime import UTC, datetime

from standardwebhooks import Webhook as Signer

from ...adapters import safe_http
from ...adapters.config.settings import Settings
from ...adapters.postgres import reading
from ...adapters.postgres.database import Database
from ...adapters.postgres.platform import deliveries
from ...adapters.postgres.platform.deliveries import PendingDelivery
from ...domain.errors import Corrupted, InvalidInput, NotFound, Unavailable
from ...domain.missions.request import MissionKey
from ...domain.platform.webhooks import MAX_BODY_BYTES, Round, Tried, Try, after, body_of
from ...domain.text import headline
from ...services.platform import a2a_tasks
from ..runtime.worker_state import WorkerState

# Deliveries that failed together should not all come back together.
_JITTER = 0.1


async def deliver(worker: WorkerState, round: Round) -> Tried:
    if not (pending := await deliveries.find_pending(worker.db, round)):
        return Tried()
    if pending.seconds_early > 1:
        return Tried(wait=pending.seconds_early)
    try:
        last = await _send(round.delivery, pending, await _body(worker.db, pending), worker.stores.settings)
    except NotFound:
        return Tried()
    except Corrupted:
        last = Try(time=datetime.now(UTC), error="the event's stored text is damaged: restore the blob store")
    status, wait = after(last, pending.failures)
    wait = wait and wait * random.uniform(1, 1 + _JITTER)
    await deliveries.record(worker.db, round, pending, last, status, wait)
    if not pending.secret:
        # The next push may have been waiting for this one.
        worker.db.deliveries_pending.set()
    return Tried(wait=wait)


async def _body(db: Database, pending: PendingDelivery) -> bytes:
    row = await db.mission(MissionKey(org=pending.org, id=pending.mission))
    if not pending.secret:
        return (await a2a_tasks.read_task(db, row, pending.sequence)).notification(MAX_BODY_BYTES)
    [event] = await reading.events(db, row, pending.sequence - 1, until=pending.sequence)
    return body_of(pending.org, event)


async def _send(id: str, pending: PendingDelivery, body: bytes, settings: Settings) -> Try:
    now = datetime.now(UTC)
    headers = {**pending.headers, "Content-Type": "application/json", "User-Agent": "Perdure"}
    headers |= {"webhook-id": id, "webhook-timestamp": str(int(now.timestamp()))}
    if pending.secret:
        headers["webhook-signature"] = Signer(pending.secret).sign(id, now, body.decode())
    try:
        status = await safe_http.post(pending.url, headers, body, settings.perdure_webhook_allow)
    except (InvalidInput, Unavailable) as error:
        return Try(time=now, error=headline(str(error), 500))
    redirected = "redirects are not followed: register the URL that this one leads to" if 300 <= status < 400 else None
    return Try(time=now, status=status, error=redirected)
