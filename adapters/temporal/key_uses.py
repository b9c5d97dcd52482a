"""The uses of each declared key and conversation, which Temporal holds under an id that is made from its name.

A look-up by id is always up to date, which Temporal's list of workflows is not.
"""

from contextlib import suppress
from datetime import timedelta

from temporalio.service import RPCError, RPCStatusCode

from ...domain.restores.watermarks import KeyUse
from .connection import RPC_TIMEOUT, Temporal
from .encryption import CannotDecrypt

_TYPE = "PerdureKeyUse"


def _workflow_id(name: str) -> str:
    return f"perdure key {name}"


async def record(temporal: Temporal, name: str, use: KeyUse) -> None:
    """As a signal to a workflow that nothing runs."""
    async with temporal.client() as client:
        await client.start_workflow(
            _TYPE,
            id=_workflow_id(name),
            task_queue=_TYPE,
            start_signal="used",
            start_signal_args=[use],
            execution_timeout=timedelta(seconds=1),
            static_summary="Records which Mission used a key or a conversation. It is meant to time out",
            rpc_timeout=RPC_TIMEOUT,
        )


async def latest(temporal: Temporal, name: str) -> list[KeyUse]:
    return (await read(temporal, name, None))[1]


async def read(temporal: Temporal, name: str, run_id: str | None) -> tuple[str | None, list[KeyUse]]:
    """The id and the uses of one run of the record, or else of its latest. A run holds the uses of one second."""
    async with temporal.client() as client:
        try:
            handle = client.get_workflow_handle(_workflow_id(name), run_id=run_id)
            history = await handle.fetch_history(rpc_timeout=RPC_TIMEOUT)
        except RPCError as error:
            if error.status is RPCStatusCode.NOT_FOUND:
                return None, []
            raise
        payloads = [
            payload
            for event in history.events
            for payload in event.workflow_execution_signaled_event_attributes.input.payloads
        ]
        # With an encryption key that has been given up, the history of that use could not be read either.
        with suppress(CannotDecrypt):
            uses = [KeyUse.model_validate(each) for each in await client.data_converter.decode(payloads)]
            return history.run_id, uses
    return None, []
