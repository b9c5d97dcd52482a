"""A2A, through the SDK's own client. The model is scripted."""

import asyncio
import json
import re
import uuid
from pathlib import Path

import pytest
from a2a import types as a2a
from a2a.client import A2AClientError, ClientConfig, create_client
from a2a.utils import errors
from a2a.utils.proto_utils import validate_proto_required_fields
from google.protobuf.json_format import MessageToDict, Parse, ParseDict
from harness import database, events, eventually, worker
from receiver import Receiver, settled
from scenes import REQUEST, Bank, Gate, echo, refund
from service import serve_command, served

from perdure import Agent, App, AuthRequired, Limits, wait_for_event
from perdure.domain.platform import webhooks
from perdure.testing import Call, Failure

pytestmark = pytest.mark.service

ALLOW = {"perdure_webhook_allow": "127.0.0.1"}


async def connect(service, org="default", scopes=("read", "start", "approve"), *, streaming=False):
    http = await service.http(org, scopes, name="partner")
    return await create_client(service.url, ClientConfig(streaming=streaming, httpx_client=http))


def message(*parts, task=None, id=None, configuration=None, **fields):
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    sent = {"messageId": id or uuid.uuid4().hex, "role": "ROLE_USER", "parts": parts, "taskId": task and task.id}
    return ParseDict({"message": sent | fields, "configuration": configuration}, a2a.SendMessageRequest())


async def send(client, *parts, **fields):
    [only] = [each async for each in client.send_message(message(*parts, **fields))]
    validate_proto_required_fields(only)
    return only.task


async def begin(client, text=REQUEST, **fields):
    return await send(client, text, configuration={"returnImmediately": True}, **fields)


def state(holder):
    return a2a.TaskState.Name(holder.status.state).removeprefix("TASK_STATE_")


def asked(holder):
    return MessageToDict(holder.status.message.parts[1].data)


def told(response):
    """One word for an item of a stream."""
    validate_proto_required_fields(response)
    kind = response.WhichOneof("payload")
    return response.artifact_update.artifact.name if kind == "artifact_update" else state(getattr(response, kind))


@pytest.mark.guarantee(43)
async def test_an_exchange_with_an_approval_goes_on_at_a_second_copy(model):
    bank, gate = Bank(), Gate(Call("save_artifact", name="out/note.txt", content="Refunded"))
    model.on("task", Call("read_file", path="late.csv"), refund("A-1"), gate, echo)
    app = App(tools=[bank.tool(approval=True)])
    async with served(app) as second:
        async with served(app, worker=False) as first:
            file = {"raw": "b3JkZXIKQS0xCg==", "filename": "late.csv"}
            stream = (await connect(first, streaming=True)).send_message(message(REQUEST, {"data": {"shop": 7}}, file))
            before = [each async for each in stream]
        task, waiting = before[0].task, before[-1].status_update
        watcher, client = await connect(second, streaming=True), await connect(second, streaming=True)
        watched = watcher.subscribe(a2a.SubscribeToTaskRequest(id=task.id))
        seen = [await anext(watched)]
        edit = {"data": {"interaction": asked(waiting)["interaction"], "answer": {"order": "A-1", "cents": 5}}}
        stream = client.send_message(message(edit, task=task))
        after = [await anext(stream)]
        gate.open()
        after += [each async for each in stream]
        seen += [each async for each in watched]
        final = await client.get_task(a2a.GetTaskRequest(id=task.id))
        brief = await client.get_task(a2a.GetTaskRequest(id=task.id, history_length=1))
        [answered] = await events(second.client.handle(task.id), "interaction.answered")

    assert [told(each) for each in before] in (
        ["SUBMITTED", "WORKING", "INPUT_REQUIRED"],
        ["WORKING", "INPUT_REQUIRED"],
    )
    assert (asked(waiting)["tool"], json.loads(asked(waiting)["arguments"])["order"]) == ("refund", "A-1")
    assert [told(each) for each in after] == ["WORKING", "out/note.txt", "answer", "COMPLETED"]
    assert [told(each) for each in seen] == ["INPUT_REQUIRED", "WORKING", "out/note.txt", "answer", "COMPLETED"]
    assert (bank.runs, answered.data["by"]) == ([("A-1", 5)], "partner")
    answer, note = (each.parts[0] for each in final.artifacts)
    assert (
        "A-1" in answer.text
        and "receipt-1" in answer.text
        and (note.raw, note.media_type) == (b"Refunded", "text/plain")
    )
    assert final.history[0].parts[0].text == f'{REQUEST}\n\n{{"shop":7}}'
    assert (len(final.history), [*brief.history]) == (3, final.history[-1:])


@pytest.mark.guarantee(22, 43)
async def test_an_approval_never_lands_on_a_later_interaction(model):
    bank = Bank()
    model.on("task", refund("A-1"), refund("B-2"), echo)
    async with served(App(tools=[bank.tool(approval=True)])) as service:
        client = await connect(service)
        first = await send(client, REQUEST)
        second = await send(client, "approve", task=first, id="yes")
        one, two = asked(first)["interaction"], asked(second)["interaction"]
        assert f'"{two}: approve"' in second.status.message.parts[0].text and one != two
        assert (await send(client, "approve", task=first, id="yes")).status == second.status
        assert (await send(client, f"{one}: approve", task=first)).status == second.status
        for said, id, words in [
            ("approve", None, "must name what it answers"),
            ("deny", "yes", "another message with this messageId"),
            (f"{one}: deny", None, "answered by partner already"),
            (f"{two}: perhaps", None, "approve or deny"),
            (f"{two}: approve, but only 5 dollars", None, "approve or deny"),
        ]:
            with pytest.raises(errors.InvalidParamsError, match=words):
                await send(client, said, task=first, id=id)
        with pytest.raises(A2AClientError, match="403"):
            await send(await connect(service, scopes=("read", "start")), f"{two}: approve", task=first)
        assert bank.orders == ["A-1"]
        for _ in range(2):
            assert state(await send(client, f"{two}: deny: too much", task=first, id="no")) == "COMPLETED"
        with pytest.raises(errors.UnsupportedOperationError, match="has ended"):
            await send(client, "One more thing", task=first)
    assert bank.orders == ["A-1"]


@pytest.mark.guarantee(43)
async def test_questions_and_requests_for_credentials_are_interactions_and_a_context_is_a_conversation(model):
    bank = Bank()
    model.on("task", Call("ask_user", question="Which order?"), refund("A-1"), echo)
    async with served(App(tools=[bank.tool(AuthRequired("Connect the bank"))])) as service:
        client, starter = await connect(service), await connect(service, scopes=("read", "start"))
        task = await send(starter, "I like blue", id="first")
        assert (state(task), task.status.message.parts[0].text) == ("INPUT_REQUIRED", "Which order?")
        with pytest.raises(errors.UnsupportedOperationError, match=f"live task {task.id}"):
            await send(client, "Another", contextId=task.context_id)
        for _ in range(2):
            locked = await send(starter, "A-1", task=task, id="which")
            assert state(locked) == "AUTH_REQUIRED" and "Connect the bank" in locked.status.message.parts[0].text
        [listed] = (await client.list_tasks(a2a.ListTasksRequest(status="TASK_STATE_AUTH_REQUIRED"))).tasks
        [open] = (await service.client.handle(task.id).status()).interactions
        assert (listed.status, asked(locked)["interaction"]) == (locked.status, open.id)
        done = await send(client, f"{open.id} retry", task=task)
        calls = len(model.requests)
        assert (await send(client, "I like blue", id="first")).artifacts == done.artifacts and len(
            model.requests
        ) == calls
        with pytest.raises(errors.InvalidParamsError, match="messageId"):
            await send(client, "I like red", id="first")
        model.on("task", lambda request: f"blue: {'blue' in request.text}")
        later = await send(client, "Which colour?", contextId=task.context_id)
    assert (later.context_id, later.artifacts[0].parts[0].text) == (task.context_id, "blue: True")


async def test_a_live_task_is_steered_once_and_cancelled_and_a_failure_says_why(model):
    gate = Gate("done")
    model.on("task", gate).on("classify", {"kind": "guide", "confidence": 1})
    async with served(App(limits=Limits(max_attempts=1, max_plan_versions=1))) as service:
        client = await connect(service)
        task = await begin(client)
        await gate.reached()
        for _ in range(2):
            assert state(await begin(client, "Be brief", task=task, id="brief")) == "WORKING"
        for _ in range(2):
            assert state(await client.cancel_task(a2a.CancelTaskRequest(id=task.id))) == "CANCELED"
        guidance = await events(service.client.handle(task.id), "guidance.added")
        assert [event.data["text"] for event in guidance] == ["Be brief"]
        model.on("task", Failure(400))
        failed = await send(client, REQUEST)
        assert failed.status.message.parts[0].text == (await service.client.handle(failed.id).status()).error
        with pytest.raises(errors.TaskNotCancelableError):
            await client.cancel_task(a2a.CancelTaskRequest(id=failed.id))
        with pytest.raises(errors.UnsupportedOperationError):
            await anext((await connect(service, streaming=True)).subscribe(a2a.SubscribeToTaskRequest(id=failed.id)))
        for each in (await client.get_task(a2a.GetTaskRequest(id=task.id)), failed):
            page = await client.list_tasks(a2a.ListTasksRequest(status=each.status.state))
            assert [one.id for one in page.tasks] == [each.id]


async def test_a_list_is_paged_by_the_last_change_and_a_large_file_is_a_link(model, monkeypatch):
    monkeypatch.setattr("perdure.server.protocols.a2a.tasks._INLINE_FILE", 3)
    model.on("task", Call("ask_user", question="Sure?"), Call("save_artifact", name="a b#.txt", content="Long"), "Done")
    async with served() as service:
        client = await connect(service)
        tasks = [await send(client, REQUEST, contextId=f"c{number}") for number in range(3)]
        done = await send(client, "Yes", task=tasks[0])
        first = await client.list_tasks(a2a.ListTasksRequest(page_size=2))
        rest = await client.list_tasks(a2a.ListTasksRequest(page_size=2, page_token=first.next_page_token))
        assert [each.context_id for each in (*first.tasks, *rest.tasks)] == ["c0", "c2", "c1"]
        assert (first.total_size, rest.next_page_token, len(first.tasks[0].artifacts)) == (3, "", 0)
        since = await client.list_tasks(a2a.ListTasksRequest(status_timestamp_after=tasks[2].status.timestamp))
        [own] = (await client.list_tasks(a2a.ListTasksRequest(context_id="c0", include_artifacts=True))).tasks
        assert (since.total_size, own.artifacts) == (2, done.artifacts)
        assert (await (await service.http()).get(own.artifacts[1].parts[0].url)).text == "Long"


@pytest.mark.guarantee(42, 43)
async def test_pushes_come_in_order_with_the_callers_credentials(model, monkeypatch):
    monkeypatch.setattr(webhooks, "WAITS", (0.5,))
    model.on("task", Call("ask_user", question="Sure?"), "Done")
    async with Receiver(204, 503) as endpoint, Receiver() as late, served(worker=False, **ALLOW) as service:
        client, starter = await connect(service), await connect(service, scopes=("start",))
        push = {"url": endpoint.url, "token": "t-1", "authentication": {"scheme": "Bearer", "credentials": "c-1"}}
        task = await send(
            starter, REQUEST, configuration={"returnImmediately": True, "taskPushNotificationConfig": push}
        )
        async with worker(settings=service.client.service.settings):
            await endpoint.got(2)
            await send(client, "Yes", task=task)
            await settled(service.client, 4)
            config = a2a.TaskPushNotificationConfig(task_id=task.id, id="late", url=late.url, token="t-2")
            await client.create_task_push_notification_config(config)
            [caught_up] = await late.got(1)
        which = {"task_id": task.id, "id": "late"}
        kept = await starter.get_task_push_notification_config(a2a.GetTaskPushNotificationConfigRequest(**which))
        for _ in range(2):
            await starter.delete_task_push_notification_config(a2a.DeleteTaskPushNotificationConfigRequest(**which))
        left = await starter.list_task_push_notification_configs(
            a2a.ListTaskPushNotificationConfigsRequest(task_id=task.id)
        )
        assert (kept.url, kept.token, [each.url for each in left.configs]) == (late.url, "", [endpoint.url])
        assert await service.client.webhooks.list() == []

    pushed = [Parse(post.body, a2a.StreamResponse()) for post in endpoint.posts]
    assert [told(each) for each in pushed] == ["WORKING", "INPUT_REQUIRED", "INPUT_REQUIRED", "WORKING", "COMPLETED"]
    assert endpoint.posts[1].id == endpoint.posts[2].id and pushed[-1].task.artifacts[0].parts[0].text == "Done"
    headers = endpoint.posts[0].headers
    assert (headers["authorization"], headers["x-a2a-notification-token"]) == ("Bearer c-1", "t-1")
    assert caught_up.body == endpoint.posts[-1].body


def every_method(task, url):
    """The parameters of each method that names a task, and the scopes that it takes."""
    follow_up = MessageToDict(message("approve", task=task))
    one, push = {"id": task.id}, {"taskId": task.id, "id": "mine"}
    return {
        "SendMessage": (follow_up, {"read", "approve"}),
        "SendStreamingMessage": (follow_up, {"read", "approve"}),
        "GetTask": (one, {"read"}),
        "SubscribeToTask": (one, {"read"}),
        "CancelTask": (one, {"read", "start"}),
        "CreateTaskPushNotificationConfig": (push | {"url": url}, {"read", "start"}),
        "GetTaskPushNotificationConfig": (push, {"start"}),
        "ListTaskPushNotificationConfigs": ({"taskId": task.id}, {"start"}),
        "DeleteTaskPushNotificationConfig": (push, {"start"}),
    }


async def call(http, method, params):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    return await http.post("/a2a", content=body, headers={"A2A-Version": "1.0", "Content-Type": "application/json"})


@pytest.mark.guarantee(41)
async def test_no_method_serves_another_org_or_too_narrow_a_key(model):
    bank, scopes = Bank(), {"read", "start", "approve"}
    model.on("task", refund("A-1"), echo)
    async with Receiver() as endpoint, served(App(tools=[bank.tool(approval=True)]), **ALLOW) as service:
        client, rival, nobody = await connect(service, "acme"), await service.http("rival"), await service.using(None)
        lacking = {scope: await service.http("acme", scopes - {scope}) for scope in scopes}
        task = await send(client, REQUEST, id="same")
        mine = a2a.TaskPushNotificationConfig(task_id=task.id, id="mine", url=endpoint.url)
        await client.create_task_push_notification_config(mine)
        named = every_method(task, f"{endpoint.url}/other")
        for method, (params, _) in named.items():
            assert (await call(rival, method, params | {"tenant": "acme"})).json()["error"]["code"] == -32001, method
        listed = (await call(rival, "ListTasks", {"contextId": task.context_id, "tenant": "acme"})).json()["result"]
        assert (listed["tasks"], listed["totalSize"]) == ([], 0)
        new = MessageToDict(message(REQUEST)), {"start"}
        others = {"ListTasks": ({}, {"read"}), "GetExtendedAgentCard": ({}, {"read"})}
        for method, (params, needs) in [*(named | others).items(), ("SendMessage", new), ("SendStreamingMessage", new)]:
            assert (await call(nobody, method, params)).status_code == 401
            for scope in needs:
                response = await call(lacking[scope], method, params)
                assert response.status_code == 403 and f"'{scope}'" in response.json()["detail"], (method, scope)
        twin = await send(await connect(service, "rival"), "Something else", id="same")
        assert twin.history[0].parts[0].text == "Something else"
        assert await client.get_task(a2a.GetTaskRequest(id=task.id)) == task and bank.runs == []
        configs = await client.list_task_push_notification_configs(
            a2a.ListTaskPushNotificationConfigsRequest(task_id=task.id)
        )
        assert [*configs.configs] == [mine]


@pytest.mark.guarantee(44)
async def test_the_card_names_the_address_that_works_and_shows_agents_only_to_a_key(model):
    app = App("shop", agents=[Agent("billing", description="Refunds and invoices")])
    async with served(app, worker=False) as service:
        response = await (await service.using(None)).get("/.well-known/agent-card.json")
        card = Parse(response.text, a2a.AgentCard())
        validate_proto_required_fields(card)
        client = await create_client(card, ClientConfig(streaming=False, httpx_client=await service.http()))
        extended = await client.get_extended_agent_card(a2a.GetExtendedAgentCardRequest())
        assert state(await begin(client)) == "SUBMITTED"
    assert [(each.url, each.protocol_binding) for each in card.supported_interfaces] == [
        (f"{service.url}/a2a", "JSONRPC")
    ]
    assert card.security_schemes["key"].http_auth_security_scheme.scheme == "Bearer"
    assert "billing" not in response.text and extended.skills[1].description == "Refunds and invoices"
    async with served(app, worker=False, perdure_public_url="https://agents.test/shop/") as service:
        card = await (await service.using(None)).ok("GET", "/.well-known/agent-card.json")
    assert card["supportedInterfaces"][0]["url"] == "https://agents.test/shop/a2a"


async def test_bad_input_is_refused_with_the_remedy_and_starts_nothing(model, caplog):
    # The SDK logs the lone surrogate below, and pytest-xdist cannot pass on a report that holds one.
    caplog.set_level("CRITICAL", "a2a")

    def sent(*parts, **fields):
        return "SendMessage", MessageToDict(message(*parts, **fields))

    async with Receiver() as endpoint, served(worker=False) as service:
        http = await service.http()
        pushed = {"taskPushNotificationConfig": {"url": endpoint.url}}
        for request, code, words in [
            (sent("Read it", {"url": endpoint.url}), -32005, "never fetched"),
            (sent("Go", configuration=pushed), -32602, "PERDURE_WEBHOOK_ALLOW"),
            (sent(" "), -32602, "add a text part"),
            (sent("Go", role="ROLE_AGENT"), -32602, "ROLE_USER"),
            (sent("Go", contextId="a/b"), -32602, "letters, digits"),
            (sent("Go", {"raw": "eA==", "filename": "../a"}), -32602, "relative path"),
            (sent("Go", taskId="a\x00b"), -32001, "task id"),
            (("SendMessage", {}), -32602, ""),
            (("ListTasks", {"pageSize": 101}), -32602, "100"),
            (("ListTasks", {"pageToken": "é"}), -32602, "nextPageToken"),
            (("ListTasks", {"status": 99}), -32602, "no such status"),
        ]:
            error = (await call(http, *request)).json()["error"]
            assert error["code"] == code and words in error["message"], error
        assert (
            await http.post("/a2a", content=r'{"jsonrpc": "2.0", "id": "\ud800", "method": "x"}')
        ).status_code == 400
        assert (await service.client.list(), endpoint.posts) == ([], [])
    async with Receiver() as endpoint, served(worker=False, **ALLOW) as service, database() as db:
        forged = {"taskPushNotificationConfig": {"url": endpoint.url, "token": "a\r\nX-Admin: 1"}}
        assert "printable" in (await call(await service.http(), *sent("Go", configuration=forged))).text
        assert await db.fetchval("SELECT count(*) FROM perdure.missions") == 0


async def test_a_caller_who_hangs_up_leaves_no_wait_behind_and_the_mission_goes_on(model):
    async with served(worker=False) as service:
        waiters = service.client._stores.missions._waiters
        sending = asyncio.create_task(send(await connect(service), REQUEST))
        await eventually(lambda: waiters)
        sending.cancel()
        await eventually(lambda: not waiters)
        assert [each.status for each in await service.client.list()] == ["running"]


async def test_the_example_in_the_docs_talks_to_the_serve_command(model, client):
    page, example = (Path(__file__).parents[2] / "docs/protocols.md").read_text(), {}
    exec(re.search(r'title="ask.py"\n(.*?)```', page, re.DOTALL)[1], example)
    model.on("task", Call("ask_user", question="Which order?"), echo)
    async with serve_command(client) as service:
        key = (await service.key()).secret
        task = await example["ask"](service.url, key, REQUEST)
        task = await example["ask"](service.url, key, "A-1", task.id)
        assert "A-1" in task.artifacts[0].parts[0].text and "Traceback" not in service.command.err


async def test_a_file_alone_is_a_request_and_plain_replies_answer_one_question_after_another(model):
    questions = [Call("ask_user", question=question) for question in ("Which order?", "How much?")]
    model.on("task", Call("read_file", path="late.csv"), *questions, echo)
    async with served() as service:
        client = await connect(service)
        task = await send(client, {"raw": "b3JkZXIKQS0xCg==", "filename": "late.csv"})
        task = await send(client, "The first", task=task)
        done = await send(client, "All of it", task=task)
    assert done.artifacts[0].parts[0].text == "order\nA-1\n | The first | All of it"


async def test_the_endpoint_takes_a_last_slash_and_the_card_can_be_revalidated(model):
    async with served(worker=False) as service:
        http, card = await service.http(), "/.well-known/agent-card.json"
        body = {"jsonrpc": "2.0", "id": 1, "method": "ListTasks", "params": {}}
        assert "result" in (await http.post("/a2a/", json=body, headers={"A2A-Version": "1.0"})).json()
        tag = (await http.get(card)).headers["etag"]
        again = [await http.get(card, headers={"If-None-Match": each}) for each in (f'"other", W/{tag}', '"other"')]
    assert [(each.status_code, each.headers["etag"]) for each in again] == [(304, tag), (200, tag)]


@pytest.mark.guarantee(62)
async def test_a_completed_tasks_status_names_its_shortfalls(model):
    model.on("task", "Not done: the bank is closed.")
    async with served() as service:
        task = await send(await connect(service), REQUEST)
    assert state(task) == "COMPLETED" and "Not everything was done" in task.status.message.parts[0].text
    assert [each["kind"] for each in asked(task)["shortfalls"]] == ["gave_up"]


async def test_a_working_task_says_what_it_waits_for(model):
    model.on("task", Call("wait_for_event", name="paid", days=3), echo)
    async with served(App(tools=[wait_for_event])) as service:
        client = await connect(service, streaming=True)
        stream = client.send_message(message(REQUEST))
        id = (await anext(stream)).task.id
        task = await client.get_task(a2a.GetTaskRequest(id=id))
        while not task.status.HasField("message"):
            task = (await anext(stream)).status_update
        read = await client.get_task(a2a.GetTaskRequest(id=id))
        await service.client.handle(id).notify("paid")
        rest = [each async for each in stream]

    assert (state(read), read.status.message) == ("WORKING", task.status.message)
    assert read.status.message.parts[0].text.startswith("Waiting for the event 'paid', until 2")
    assert asked(read)["waiting"].items() >= {"on": "event", "name": "paid"}.items()
    assert [told(each) for each in rest[-3:]] == ["WORKING", "answer", "COMPLETED"]
    assert not rest[-3].status_update.status.HasField("message")
