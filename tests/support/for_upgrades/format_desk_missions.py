"""What the recorder has the desk do before the backup, and how its live Missions must finish after a restore."""

import asyncio

import format_desk
from format_desk import CHAT_OPENING, DESK, ORG, PUBLIC_URL, WAREHOUSE, turn
from format_scenes import LEAP_DAYS, back_up, fire, restore
from harness import database, eventually, plain_temporal, plan, task, until, worker
from sample_files import picture
from scenes import Gate, asked, at_rest, ended, logged
from service import served
from warehouse import Shipping, Warehouse

from perdure import Client, Settings

REQUEST = "Pay the invoices"
BY_THE_PAYER = plan(task("pay", agent="payer"))


async def waits(handle, reason, name=None):
    def holds(mission):
        assert not mission.ended_at, mission.answer or mission.error
        waiting = mission.waiting_on
        return waiting and waiting.reason == reason and name in (None, waiting.name)

    return (await until(handle, holds)).waiting_on


async def lose_a_payment(model, folder):
    """Postgres is restored from before a payment, so a person is asked about that. It undoes all else, too."""
    gates = {1: Gate(turn), 2: Gate(turn)}
    model.on("task", lambda request: gates[request.turn](request))
    async with await Client.connect(org=ORG) as client:
        await client.releases.promote("payer", "1", app=DESK, expect=None)
        async with worker(DESK):
            await client.start(REQUEST, app=DESK, id="restored")
            await gates[1].reached()
            await back_up(folder / "earlier.dump")
            gates[1].open()
            await gates[2].reached()
    await restore(folder / "earlier.dump")
    format_desk.script(model)
    async with worker(DESK), await Client.connect(org=ORG) as client:
        await logged(handle := client.handle("restored"), "mission.recovered")
        assert (await asked(handle)).kind == "unknown_effect"
        await at_rest(handle)


async def finished_missions(client, folder):
    await ended(await client.start(REQUEST, app=DESK, id="pruned", user="bob"))
    await client.prune(user="bob", confirm=True)
    assert (await ended(await client.start(REQUEST, app=DESK, id="short"))).shortfalls

    chat = client.conversation("chat", app=DESK, user="Zoë")
    await ended((await chat.send(CHAT_OPENING, id="first")).handle)
    await ended((await chat.send("Did you pay them?", id="second")).handle)

    await client.schedules.create("yearly", REQUEST, app=DESK, user="Zoë", **LEAP_DAYS)
    await (await fire(ORG, "yearly", 2088)).result()
    await client.schedules.pause("yearly")

    (folder / "invoice.png").write_bytes(picture())
    start = {"app": DESK, "user": "Zoë", "files": [folder / "invoice.png"]}
    await ended(pictured := await client.start(REQUEST, id="pictured", **start))
    await pictured.give_feedback("bad", comment="Too slow")
    await client.datasets.save("hard", ["pictured"])
    await client.trials.start(["pictured"], app=DESK, id="again")
    await client.trials.start(app=DESK, id="saved", dataset="hard", agents=["payer@2"])
    assert [(await client.trials.wait(id)).trial.done for id in ("again", "saved")] == [1, 1]


async def waiting_missions(client):
    """Gives the path of a callback URL."""
    fanned = await client.start(REQUEST, app=DESK, id="fanned", plan=plan("find", task("each", for_each="find")))
    chasing = await client.start(REQUEST, app=DESK, id="chasing", plan=plan(task("chase", agent="chaser")))
    called_back, shipping, _ = [
        await client.start(REQUEST, app=DESK, id=id) for id in ("called-back", "shipping", "counting")
    ]
    await asked(fanned)
    await chasing.notify("opened", "on Monday", id="opened-1")
    await waits(chasing, "event", "signed")
    await waits(called_back, "event")
    await waits(shipping, "workflow")
    await eventually(format_desk.counting_has_begun.is_set)
    await asyncio.gather(*map(at_rest, (fanned, chasing, called_back, shipping)))
    return format_desk.callback_urls[0].removeprefix(PUBLIC_URL)


async def going_live(client):
    canary = {"app": DESK, "channel": "canary"}
    await client.releases.promote("payer", "2", expect=None, by="ann", **canary)
    await client.releases.share("payer", 10, expect="2", **canary)
    trial = (await client.releases.shadow("payer", 100, expect="2", max_tokens=10**6, **canary)).shadow.trial
    await ended(await client.start(REQUEST, app=DESK, id="shadowed", plan=BY_THE_PAYER, channel="stable"))
    await eventually(lambda: is_tried(client, trial, "shadowed"))


async def reports(client):
    """Leaves totals and an index, and one Mission as an upgrade from format 1 leaves it: with its calls uncounted."""
    await client.usage()
    await client.list(search="invoices")
    await ended(await client.start(REQUEST, app=DESK, id="uncounted", channel="canary"))
    async with database() as db:
        await db.execute("DELETE FROM perdure.usage_entries WHERE org = $1", ORG)
        await db.execute("INSERT INTO perdure.uncounted_missions VALUES ($1, 'uncounted')", ORG)


async def before_encryption(client, folder):
    """Gives the path of a callback URL. The worker leaves in the middle of `count_stock`."""
    desk, settings = client.for_org(ORG), Settings(perdure_public_url=PUBLIC_URL)
    format_desk.stock_is_slow.set()
    async with Warehouse.open(await plain_temporal(), queue=WAREHOUSE), worker(DESK, settings=settings):
        await finished_missions(desk, folder)
        callback = await waiting_missions(desk)
        await going_live(desk)
        await reports(desk)
    return callback


async def work_under_way(client):
    """A tool in its second try, which its worker notes in case it dies, and a sleep."""
    async with database() as db:
        await eventually(lambda: db.fetchval("SELECT count(*) FROM perdure.code_runs"))
    start = {"app": DESK, "id": "sleeping", "plan": BY_THE_PAYER, "channel": "stable"}
    await waits(sleeping := await client.for_org(ORG).start(REQUEST, **start), "timer")
    await at_rest(sleeping)


async def carry_on(client, model, then, callback):
    """On a new worker, every live Mission finishes, and nothing is asked of the model or paid a second time."""
    desk, missions = client.for_org(ORG), then["missions"]
    live = [id for id, each in missions.items() if not each["status"]["ended_at"]]
    async with database() as db:
        # A callback URL expires, so this Mission's clock goes back to the time of the recording.
        await db.execute("UPDATE perdure.missions SET clock_offset = created_at - now() WHERE id = 'called-back'")

    async with Warehouse.open(await plain_temporal(), queue=WAREHOUSE) as warehouse, served(DESK) as service:
        for id, answer in {"restored": "happened", "fanned": "It is"}.items():
            await desk.handle(id).answer(missions[id]["status"]["interactions"][0]["id"], answer)
        assert (await desk.handle("chasing").notify("opened", "on Monday", id="opened-1")).status == "ignored"
        await desk.handle("chasing").notify("signed", "by Zoë")
        assert await (await service.using(None)).ok("POST", callback, {"cents": 900}) == {"status": "received"}
        await (await warehouse.awaited_by(desk.handle("shipping"), starts=0)).signal(Shipping.end, "done")
        repeated = await desk.start(REQUEST, app=DESK, id="repeated", channel="canary")
        await desk.schedules.resume("yearly")
        firing = asyncio.create_task(fire(ORG, "yearly", 2092))

        now = {id: await ended(desk.handle(id)) for id in live}
        await repeated.answer((await asked(repeated)).id, "deny")
        await ended(repeated)
        assert (await (await firing).result())["status"] == "completed"
        [shadow] = [each["shadow"]["trial"] for each in then["additions"]["channels"] if each["shadow"]]
        await eventually(lambda: is_tried(desk, shadow, "sleeping"))

    assert format_desk.done == [] and warehouse.parcels == []
    calls = {id: [(each.operation, each.turn) for each in model.requests if each.mission == id] for id in live}
    assert calls == {
        **{id: [("task", 2)] for id in ("restored", "shipping", "counting")},
        "called-back": [("task", 3)],
        "fanned": [("task", 2), ("aggregate", 1)],
        "chasing": [("aggregate", 1)],
        "sleeping": [("task", 3), ("aggregate", 1)],
    }
    results = {each.id: each.result for mission in now.values() for each in mission.tasks}
    assert results["chase"] == "Please pay, on Monday, None, paid fee, by Zoë"
    assert results["pay"] == "paid sleeping | rested" and now["called-back"].answer == "asked | {'cents': 900}"
    assert (results["each.2"], now["counting"].answer) == ("It is", "7 kettles") and "A-1" in now["shipping"].answer


async def is_tried(client, trial, id):
    return (id, "same") in [(case.id, case.finding) for case in (await client.trials.report(trial)).cases]
