"""Generating, reviewing and adopting ideas. The model is scripted."""

import uuid
from datetime import timedelta

import pytest
from harness import database
from scenes import Gate, asked, ended, serving

from perdure import App, InvalidInput, Limits, NotFound, Refused
from perdure.adapters import redaction

TEXTS = ["Refunds are slow on Mondays", "Most tickets ask where a refund is"]
MAIL, STAFF = "Mail the customer when a refund is queued", "Put a second person on the Monday desk"


def proposing(*texts):
    return {"ideas": [{"text": text, "rationale": "It follows"} for text in texts]}


async def generated(model, client, *texts, **sources):
    model.on("ideate", proposing(*texts))
    mission = await ended(await client.ideas.generate(**sources or {"texts": TEXTS}))
    return await client.ideas.list(mission=mission.id)


async def snapshot():
    async with database() as db:
        names = {name for (name,) in await db.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'perdure'")}
        return {name: {*await db.fetch(f"SELECT t::text FROM perdure.{name} t")} for name in names - {"workers"}}


async def test_ideas_come_from_every_kind_of_source_and_near_copies_are_dropped(model, client):
    record, key = await client.memory.add("The bank batches refunds overnight"), "sk-" + "A1b2" * 8
    model.on("task", "The refund took nine days")
    async with serving():
        past = await ended(await client.start("Chase the refund"))
        sources = {"memories": [record.id], "missions": [past.id], "texts": [f"Use {key} on Mondays"], "id": "first"}
        model.on("ideate", {"ideas": [{"text": MAIL, "sources": [1, 3, 99]}, f"{MAIL}, please"]})
        first = await ended(await client.ideas.generate(**sources))
        assert (await client.ideas.generate(**sources)).joined
        [mail] = await client.ideas.list()
        later = await generated(
            model, client, "When refunds are queued, mail customers.", STAFF, "A third", texts=TEXTS, count=1
        )

    asking, again = model.received("ideate")
    assert all(text in asking.text for text in (record.text, "Chase the refund", "nine days", "on Mondays"))
    assert key not in asking.text + repr(mail) and MAIL in again.text
    assert (mail.text, mail.status, [each.kind for each in mail.sources]) == (MAIL, "draft", ["memory", "text"])
    assert first.answer == f"{mail.id}: {MAIL}\nDropped near-copies of {mail.id}."
    assert (first.usage.model_calls, [each.text for each in later]) == (1, [STAFF])
    assert await client.for_org("other").ideas.list() == []


async def test_a_review_moves_drafts_through_active_to_a_verdict(model, client):
    gate = Gate({"verdict": "Validated", "reason": "It is concrete"})
    model.on("assess", gate, {"verdict": "rejected", "reason": "Too dear"}, "I would rather not say")
    async with serving():
        mail, _, vague = await generated(model, client, MAIL, STAFF, "Be better")
        handle = await client.ideas.review()
        request = await gate.reached()
        assert {each.status for each in await client.ideas.list()} == {"active"}
        gate.open()
        assert "gave no verdict" in (await ended(handle)).answer
        assert [(each.status, each.reason) for each in await client.ideas.list()] == [
            ("validated", "It is concrete"),
            ("rejected", "Too dear"),
            ("active", ""),
        ]
        with pytest.raises(Refused, match="already validated"):
            await client.ideas.review(mail.id)
        model.on("assess", {"verdict": "rejected"})
        await ended(await client.ideas.review(vague.id))

    assert MAIL in request.text and TEXTS[0] in request.text and STAFF not in request.text
    counts = await client.ideas.status()
    assert (counts.total, counts.validated, counts.rejected, counts.claimed) == (3, 1, 2, 0)


async def test_a_review_keeps_to_its_apps_budget_and_a_cancelled_generation_stores_nothing(model, client):
    app = App("frugal", limits=Limits(max_model_calls=1))
    model.on("assess", {"verdict": "validated"})
    async with serving(app):
        await generated(model, client, MAIL, STAFF, texts=TEXTS, app=app)
        handle = await client.ideas.review(app=app)
        budget = await asked(handle)
        assert (budget.kind, (await client.ideas.status()).validated) == ("budget", 1)
        await handle.answer(budget.id, "more")
        await ended(handle)
        model.on("ideate", gate := Gate(proposing("Never stored")))
        handle = await client.ideas.generate(texts=TEXTS, app=app)
        await gate.reached()
        await handle.cancel()
        await ended(handle, "cancelled")
    assert [each.status for each in await client.ideas.list()] == ["validated"] * 2
    assert len(model.received("assess")) == 2


@pytest.mark.parametrize("send", ["revise_goal", "say"])
async def test_a_revised_goal_guides_the_ideas_and_starts_no_tasks(model, client, send):
    gate = Gate(lambda request: proposing(STAFF if "only about staffing" in request.text else MAIL))
    model.on("ideate", gate).on("classify", {"kind": "revise_goal", "confidence": 1})
    async with serving():
        handle = await client.ideas.generate(texts=TEXTS)
        await gate.reached()
        receipt = await getattr(handle, send)("only about staffing")
        assert (receipt.status, receipt.kind) == ("applied", "guide")
        gate.open()
        assert (await ended(handle)).tasks == ()
    assert [each.text for each in await client.ideas.list()] == [STAFF]


async def test_an_unreadable_reply_fails_the_mission_and_a_retry_carries_it_on(model, client):
    model.on("ideate", "No JSON here")
    async with serving():
        handle = await client.ideas.generate(texts=TEXTS)
        assert "nothing that could be read" in (await ended(handle, "failed")).error
        model.on("ideate", proposing(MAIL))
        await ended(await handle.retry())
    assert [each.text for each in await client.ideas.list()] == [MAIL]


@pytest.mark.guarantee(50)
async def test_review_claim_and_evidence_stay_apart_and_dangling_ids_stay_visible(model, client):
    source = await client.memory.add("The bank batches refunds overnight")
    async with serving():
        mail, staff = await generated(model, client, MAIL, STAFF, memories=[source.id], texts=TEXTS)
    before = await snapshot()
    claimed = await client.ideas.adopt(mail.id, mission=mail.mission, note="Since May", by="ann")
    changed = {name: rows - before[name] for name, rows in (await snapshot()).items() if rows != before[name]}
    assert {name: len(rows) for name, rows in changed.items()} == {"idea_events": 1}
    assert (claimed.status, claimed.claimed, claimed.evidenced, claimed.adopted) == ("draft", True, False, False)

    evidence = await client.memory.add("Tickets fell by a third", cites=[mail.id, staff.id])
    await client.memory.import_records([{"id": "stray", "text": "From elsewhere", "cites": ["idea-lost"]}])
    await client.memory.forget(source.id, confirm=True)
    await client.prune(older_than=timedelta(0), confirm=True)

    listed, counts = await client.ideas.list(), await client.ideas.status()
    assert [(each.id, each.status, each.adopted, each.evidence, each.dangling) for each in listed] == [
        (mail.id, "draft", True, (evidence.id,), (source.id, mail.mission)),
        (staff.id, "draft", False, (evidence.id,), (source.id,)),
        ("idea-lost", "missing", False, ("stray",), ()),
    ]
    assert (counts.total, counts.claimed, counts.evidenced, counts.adopted) == (2, 1, 2, 1)
    assert {*counts.dangling} == {source.id, mail.mission, "idea-lost"}
    await client.memory.archive(evidence.id)
    assert (await client.ideas.status()).adopted == 0


@pytest.mark.guarantee(50)
async def test_an_invalid_request_writes_nothing(model, client):
    async with serving():
        [idea] = await generated(model, client, MAIL)
    live, ideas = await client.start("Nobody serves this", app="absent"), client.ideas
    private = [(await client.memory.add("Private", user=user)).id for user in ("ann", "bob")]
    before = await snapshot()
    for error, call in [
        (NotFound, ideas.adopt("idea-unknown")),
        (NotFound, ideas.adopt(idea.id, mission="m-unknown")),
        (NotFound, client.for_org("other").ideas.adopt(idea.id)),
        (InvalidInput, ideas.adopt(idea.id, note="x" * 2001)),
        (InvalidInput, ideas.generate(texts=["Just one", "Just one"])),
        (InvalidInput, ideas.generate(texts="two")),
        (InvalidInput, ideas.generate(texts=TEXTS, count=0)),
        (InvalidInput, ideas.generate(texts=TEXTS, app="no good")),
        (NotFound, ideas.generate(texts=TEXTS, memories=["mem-unknown"])),
        (Refused, ideas.generate(texts=TEXTS, missions=[live.id])),
        (Refused, ideas.generate(memories=private)),
        (NotFound, ideas.review("idea-unknown")),
        (NotFound, client.memory.add("Evidence", cites=["idea-unknown"])),
    ]:
        with pytest.raises(error):
            await call
    assert await snapshot() == before


@pytest.mark.guarantee(46, 48)
async def test_an_idea_from_a_users_records_is_theirs_and_goes_with_them(model, client):
    record = await client.memory.add("Ann pays late", user="ann")
    async with serving():
        [hers] = await generated(model, client, "Remind Ann early", memories=[record.id], texts=TEXTS)
        [shared] = await generated(model, client, MAIL)
        await client.prune(user="ann", confirm=True)
    assert hers.user == "ann" and "Ann" not in model.received("ideate")[1].text
    assert await client.ideas.list() == [shared]


@pytest.mark.guarantee(46, 48)
async def test_a_users_mission_is_as_much_theirs_as_the_records_that_it_quotes(model, client):
    record = await client.memory.add("Bob pays early", user="bob")
    model.on("task", "From memory: Ann pays late")
    async with serving():
        anns, bobs = [(await ended(await client.start("Who pays when?", user=user))).id for user in ("ann", "bob")]
        with pytest.raises(Refused, match="several users"):
            await client.ideas.generate(memories=[record.id], missions=[anns])
        [hers] = await generated(model, client, "Remind Ann early", missions=[anns], texts=TEXTS)
        [his] = await generated(model, client, MAIL, memories=[record.id], missions=[bobs])
        [shared] = await generated(model, client, STAFF, missions=[anns, bobs])
        await client.prune(user="ann", confirm=True)
    assert (hers.user, his.user, shared.user) == ("ann", "bob", None)
    assert "Ann early" not in model.received("ideate")[1].text
    assert [each.id for each in await client.ideas.list()] == [his.id, shared.id]


@pytest.mark.guarantee(31)
async def test_a_source_is_shown_without_what_has_since_become_a_secret(model, client):
    async with serving():
        await generated(model, client, MAIL, texts=[*TEXTS, f"The code is {(code := uuid.uuid4().hex)}"])
    redaction.configure({code: "REFUND_CODE"})
    [idea] = await client.ideas.list()
    assert idea.sources[-1].value == "The code is [redacted:REFUND_CODE]"
