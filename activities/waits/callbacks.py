"""Making a callback URL. All that is in it follows from the call, so every try gets the same one."""

from datetime import datetime, timedelta

from ...adapters import callback_tokens
from ...adapters.callback_tokens import CALL_DIGITS, Callback
from ...adapters.postgres import attempts
from ...adapters.postgres.waits import callbacks
from ...domain.base import digest
from ...domain.errors import SettingsError
from ...domain.missions.request import AttemptKey
from ...domain.trials.replaying import DEAD_CALLBACK_URL
from ...domain.waits.callbacks import CALLBACKS
from ..runtime.mission import MissionContext


async def callback_url(
    mission: MissionContext, public_url: str | None, attempt: AttemptKey, call: str, name: str, lifetime: timedelta
) -> str:
    """`call` is a tool call's idempotency key, or a hash of an executor's step."""
    if mission.recording:
        return DEAD_CALLBACK_URL
    if not public_url:
        # Not a ToolError, which would tell the ledger that the tool has changed nothing.
        raise SettingsError(
            "a callback URL needs the address at which others reach `perdure serve`: "
            "set PERDURE_PUBLIC_URL for the worker, such as https://agents.example.com"
        )
    uid, since = await _first_try(mission, attempt, call, lifetime)
    callback = Callback(uid, name, since + lifetime, digest(call)[:CALL_DIGITS])
    token = callback_tokens.write(await callbacks.signing_key(mission.db), callback)
    return f"{public_url.rstrip('/')}{CALLBACKS}{token}"


async def _first_try(
    mission: MissionContext, attempt: AttemptKey, call: str, lifetime: timedelta
) -> tuple[str, datetime]:
    """A later attempt or a retry may inherit an idempotency key, and a provider refuses that with other parameters."""
    async with mission.db.locked(mission.key) as tx:
        if intent := await callbacks.first_intent(tx, call, lifetime):
            return intent
        since = await attempts.remember(tx, attempt, f"callback/{call}", tx.mission.now.isoformat())
        return tx.mission.uid, datetime.fromisoformat(str(since))
