"""`prune` on real Missions: what goes from each store, and what must stay."""

import asyncio
import json
import secrets
from datetime import timedelta
from pathlib import Path

import pytest
from command import perdure, together
from harness import database, eventually, plain_temporal, plan
from scenes import Bank, Gate, asked, echo, ended, refund, serving

from perdure import App, InvalidInput, NotFound, Settings
from perdure.adapters.postgres import missions
from perdure.domain.missions.request import MissionKey, Origin, Request
from perdure.services.missions import start
from perdure.testing import Call

ANY_AGE = timedelta(0)


@pytest.fixture
def client(client):
    """An org of its own, so that what other tests left in the home does not count."""
    return client.for_org(f"org-{secrets.token_hex(4)}")


def blobs(client):
    return {path.name for path in (Settings().perdure_home / "blobs" / client.org).glob("*/*")}


def held(report):
    return {each.id: each.reason for each in report.held_back}


async def sql(statement, *values):
    async with database() as connection:
        return await connection.fetch(statement, *values)


async def tables_with(text):
    names = await sql("SELECT tablename FROM pg_tables WHERE schemaname = 'perdure'")
    union = " UNION ".join(f"SELECT '{name}' FROM perdure.{name} t WHERE strpos(t::text, $1) > 0" for [name] in names)
    return {name for [name] in await sql(union, text)}


async def age(client, id, days):
    shift = "created_at = created_at - $3::interval, ended_at = ended_at - $3::interval"
    await sql(f"UPDATE perdure.missions SET {shift} WHERE org = $1 AND id = $2", client.org, id, timedelta(days))


async def test_erasing_a_user_leaves_nothing_of_theirs_and_harms_nobody_else(model, client):
    user, gate = f"ann-{client.org}", Gate("Bob's answer")
    Path("shared.txt").write_text("both attach this")
    Path("own.txt").write_text("only Ann attaches this")
    model.on("task", Call("write_file", path="notes.txt", content="Ann's notes"), "Ann's answer", task="a")
    model.on("task", "Ann's other answer", task="answer")
    model.on("task", gate, task="b").on("aggregate", "Done")
    for conversation in ("chat", "alone", "never-used"):
        await client.conversation(conversation, user=user).import_turns([{"role": "user", "content": "I am Ann"}])
    async with serving():
        files, long = ["shared.txt", "own.txt"], "Ann asks. " * 8000
        await ended(await client.start(long, id="ann", user=user, conversation="chat", files=files, plan=plan("a")))
        sent = await client.conversation("alone", user=user).send("Ann again", id="message-1")
        await ended(sent.handle)
        bob = await client.start("Bob asks", user="bob", conversation="chat", plan=plan("b"))
        await gate.reached()
        queued = await client.start("No worker admits this", app="absent", user="bob", files=["shared.txt"])
        [[uid]] = await sql("SELECT uid FROM perdure.missions WHERE org = $1 AND id = 'ann'", client.org)
        folder, before = Settings().perdure_home / "workspaces" / uid, blobs(client)
        Path("outside").mkdir()
        Path("outside/keep.txt").touch()
        (folder / "files/link").symlink_to(Path("outside").absolute())
        stored = await tables_with(user)
        assert {"releases", "conversation_turns", "conversation_messages", "transcripts"} <= stored

        preview = await client.prune(user=user)
        assert (preview.confirmed, set(preview.ids), preview.held) == (False, {"ann", sent.handle.id}, 1)
        assert (blobs(client), await tables_with(user), folder.exists()) == (before, stored, True)
        assert (await client.for_org("another").prune(user=user, confirm=True)).missions == 0

        report = await client.prune(user=user, confirm=True)
        assert (report.ids, report.blobs) == (preview.ids, len(before) - len(blobs(client)))
        assert (held(report), await tables_with(user)) == ({bob.id: "live_copy"}, {"missions"})
        assert not folder.exists() and Path("outside/keep.txt").exists()
        kept = [path.read_text() for path in (Settings().perdure_home / "blobs" / client.org).glob("*/*")]
        assert kept == ["both attach this"]
        assert held(await client.prune(user="bob", confirm=True)) == {bob.id: "live", queued.id: "live"}
        gate.open()
        await ended(bob)
        assert (await client.prune(user=user, confirm=True)).copies == 1
        assert await tables_with(user) == set()

        with pytest.raises(NotFound):
            await client.handle("ann").status()
        again = await client.start("Another request", id="ann", plan=plan("a"))
        assert not again.joined and (await ended(again)).tasks[0].result == "Ann's answer"


@pytest.mark.setup
async def test_every_run_goes_from_temporal_but_none_of_the_ids_next_mission(model, client):
    """Temporal takes half a minute to remove a run that has just closed."""
    model.on("task", "Done").on("classify", {"kind": "status", "confidence": 1})
    temporal = await plain_temporal()

    async def runs():
        return {each.run_id async for each in temporal.list_workflows(f"WorkflowId STARTS_WITH '{client.org}/'")}

    async def listed(count, besides=frozenset()):
        return len(found := await runs() - besides) == count and found

    async with serving():
        await ended(handle := await client.start("The first", id="reused"))
        # Readers see the end a moment before the workflow closes, and until then a message needs no new run.
        await temporal.get_workflow_handle(f"{client.org}/reused").result()
        await handle.say("How did it go?")
        old = await eventually(lambda: listed(3))
        assert (await client.prune(older_than=ANY_AGE, confirm=True)).ids == ("reused",)
        await ended(await client.start("The second", id="reused"))
        new = await eventually(lambda: listed(2, besides=old))
    assert await eventually(lambda: listed(2), seconds=180) == new


async def test_a_ledger_goes_whole_or_not_at_all(model, client):
    bank, gate = Bank(), Gate("never")
    app = App(tools=[bank.tool(None, OSError("the line dropped"))])
    model.on(
        "task", refund("A"), lambda request: gate(request) if request.mission == "first" else echo(request), task="a"
    )
    model.on("task", refund("B"), task="doubt").on("aggregate", "Done")
    async with serving(app):
        first = await client.start("Refund", app=app, id="first", plan=plan("a"))
        await gate.reached()
        await first.cancel()
        await ended(first, "cancelled")
        retry = await first.retry()
        await ended(retry)
        doubt = await client.start("Refund", app=app, id="doubt", user="ann", plan=plan("doubt"))
        await asked(doubt)
        await doubt.cancel()
        await ended(doubt, "cancelled")
        assert held(await client.prune(user="ann", confirm=True)) == {"doubt": "call_under_way"}
        await sql("UPDATE perdure.effects SET deadline = now() WHERE org = $1", client.org)
        await age(client, "first", 40)
        await age(client, "doubt", 40)

        report = await client.prune(older_than=timedelta(30), confirm=True)
        assert (report.missions, held(report)) == (0, {"first": "relative", "doubt": "unknown_effect"})
        fork = await retry.fork("a")
        await ended(fork)
        assert bank.orders == ["A", "B"]
        assert set((await client.prune(older_than=ANY_AGE)).ids) == {"first", retry.id, fork.id}

    # With no worker, this waits in a new run of the workflow.
    await fork.say("And then the next order")
    await age(client, fork.id, 1)
    report = await client.prune(older_than=ANY_AGE)
    assert (report.missions, held(report)[fork.id], held(report)["first"]) == (0, "workflow_open", "relative")
    assert "--unknown-effects" in (await perdure("prune", "--org", client.org, "--yes", exits=1)).out
    await (await plain_temporal()).get_workflow_handle(f"{client.org}/{fork.id}").terminate()
    assert (await client.prune(older_than=ANY_AGE, confirm=True)).missions == 3
    preview = await client.prune(older_than=timedelta(30), unknown_effects=True)
    assert (preview.ids, held(preview)) == (("doubt",), {})
    assert (await client.prune(user="ann", confirm=True)).unknown_effects == ("doubt",)
    assert await tables_with(client.org) == {"releases", "usage_totals"}


async def finished(client, id, **fields):
    """A Mission's rows without the wait for a run."""
    await missions.reserve(client._stores.db, MissionKey(org=client.org, id=id), Request(request="-", **fields), "", "")
    await sql("UPDATE perdure.missions SET ended_at = now() WHERE org = $1 AND id = $2", client.org, id)


async def test_a_retry_that_races_prune_either_keeps_its_original_or_is_refused(client):
    async def race(number):
        org = client.for_org(f"{client.org}-{number}")
        await finished(org, "first")
        heir = Request(request="-", origin=Origin(mission="first", relation="retry"))

        async def retry():
            await asyncio.sleep(number * 0.001)
            await start.reserve(org._stores, MissionKey(org=org.org, id="heir"), heir, "perdure")

        refusal, report = await asyncio.gather(
            retry(), org.prune(older_than=ANY_AGE, confirm=True), return_exceptions=True
        )
        left = {id for [id] in await sql("SELECT id FROM perdure.missions WHERE org = $1", org.org)}
        assert (type(refusal), report.missions, left) in ((NotFound, 1, set()), (type(None), 0, {"first", "heir"}))

    for number in (0, 1, 2, 3, 5, 8, 13, 100):
        await race(number)


async def test_turns_imported_for_a_mission_to_come_outlive_an_old_one(client):
    await finished(client, "old", conversation="chat")
    await age(client, "old", 40)
    await client.conversation("chat").import_turns([{"role": "user", "content": "Just imported"}])
    assert (await client.prune(older_than=timedelta(30), confirm=True)).ids == ("old",)
    assert await tables_with(client.org) == {"conversation_turns"}


async def test_erasing_a_user_leaves_the_turns_that_another_imported(client):
    await finished(client, "anns", conversation="chat", user="ann")
    for user in ("bob", None):
        await client.conversation("chat", user=user).import_turns([{"role": "user", "content": f"I am {user}"}])
    await client.prune(user="ann", confirm=True)
    turns = await sql("SELECT text FROM perdure.conversation_turns WHERE org = $1", client.org)
    assert [text for [text] in turns] == ["I am bob"]


async def test_many_missions_go_in_batches_and_the_report_stays_short(client):
    await finished(client, "model")
    await sql(
        """INSERT INTO perdure.missions (org, id, uid, lineage, conversation, title, identity, request, namespace,
                                         task_queue, sequence, ended_at)
           SELECT $1, n, n, n, n, '', '', '', '', '', 900, now() FROM generate_series(1, 249) i, md5(i::text) n""",
        client.org,
    )
    for confirm in (False, True):
        report = await client.prune(older_than=ANY_AGE, confirm=confirm)
        assert (report.missions, len(set(report.ids))) == (250, 100)
    assert await client.list() == []


@pytest.mark.parametrize(
    "arguments",
    [{"confirm": True}, {"older_than": "30d"}, {"older_than": timedelta(-1)}, {"user": ""}, {"confirm": "no"}],
)
async def test_what_might_delete_more_than_was_meant_is_refused(client, arguments):
    with pytest.raises(InvalidInput):
        await client.prune(**arguments)


async def test_the_command_previews_unless_confirmed(client):
    await finished(client, "old")
    await finished(client, "new")
    await age(client, "old", 40)
    flags = ("prune", "--org", client.org, "--older-than")
    preview, months, bare = await together(
        perdure(*flags, "30d"), perdure(*flags, "6m", "--yes", exits=2), perdure("prune", "--yes", exits=2)
    )
    assert preview.out == f"Would delete 1 Mission of org {client.org}:\n  old\n" and "--yes" in preview.err
    assert "30d" in months.err and "--older-than" in bare.err
    report = json.loads((await perdure(*flags, "30d", "--yes", "--json")).out)
    assert (report["confirmed"], report["ids"]) == (True, ["old"])
    assert [each.id for each in await client.list()] == ["new"]
