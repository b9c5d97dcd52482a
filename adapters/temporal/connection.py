"""The connection to Temporal, the encoding of payloads, and the translation of Temporal's errors."""

import asyncio
import dataclasses
import json
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import SecretStr
from temporalio.api.common.v1 import Payload
from temporalio.api.common.v1 import WorkflowExecution as Execution
from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.history.v1 import HistoryEvent
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import (
    DescribeNamespaceRequest,
    DescribeNamespaceResponse,
    DescribeTaskQueueRequest,
    GetWorkflowExecutionHistoryReverseRequest,
)
from temporalio.client import Client, WorkflowExecution, WorkflowExecutionDescription, WorkflowExecutionStatus
from temporalio.contrib.pydantic import PydanticJSONPlainPayloadConverter
from temporalio.converter import (
    CompositePayloadConverter,
    DataConverter,
    DefaultPayloadConverter,
    JSONPlainPayloadConverter,
)
from temporalio.envconfig import ClientConfig, ClientConnectConfig
from temporalio.service import GrpcCompression, KeepAliveConfig, RPCError, RPCStatusCode

from ...domain.errors import SettingsError, Unavailable
from ..config.settings import Settings
from .encryption import Ciphers, encrypting, read_keys

RPC_TIMEOUT = timedelta(seconds=8)
# The SDK's own settings take 45 seconds to notice a silent connection. A server hangs up on pings under 10 s apart.
_KEEP_ALIVE = KeepAliveConfig(interval_millis=11_000, timeout_millis=5_000)
_RECHECK_SECONDS = 60
_LACKS_ATTRIBUTES = (RPCStatusCode.INVALID_ARGUMENT, RPCStatusCode.PERMISSION_DENIED, RPCStatusCode.UNIMPLEMENTED)
_SEARCH_ATTRIBUTES = {"PerdureApp", "PerdureOrg", "PerdureStatus", "PerdureNeedsAttention"}
_SEARCH_QUERY = "PerdureApp = '-' AND PerdureOrg = '-' AND PerdureStatus = '-' AND PerdureNeedsAttention = true"


class _Json(PydanticJSONPlainPayloadConverter):
    def from_payload(self, payload: Payload, type_hint: type | None = None) -> Any:
        if type_hint not in (None, Any):
            return super().from_payload(payload, type_hint)
        # Temporal drops a signal that fails to decode, so whatever an operator typed must come through.
        try:
            return json.loads(payload.data)
        except (ValueError, RecursionError):
            return payload.data.decode(errors="replace")


# The SDK makes a new converter for nearly every payload. These are shared, so that what pydantic has built is kept.
_ENCODINGS = [
    _Json() if isinstance(each, JSONPlainPayloadConverter) else each
    for each in DefaultPayloadConverter.default_encoding_payload_converters
]


class _Payloads(CompositePayloadConverter):
    def __init__(self) -> None:
        super().__init__(*_ENCODINGS)

    def from_payloads(self, payloads: Sequence[Payload], type_hints: list[type] | None = None) -> list[Any]:
        if type_hints or all(payload.metadata.get("encoding", b"") in self.converters for payload in payloads):
            return super().from_payloads(payloads, type_hints)
        # Bytes are no JSON, so the Mission reports them.
        return [payload.data for payload in payloads]


CONVERTER = DataConverter(payload_converter_class=_Payloads)


def adopt(client: Client, keys: Ciphers) -> Client:
    """A client on the host's connection, with its codec and interceptors, that encodes Perdure's models."""
    config = client.config(active_config=True)
    config["plugins"] = []
    converter = dataclasses.replace(config["data_converter"], payload_converter_class=_Payloads)
    config["data_converter"] = encrypting(converter, keys)
    return Client(**config)


def connect_config(settings: Settings) -> ClientConnectConfig:
    """The SDK's variables, and the profile of Temporal's CLI if that is meant for Perdure too."""
    variables = settings.variables("TEMPORAL_")
    variables.pop("TEMPORAL_ADDRESS", None)
    address = settings.temporal_address
    try:
        if "TEMPORAL_PROFILE" in variables:
            uses_profile = True
        elif address:
            # Its key and namespace belong with its own server.
            own = ClientConfig.load_client_connect_config(override_env_vars=variables).get("target_host")
            uses_profile = own in (None, address)
        else:
            uses_profile = bool(settings.perdure_database_url)
        variables |= {"TEMPORAL_ADDRESS": address} if address else {}
        return ClientConfig.load_client_connect_config(override_env_vars=variables, disable_file=not uses_profile)
    except RuntimeError as error:
        raise SettingsError(
            f"the TEMPORAL_* settings, or the profile of Temporal's CLI, cannot be read ({error}): correct them"
        ) from error


def embedded_config(config: ClientConnectConfig, address: str) -> ClientConnectConfig:
    """The embedded server takes no credentials. Those on the machine, and their namespace, are for another one."""
    if config.get("api_key") or config.get("tls") or "namespace" not in config:
        return {"target_host": address}
    return {"target_host": address, "namespace": config["namespace"]}


class Temporal:
    """Connects on first use, so that what needs only Postgres works while Temporal is down."""

    def __init__(self, source: Client | ClientConnectConfig, keys: SecretStr | None = None) -> None:
        self._source = source
        self._keys = read_keys(keys)
        self._ready: tuple[Client, str] | None = None
        self._lock = asyncio.Lock()
        self._searchable: tuple[bool, float | None] = (False, None)
        host = source.service_client.config.target_host if isinstance(source, Client) else source.get("target_host")
        self.place = host or ""
        self.given = source if isinstance(source, Client) else None
        """The host's own client, if it uses one."""

    @asynccontextmanager
    async def client(self) -> AsyncGenerator[Client]:
        try:
            yield (self._ready or await self._connect())[0]
        except RPCError as error:
            if error.status in (RPCStatusCode.UNAUTHENTICATED, RPCStatusCode.PERMISSION_DENIED):
                raise self._refused(str(error)) from error
            raise self._unavailable(error) from error

    async def namespace_id(self) -> str:
        """Unlike its name, this tells one Temporal service's `default` from another's."""
        async with self.client():
            assert self._ready
            return self._ready[1]

    async def _connect(self) -> tuple[Client, str]:
        async with self._lock:
            if self._ready:
                return self._ready
            if isinstance(self._source, Client):
                client = adopt(self._source, self._keys)
            else:
                try:
                    async with asyncio.timeout(RPC_TIMEOUT.total_seconds()):
                        config: dict[str, Any] = {**self._source, "data_converter": encrypting(CONVERTER, self._keys)}
                        # Payloads are references, so compressing them costs CPU on both sides and saves little.
                        config["grpc_compression"] = GrpcCompression.NONE
                        client = await Client.connect(**config, keep_alive_config=_KEEP_ALIVE)
                except (RuntimeError, ValueError, TimeoutError) as error:
                    # The SDK gives only text for the status of its first call.
                    is_refusal = any(f"code: {code}" in str(error) for code in ("PermissionDenied", "Unauthenticated"))
                    raise self._refused("not authorized") if is_refusal else self._unavailable(error) from error
            try:
                described = await _describe_namespace(client)
            except RPCError as error:
                if error.status is RPCStatusCode.NOT_FOUND:
                    raise SettingsError(
                        f"Temporal at {self.place} has no namespace {client.namespace!r}: "
                        "create it, or set TEMPORAL_NAMESPACE"
                    ) from error
                raise
            self._ready = (client, described.namespace_info.id)
            return self._ready

    def _refused(self, cause: str) -> SettingsError:
        return SettingsError(
            f"Temporal at {self.place} refused access ({cause}): "
            "check TEMPORAL_API_KEY or the TLS settings, and TEMPORAL_NAMESPACE"
        )

    def _unavailable(self, error: Exception) -> Unavailable:
        cause = "connection refused" if "ConnectionRefused" in str(error) else str(error)[:200] or "no answer"
        return Unavailable(
            f"cannot reach Temporal at {self.place} ({cause}): check that it is running, and TEMPORAL_ADDRESS"
        )

    async def check_health(self) -> None:
        """It asks about the namespace, since a namespace's API key may not call the health service."""
        async with self.client() as client:
            await _describe_namespace(client)

    async def last_polls(self, queue: str) -> dict[str, datetime]:
        """When each worker last asked this task queue for an activity, by its identity."""
        async with self.client() as client:
            request = DescribeTaskQueueRequest(
                namespace=client.namespace,
                task_queue=TaskQueue(name=queue),
                task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
            )
            described = await client.workflow_service.describe_task_queue(request, timeout=RPC_TIMEOUT)
        return {poller.identity: poller.last_access_time.ToDatetime(UTC) for poller in described.pollers}

    async def describe(self, workflow_id: str) -> WorkflowExecutionDescription | None:
        async with self.client() as client:
            try:
                return await client.get_workflow_handle(workflow_id).describe(rpc_timeout=RPC_TIMEOUT)
            except RPCError as error:
                if error.status is RPCStatusCode.NOT_FOUND:
                    return None
                raise

    async def signal(self, workflow_id: str, name: str | None, payload: object = None) -> bool:
        """Send a signal or, with no name, a cancel. False if the workflow is not open."""
        async with self.client() as client:
            handle = client.get_workflow_handle(workflow_id)
            try:
                if name and payload is None:
                    await handle.signal(name, rpc_timeout=RPC_TIMEOUT)
                elif name:
                    if self._keys:
                        await self._check_key(client, workflow_id)
                    await handle.signal(name, payload, rpc_timeout=RPC_TIMEOUT)
                else:
                    await handle.cancel(rpc_timeout=RPC_TIMEOUT)
            except RPCError as error:
                if error.status is RPCStatusCode.NOT_FOUND:
                    return False
                raise
        return True

    async def terminate(self, workflow_id: str, reason: str) -> None:
        async with self.client() as client:
            await client.get_workflow_handle(workflow_id).terminate(reason=reason, rpc_timeout=RPC_TIMEOUT)

    async def _check_key(self, client: Client, workflow_id: str) -> None:
        """A signal under a key that its workers lack would hold the workflow up until they were given it."""
        for event in await _latest_events(client, workflow_id, "", 50):
            if event.user_metadata.HasField("summary"):
                await client.data_converter.decode([event.user_metadata.summary])
                return

    async def latest_events(self, run: WorkflowExecution) -> Sequence[HistoryEvent]:
        """The newest first."""
        async with self.client() as client:
            return await _latest_events(client, run.id, run.run_id, 10)

    async def has_search_attributes(self) -> bool:
        """Setting one that the namespace lacks would suspend the workflow. A query needs no operator's rights."""
        found, checked = self._searchable
        if checked is None or time.monotonic() - checked > _RECHECK_SECONDS:
            async with self.client() as client:
                answer = await _can_search(client)
                if answer is None and not found:
                    # The namespace lists them too, unless Elasticsearch holds them.
                    listed = (await _describe_namespace(client)).config.custom_search_attribute_aliases.values()
                    answer = True if set(listed) >= _SEARCH_ATTRIBUTES else await _can_search(client)
            # No answer changes nothing, and with no earlier one the next Mission asks again.
            if answer is not None or checked is not None:
                found = found if answer is None else answer
                self._searchable = (found, time.monotonic())
        return found


async def _can_search(client: Client) -> bool | None:
    """None if the visibility store did not answer."""
    try:
        await client.count_workflows(_SEARCH_QUERY, rpc_timeout=RPC_TIMEOUT / 2)
    except RPCError as error:
        return False if error.status in _LACKS_ATTRIBUTES else None
    return True


async def _describe_namespace(client: Client) -> DescribeNamespaceResponse:
    request = DescribeNamespaceRequest(namespace=client.namespace)
    return await client.workflow_service.describe_namespace(request, timeout=RPC_TIMEOUT)


async def _latest_events(client: Client, workflow_id: str, run_id: str, count: int) -> Sequence[HistoryEvent]:
    request = GetWorkflowExecutionHistoryReverseRequest(
        namespace=client.namespace, execution=Execution(workflow_id=workflow_id, run_id=run_id), maximum_page_size=count
    )
    response = await client.workflow_service.get_workflow_execution_history_reverse(request, timeout=RPC_TIMEOUT)
    return response.history.events


def is_open(description: WorkflowExecution | None) -> bool:
    # A workflow that an operator has paused has a status of its own, so it is the closed ones that are listed.
    closed = WorkflowExecutionStatus
    return description is not None and description.status not in (
        closed.COMPLETED,
        closed.FAILED,
        closed.CANCELED,
        closed.TERMINATED,
        closed.TIMED_OUT,
    )
