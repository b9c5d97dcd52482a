"""With a key, Postgres holds no marked secret and no webhook's secret in plain. The model is scripted."""

import base64
import random
import re
from pathlib import Path

import pytest
from command import perdure as command
from harness import database
from planted import leaks, noise, stored
from receiver import Receiver, settled
from scenes import asked, echo, ended, serving

from perdure import App, Client, Settings, SettingsError, ToolContext, tool
from perdure.domain.platform.a2a_tasks import PushConfig
from perdure.services.platform.a2a_tasks import A2aTasks
from perdure.testing import Call

pytestmark = pytest.mark.guarantee(31)

OLD, NEW = (base64.b64encode(random.Random(seed).randbytes(32)).decode() for seed in range(2))
PASSWORD, TOKEN = noise("password", 24), noise("push", 24)


@tool(effect="read")
def issue(ctx: ToolContext) -> str:
    return ctx.mark_secret(PASSWORD)


@tool(effect="read")
def check(password: str) -> bool:
    return password == PASSWORD


APP = App("shop", tools=[issue, check])


def keyed(*keys):
    return Settings(perdure_encryption_key=",".join(keys) or None, perdure_webhook_allow="127.0.0.1")


@pytest.mark.parametrize("first", [(), (OLD,)], ids=["stored in plain", "stored under an older key"])
async def test_secrets_come_under_the_present_key_and_still_work(model, first):
    def use(request):
        return Call("check", password=request.results[0])

    model.on("task", Call("issue"), Call("ask_user", question="Go on?"), use, echo)
    async with Receiver() as endpoint, Receiver() as pushed:
        async with await Client.connect(settings=keyed(*first)) as client, serving(APP, settings=keyed(*first)):
            hook = await client.webhooks.create(endpoint.url, events=["mission.completed"])
            question = await asked(handle := await client.start("Log in", app=APP))
            push = PushConfig(id="p", url=pushed.url)
            await A2aTasks(client._stores, client.org).set_push(handle.id, push, {"X-Token": TOKEN})
        planted = PASSWORD, TOKEN, hook.secret
        assert len(leaks(await stored("secrets", "webhooks"), *planted)) == (0 if first else 2)

        async with await Client.connect(settings=keyed(NEW, OLD)) as client, serving(APP, settings=keyed(NEW, OLD)):
            await client.handle(handle.id).answer(question.id, "Yes")
            assert (await ended(client.handle(handle.id))).answer.endswith("true")
            assert (await endpoint.got(1))[0].verified(hook.secret)["type"] == "mission.completed"
            await settled(client, 1)
        assert {post.headers["x-token"] for post in pushed.posts} == {TOKEN}
    assert leaks(await stored("secrets", "webhooks"), *planted) == {}
    async with await Client.connect(settings=keyed(NEW)) as client:
        assert (await client.handle(handle.id).status()).status == "completed"
    async with await Client.connect(settings=keyed()) as client:
        with pytest.raises(SettingsError, match="PERDURE_ENCRYPTION_KEY is not set"):
            await client.handle(handle.id).status()


async def test_migrate_turns_encryption_off_and_says_if_it_lacks_a_key(model, monkeypatch):
    model.on("task", Call("issue"), "Done")
    async with await Client.connect(settings=keyed(OLD)) as client, serving(APP, settings=keyed(OLD)):
        hook = await client.webhooks.create("http://127.0.0.1:9/", events=["mission.failed"])
        await ended(await client.start("Log in", app=APP))
    monkeypatch.setenv("PERDURE_ENCRYPTION_KEY", NEW)
    assert "lacks the key of some secrets (3)" in " ".join((await command("migrate", exits=2)).err.split())
    monkeypatch.setenv("PERDURE_ENCRYPTION_KEY", OLD)
    await command("migrate", "--decrypt")
    async with database() as db:
        assert await db.fetchval("SELECT value FROM perdure.secrets") == PASSWORD.encode()
        assert await db.fetchval("SELECT secret FROM perdure.webhooks") == hook.secret


async def test_after_the_documented_steps_for_a_lost_key_nothing_needs_it(model):
    @tool(effect="read")
    async def subscribe(ctx: ToolContext) -> bool:
        return bool(await ctx.callback_url("news"))

    async def answer_with(key):
        app, settings = App("news", tools=[subscribe, issue]), keyed(key)
        settings = settings.model_copy(update={"perdure_public_url": "https://agents.example"})
        async with await Client.connect(settings=settings) as client, serving(app, settings=settings):
            return (await ended(await client.start("Subscribe", app=app))).answer

    model.on("task", Call("issue"), Call("subscribe"), lambda request: request.results[-1])
    assert await answer_with(OLD) == "true"
    [lost] = re.findall(r"encrypted with the key (perdure-\w+)", await answer_with(NEW))
    [steps] = re.findall(r"```sql\n(.*?)```", (Path(__file__).parents[2] / "docs/data.md").read_text(), re.DOTALL)
    async with database() as db:
        await db.execute(steps.replace("perdure-KEY_ID", lost))
    assert await answer_with(NEW) == "true"
