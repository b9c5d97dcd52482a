"""Which model gets which call, and what the call is said to cost. The models are scripted."""

import threading

import pytest
from harness import events, eventually, plan, task
from mock_endpoint import chunk
from scenes import ended, running, serving

from perdure import Agent, App, ModelProfile, SettingsError, Worker


async def test_each_operation_and_agent_gets_its_profile_and_a_key_goes_only_to_its_endpoint(
    model, server, client, monkeypatch
):
    for name, value in {
        "LLM_OPTIONS": '{"seed": 7}',
        "LLM_PROFILES__FAST__MODEL": "small",
        "LLM_PROFILES__FAST__OPERATIONS": "route, classify",
        "LLM_PROFILES__FAST__OPTIONS": '{"temperature": 0}',
        "LLM_PROFILES__VERY_STRONG__MODEL": "larger",
    }.items():
        monkeypatch.setenv(name, value)
    tasks = (
        '{"id": "a", "instruction": "A", "acceptance": ["right"]}, {"id": "b", "instruction": "B", "agent": "coder"}'
    )
    replies = {"route": '{"route": "mission"}', "plan": f'{{"tasks": [{tasks}]}}', "task": "Done."}
    server.reply = lambda body: replies.get(body.operation, '{"accepted": true}')

    def own(body, headers):
        return f"{body['model']} wrote the answer of {headers['X-Perdure-Mission']}"

    app = App(
        agents=[Agent("coder", model="code")],
        models={
            "very-strong": ModelProfile(model="large", operations=["plan"], api_key="key-of-strong"),
            "judge": ModelProfile(model="other", operations=["evaluate"], api_base=f"{server.base}/elsewhere"),
            "code": ModelProfile(model="coding"),
            "mine": ModelProfile(provider=own, operations=["aggregate"]),
        },
    )
    async with running(client, app, id="m") as handle:
        mission = await ended(handle)

    assert mission.answer == "mine wrote the answer of m"
    assert {
        (b.operation, b.task): (b["model"], b.key, b.get("seed"), b.get("temperature")) for b in server.requests
    } == {
        ("route", None): ("small", "not-a-real-key", None, 0),
        ("plan", None): ("larger", "key-of-strong", None, None),
        ("task", "a"): ("scripted", "not-a-real-key", 7, None),
        ("task", "b"): ("coding", "not-a-real-key", None, None),
        ("evaluate", "a"): ("other", "none", None, None),
    }
    profiles = sorted(call.profile for call in await handle.model_calls())
    assert profiles == ["code", "default", "fast", "judge", "mine", "very-strong"]


@pytest.mark.parametrize(
    ("app", "variables", "told"),
    [
        (App(agents=[Agent("coder", model="code")]), {}, "LLM_PROFILES__CODE__MODEL"),
        (App(), {"LLM_FALLBACK": "spare"}, "falls back on 'spare', which is no profile"),
        (App(), {"LLM_PROFILES__FAST__MODLE": "small"}, "LLM_PROFILES__FAST__MODLE"),
        (App(), {"LLM_PROFILES__FAST__OPERATIONS": "routing"}, "LLM_PROFILES__FAST__OPERATIONS.*'route'"),
        (App(), {"LLM_PROFILES__FAST": "small"}, "LLM_PROFILES__FAST"),
        (App(models={"a": ModelProfile(operations=["plan"])}), {"LLM_PROFILES__B__OPERATIONS": "plan"}, "both have"),
        (App(), {"LLM_API_BASE": "http://127.0.0.1:1/v1?version=1"}, "LLM_API_BASE.*query"),
        (App(models={"fast": ModelProfile(model="small")}), {"LLM_MODEL": "local"}, "'fast' has no api_base"),
    ],
)
def test_a_wrong_profile_stops_the_worker_from_starting(app, variables, told, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name, value in {"LLM_MODEL": "gpt-5", "LLM_API_KEY": "none", **variables}.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(SettingsError, match=told):
        Worker(app)


async def test_the_cap_on_calls_at_once_is_a_profiles_own_and_holds_across_missions(server, client):
    opened, under_way, at_once = threading.Event(), [], []

    def reply(body):
        if body["model"] == "narrow":
            under_way.append(body)
            at_once.append(len(under_way))
            opened.wait(60)
            under_way.pop()
        return "Done."

    server.reply = reply
    narrow = ModelProfile(model="narrow", max_concurrency=2)
    app = App(agents=[Agent("slow", model="narrow")], models={"narrow": narrow})
    work = plan(task("a", agent="slow"), task("b", agent="slow"), "free")
    async with serving(app):
        handles = [await client.start("Work", app=app, plan=work) for _ in range(2)]
        for handle in handles:
            await eventually(lambda handle=handle: events(handle, "task.completed"))
        await eventually(lambda: len(under_way) >= 2)
        opened.set()
        for handle in handles:
            await ended(handle)

    assert (len(at_once), max(at_once)) == (4, 2)


async def test_cached_tokens_are_only_those_reported_and_have_their_own_price(server, client, monkeypatch):
    for name, price in {"INPUT": 10, "CACHED_INPUT": 1, "OUTPUT": 100}.items():
        monkeypatch.setenv(f"LLM_{name}_PRICE", str(price))
    counted = {"prompt_tokens": 2000, "completion_tokens": 10}
    usages = {"a": counted | {"prompt_tokens_details": {"cached_tokens": 1500}}, "b": counted}
    server.reply = lambda body: [chunk("stop", content="Done."), {"choices": [], "usage": usages.get(body.task)}]
    async with running(client, plan=plan("a", "b")) as handle:
        mission = await ended(handle)

    told = {event.data["task"]: event.data for event in await events(handle, "model.replied")}
    assert {id: (each["cached_tokens"], each["estimated"]) for id, each in told.items()} == {
        "a": (1500, False),
        "b": (None, False),
        None: (None, True),
    }
    assert [(each.usage.cached_tokens, each.usage.cost) for each in mission.tasks] == [(1500, 0.0075), (None, 0.021)]
    assert mission.usage.cached_tokens == 1500
    assert told[None]["cost"] > 0 and mission.usage.cost == pytest.approx(0.0285 + told[None]["cost"])
