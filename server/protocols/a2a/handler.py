"""The handler of A2A's JSON-RPC methods. It keeps no state between requests."""

from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from a2a import types as a2a
from a2a.server.context import ServerCallContext as Context
from a2a.server.request_handlers.request_handler import RequestHandler
from a2a.utils import errors
from a2a.utils.constants import DEFAULT_LIST_TASKS_PAGE_SIZE
from a2a.utils.proto_utils import validate_proto_required_fields
from a2a.utils.task import (
    ListTasksCursor,
    apply_history_length,
    decode_list_tasks_cursor,
    encode_list_tasks_cursor,
    validate_history_length,
    validate_page_size,
)
from fastapi import Request
from google.protobuf.message import Message as Proto

from ....client import ServerClient
from ....domain.base import check_id
from ....domain.errors import NotFound
from ....domain.platform.a2a_tasks import A2aTaskView, PushConfig
from ....domain.platform.access import KeyScope
from ...aio import first
from ...auth import caller_of, public_url
from ...problems import explain
from . import messages
from .card import extended_card_of
from .tasks import TaskEncoder, TaskUpdate

REQUEST = "perdure.request"
"""The HTTP request's place in a call's state."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_ERRORS = {404: errors.TaskNotFoundError, 409: errors.InvalidParamsError, 422: errors.InvalidParamsError}


@contextmanager
def _serving(params: Proto, context: Context, *scopes: KeyScope) -> Generator[ServerClient]:
    """What A2A has no error for stays an HTTP status: a missing scope, a limit, an outage."""
    try:
        client = caller_of(context.state[REQUEST]).client(*scopes)
        validate_proto_required_fields(params)
        yield client
    except errors.A2AError:
        raise
    except Exception as error:
        told = explain(error)
        raise (_ERRORS[told.status_code](told.detail) if told.status_code in _ERRORS else told) from None


def _encoder(context: Context, client: ServerClient) -> TaskEncoder:
    return TaskEncoder(client, public_url(context.state[REQUEST], client))


def _scope_for(params: a2a.SendMessageRequest) -> KeyScope:
    return "read" if params.message.task_id else "start"


async def _deliver(
    params: a2a.SendMessageRequest, context: Context, client: ServerClient
) -> tuple[A2aTaskView, Callable[[], bool]]:
    """The task after a message, and the test of whether it is the caller's turn again."""
    request: Request = context.state[REQUEST]
    caller, message, options = caller_of(request), params.message, params.configuration
    validate_history_length(options)
    push = None
    if options.HasField("task_push_notification_config"):
        push = messages.read_push(options.task_push_notification_config)
        caller.client("start").tasks.check_push(*push)
    if id := message.task_id:
        answered = await messages.follow_up(caller, message)
    else:
        id, answered = await messages.start(caller, message, request.headers.get("traceparent")), None
    if push:
        await client.tasks.set_push(id, *push)
    task = await client.tasks.get(id)

    def done() -> bool:
        # An answer that no worker has applied yet leaves its Interaction open.
        waiting = [task.asked[each].sequence for each in task.open]
        return bool(task.end or (waiting and answered not in waiting))

    return task, done


def _place(token: str) -> tuple[datetime, str]:
    cursor = decode_list_tasks_cursor(token)
    if not (cursor and cursor.timestamp_ns and 0 < cursor.timestamp_ns < 2**63):
        raise errors.InvalidParamsError("that is no pageToken: give the nextPageToken of the page before")
    return _EPOCH + cursor.timestamp_ns // 1000 * _MICROSECOND, check_id(cursor.task_id, "pageToken")


def _token(time: datetime, id: str) -> str:
    return encode_list_tasks_cursor(ListTasksCursor((time - _EPOCH) // _MICROSECOND * 1000, id))


def _config(task: str, push: PushConfig) -> a2a.TaskPushNotificationConfig:
    """Without its token and credentials, which the org's other keys must not learn."""
    return a2a.TaskPushNotificationConfig(task_id=task, id=push.id, url=push.url)


class A2aHandler(RequestHandler):
    async def on_message_send(self, params: a2a.SendMessageRequest, context: Context) -> a2a.Task:
        with _serving(params, context, _scope_for(params)) as client:
            encoder, (task, done) = _encoder(context, client), await _deliver(params, context, client)
            if not params.configuration.return_immediately:
                # A Mission may take days, and nothing else ends the wait of a caller who has hung up.
                await first(encoder.wait(task, done), context.state[REQUEST].receive())
            return apply_history_length(await encoder.task(task), params.configuration)

    async def on_message_send_stream(
        self, params: a2a.SendMessageRequest, context: Context
    ) -> AsyncGenerator[a2a.Task | TaskUpdate]:
        with _serving(params, context, _scope_for(params)) as client:
            encoder, (task, done) = _encoder(context, client), await _deliver(params, context, client)
            yield apply_history_length(await encoder.task(task), params.configuration)
            async for update in encoder.updates(task, done):
                yield update

    async def on_subscribe_to_task(
        self, params: a2a.SubscribeToTaskRequest, context: Context
    ) -> AsyncGenerator[a2a.Task | TaskUpdate]:
        with _serving(params, context, "read") as client:
            encoder, task = _encoder(context, client), await client.tasks.get(params.id)
            if task.end:
                raise errors.UnsupportedOperationError("the task has ended, so nothing will follow: use GetTask")
            yield await encoder.task(task)
            async for update in encoder.updates(task, lambda: task.end is not None):
                yield update

    async def on_get_task(self, params: a2a.GetTaskRequest, context: Context) -> a2a.Task:
        with _serving(params, context, "read") as client:
            validate_history_length(params)
            return apply_history_length(await _encoder(context, client).task(await client.tasks.get(params.id)), params)

    async def on_list_tasks(self, params: a2a.ListTasksRequest, context: Context) -> a2a.ListTasksResponse:
        with _serving(params, context, "read") as client:
            size = params.page_size if params.HasField("page_size") else DEFAULT_LIST_TASKS_PAGE_SIZE
            validate_page_size(size)
            validate_history_length(params)
            if params.status not in a2a.TaskState.values():
                raise errors.InvalidParamsError("there is no such status: give one like TASK_STATE_WORKING")
            page = await client.tasks.page(
                params.context_id or None,
                a2a.TaskState.Name(params.status) if params.status else None,
                params.status_timestamp_after.ToDatetime(UTC) if params.HasField("status_timestamp_after") else None,
                _place(params.page_token) if params.page_token else None,
                size,
            )
            encoder = _encoder(context, client)
            tasks = [await encoder.task(each, artifacts=params.include_artifacts) for each in page.tasks]
            return a2a.ListTasksResponse(
                tasks=[apply_history_length(task, params) for task in tasks],
                next_page_token=_token(*page.last) if page.last else "",
                page_size=size,
                total_size=page.total,
            )

    async def on_cancel_task(self, params: a2a.CancelTaskRequest, context: Context) -> a2a.Task:
        with _serving(params, context, "read", "start") as client:
            caller, task = caller_of(context.state[REQUEST]), await client.tasks.get(params.id)
            if not task.end:
                await client.handle(task.id).cancel(by=caller.by())
                task = await client.tasks.get(task.id)
            if task.end and task.end.type != "mission.cancelled":
                raise errors.TaskNotCancelableError("the task has already ended: GetTask shows how")
            return await _encoder(context, client).task(task)

    async def on_create_task_push_notification_config(
        self, params: a2a.TaskPushNotificationConfig, context: Context
    ) -> a2a.TaskPushNotificationConfig:
        with _serving(params, context, "read", "start") as client:
            push, headers = messages.read_push(params)
            await client.tasks.set_push(params.task_id, push, headers)
            params.id = push.id
            return params

    async def on_get_task_push_notification_config(
        self, params: a2a.GetTaskPushNotificationConfigRequest, context: Context
    ) -> a2a.TaskPushNotificationConfig:
        with _serving(params, context, "start") as client:
            for push in await client.tasks.pushes(params.task_id):
                if push.id == params.id:
                    return _config(params.task_id, push)
            raise NotFound("the task has no such push configuration: ListTaskPushNotificationConfigs shows its own")

    async def on_list_task_push_notification_configs(
        self, params: a2a.ListTaskPushNotificationConfigsRequest, context: Context
    ) -> a2a.ListTaskPushNotificationConfigsResponse:
        with _serving(params, context, "start") as client:
            configs = [_config(params.task_id, push) for push in await client.tasks.pushes(params.task_id)]
            return a2a.ListTaskPushNotificationConfigsResponse(configs=configs)

    async def on_delete_task_push_notification_config(
        self, params: a2a.DeleteTaskPushNotificationConfigRequest, context: Context
    ) -> None:
        with _serving(params, context, "start") as client:
            await client.tasks.delete_push(params.task_id, params.id)

    async def on_get_extended_agent_card(
        self, params: a2a.GetExtendedAgentCardRequest, context: Context
    ) -> a2a.AgentCard:
        with _serving(params, context, "read") as client:
            return await extended_card_of(context.state[REQUEST], client)
