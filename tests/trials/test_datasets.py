"""Saving, exporting, importing and trying datasets. The model is scripted."""

import json
import re
import secrets
import zlib
from base64 import a85encode, b64decode, b64encode
from datetime import timedelta
from pathlib import Path

import pytest
from command import perdure, together
from harness import database, worker
from refund_desk import app, clerk, handled, payments, stricter
from service import served

from perdure import Agent, App, InvalidInput, NotFound, Refused, Route, Settings, ToolContext, tool
from perdure.domain.base import digest
from perdure.domain.secrets import Secrets
from perdure.domain.trials.dataset_lines import read_cases
from perdure.domain.trials.datasets import without_secrets
from perdure.testing import Call, assert_trial

KEY = "sk-" + "A1b2" * 8
CASE = {"mission": "m-1", "request": {"request": "Où est ma commande ?"}, "time": "2026-03-01T12:00:00Z"}


@pytest.fixture
def client(client):
    return client.for_org(f"org-{secrets.token_hex(4)}")


def lines(*cases):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in cases)


def with_files(mission, files):
    listed = [{"name": name, "sha256": digest(content), "size": len(content)} for name, content in files.items()]
    contents = {digest(content): b64encode(content).decode() for content in files.values()}
    return CASE | {"mission": mission, "request": {"request": "Go", "files": listed}, "contents": contents}


def findings(report):
    return {case.id: case.finding for case in report.cases}


async def tables_with(text):
    async with database() as db:
        names = [name for (name,) in await db.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'perdure'")]
        sql = "SELECT true FROM perdure.{} t WHERE strpos(t::text, $1) > 0"
        return {name for name in names if await db.fetchval(sql.format(name), text)}


async def test_a_dataset_outlives_its_missions_and_is_tried_in_another_org(model, client):
    model.on("task", clerk)
    await handled(client, "A-1", "A-2", "A-3")
    paid, other = payments(), client.for_org(f"{client.org}-ci")
    for id in ("A-1", "A-3"):
        await client.handle(id).give_feedback("bad")
    assert (await client.trials.estimate(app=app, feedback="bad")).cases == 2

    assert (await client.datasets.save("hard", app=app, feedback="bad")).cases == 2
    saved = await client.datasets.save("hard", ["A-2", "A-3"])
    assert (await client.prune(older_than=timedelta(0), confirm=True)).missions == 3
    export = await client.datasets.export("hard")
    imported = await other.datasets.import_cases("copy", export)
    report = await other.trials.run(app=stricter, dataset="copy")

    assert (saved.cases, saved.size) == (imported.cases, imported.size) == (3, len(export))
    assert findings(report) == {"A-1": "same", "A-2": "same", "A-3": "different"} and payments() == paid
    assert report.trial.estimate.spend.model_calls == 8 and report.cases[0].effects[0].kind == "dropped"
    assert await other.datasets.export("copy") == export

    # Only a case that has changed loses what was found for it.
    await other.datasets.import_cases("copy", export.replace(b"A-2 gets no refund", b"No refund"))
    assert findings(await other.trials.report(report.trial.id)).keys() == {"A-1", "A-3"}
    await other.datasets.import_cases("unused", export)
    await other.datasets.delete("unused")
    tried = other.handle(report.cases[0].trial.mission)
    assert (await tried.status()).trial == report.trial.id
    await other.datasets.delete("copy")
    with pytest.raises(NotFound):
        await tried.status()
    assert (await other.datasets.list(), [each.name for each in await client.datasets.list()]) == ([], ["hard"])
    for wanted in ({"dataset": "copy"}, {"dataset": "hard", "ids": ["A-9"]}):
        with pytest.raises(NotFound, match="dataset"):
            await client.trials.estimate(app=app, **wanted)
    with pytest.raises(InvalidInput, match="is a filter"):
        await client.trials.estimate(app=app, dataset="hard", user="ann")


async def test_no_secret_is_kept_and_calls_with_one_still_match(model, client):
    session, password = "plain words of a session", "correct horse battery"

    @tool(effect="read")
    def log_in(ctx: ToolContext) -> str:
        return ctx.mark_secret(session)

    @tool(effect="once")
    def pay(session: str) -> str:
        return "Paid"

    shop = App("shop", tools=[log_in, pay], router=lambda ctx: Route(route="direct"))
    model.on("task", Call("log_in"), lambda request: Call("pay", session=request.results[0]), "Done")
    encodings = ("utf-8", "utf-16", "utf-32", "cp1252")
    for encoding in encodings:
        Path(f"{encoding}.txt").write_text(f"Café, {KEY}, {password}", encoding)
    context = {"shop": "north", "crm": {"apiKey": password, "pin_secret": "123"}}
    async with worker(shop):
        files = [f"{each}.txt" for each in encodings]
        await (await client.start(f"Pay with {KEY}", app=shop, id="m", files=files, context=context)).result()

    await client.datasets.save("kept", ["m"])
    export = await client.datasets.export("kept")

    case = json.loads(export)
    assert not [each for each in (KEY, session, password) if each in export.decode()]
    context = case["request"]["context"]
    assert (context["shop"], context["crm"]["pin_secret"]) == ("north", "[redacted]")
    for file in case["request"]["files"]:
        text = b64decode(case["contents"][file["sha256"]]).decode(Path(file["name"]).stem)
        assert text.startswith("Café, [secret:") and text.endswith(f"], {context['crm']['apiKey']}")
    assert len(case["contents"]) == len(encodings)

    await client.prune(older_than=timedelta(0), confirm=True)
    assert not await tables_with(password) and not await tables_with(session)
    blobs = Settings().perdure_home / "blobs" / client.org
    assert {path.name for path in blobs.glob("*/*")} == case["contents"].keys()
    assert_trial(await client.trials.run(app=shop, dataset="kept"), min_cases=1)
    assert "documents" in await tables_with(context["crm"]["apiKey"])
    await client.datasets.delete("kept")
    assert not [*blobs.glob("*/*")] and not await tables_with(context["crm"]["apiKey"])


async def test_a_file_that_cannot_be_searched_is_exported_only_if_the_caller_says_so(client):
    files = {
        "ascii.pdf": b"%PDF-1.4\n" + a85encode(zlib.compress(KEY.encode())),
        "report.docx": b"PK\x03\x04\x14\x00" + zlib.compress(KEY.encode()),
        "photo.jpg": b"\xff\xd8\xff\xe0",
        "unmarked.txt": KEY.encode("utf-16-le"),
        "packed.bin": b"\x9c\x02\xfe",
    }
    text = with_files("text", {"empty.txt": b"", "log.txt": b"\x1b[31mCaf\xe9\r\n"})
    await client.datasets.import_cases("mixed", lines(with_files("binary", files), text).encode())

    with pytest.raises(Refused, match=r"1 of the 2 cases .* `--unsearched skip`") as refused:
        await client.datasets.export("mixed")
    with pytest.raises(InvalidInput, match="`unsearched` is True"):
        await client.datasets.export("mixed", unsearched=True)
    skipped, included = [await client.datasets.export("mixed", unsearched=each) for each in ("skip", "include")]

    assert re.findall(r"'(\S+)' in (\w+)", str(refused.value)) == [(name, "binary") for name in sorted(files)]
    assert [each.recording.mission for each in read_cases(skipped)] == ["text"]
    assert {*read_cases(included)[0].contents.values()} == {*files.values()}


async def test_a_case_that_differs_names_what_was_replaced_in_its_context(model, client):
    @tool(effect="once", stand_in=lambda: "Billed")
    def bill(plan: str) -> str:
        return "Billed"

    async def biller(ctx):
        return await ctx.call("bill", plan=ctx.context["plan_key"])

    shop = App("shop", tools=[bill], agents=[Agent("biller", keywords=["Bill"], executor=biller)])
    async with worker(shop):
        await (await client.start("Bill it", app=shop, id="m", context={"plan_key": "gold", "shop": "north"})).result()
    await client.datasets.save("kept", ["m"])

    [case] = (await client.trials.run(app=shop, dataset="kept")).cases

    assert case.finding == "different" and case.note.endswith("has markers in its context, under plan_key")


async def test_erasing_a_user_takes_their_cases_those_that_quote_them_and_the_trials_of_both(model, client):
    words, chat = f"my ferret {client.org}", App("chat", router=lambda ctx: Route(route="direct"))
    model.on("task", "Noted")
    async with worker(chat):
        for id, user, conversation in (("ann", "ann", "shared"), ("bob", "bob", "shared"), ("alone", "bob", None)):
            request = words if user == "ann" else "Hello"
            await (await client.start(request, app=chat, id=id, user=user, conversation=conversation)).result()
    await client.datasets.save("all", app=chat)
    report = await client.trials.run(app=chat, dataset="all")
    assert "dataset_cases" in await tables_with(words)

    assert (await client.prune(user="ann")).cases == 2
    assert (await client.datasets.list())[0].cases == 3
    erased = await client.prune(user="ann", confirm=True)

    assert (erased.cases, erased.held) == (2, 0) and not await tables_with(words)
    assert json.loads(await client.datasets.export("all"))["mission"] == "alone"
    assert findings(await client.trials.report(report.trial.id)) == {"alone": "same"}


def test_context_is_redacted_by_the_names_of_its_values():
    long = "0123456789abcdef"
    hidden = {"stripeKey": long, "X-Auth": {"value": long}, "session_id": long, "PIN": 1234, "db_password": "x"}
    hidden |= {"stripe_key": "sk_4eC39H", "keys": {"crm": "abc"}, "auth": "a:b", "api_key": 123456, "cache_key": long}
    hidden |= {"plan_key": "enterprise"}
    kept = {"sort_key": "name", "max_tokens": 100, "shipping": "express", "author": long[::-1], "token": None}
    request = {"request": "Pay for enterprise with sk_4eC39H", "context": hidden | kept}
    [case] = read_cases(lines(CASE | {"request": request}).encode())

    request = without_secrets(case, Secrets()).recording.request

    context = request.context
    assert request.request == f"Pay for enterprise with {context['stripe_key']}"
    assert {name: value for name, value in context.items() if not re.search(r"\[(secret|redacted)", str(value))} == kept


def test_a_file_is_read_however_it_was_saved():
    cases = [CASE, CASE | {"mission": "m-2", "answer": "One\u2028line"}]
    text = lines(*cases)
    expected = read_cases(text.encode())
    assert [each.recording.answer for each in expected] == [None, "One\u2028line"]
    for content in (
        text.encode("utf-8-sig"),
        text.encode("utf-16"),
        f"\n{text}\n \n".replace("\n", "\r\n").encode(),
        text.encode("utf-8-sig") * 2,
        json.dumps(cases, indent=2).encode(),
    ):
        assert read_cases(content) == expected


SCANNED = with_files("scanned", {"scan.pdf": b"%PDF-1.4"})
WITH_FILE = CASE | {"request": {"request": "Go", "files": [{"name": "a.txt", "sha256": digest(b"a"), "size": 1}]}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n", "has no cases"),
        (lines(CASE).encode("cp1252"), "line 1: it is not Unicode"),
        ((lines(CASE) + lines(CASE)[:30]).encode(), "line 2: it is not JSON"),
        (b'{"a":' * 100_000, "line 1: it is not JSON"),
        (b"[" + lines(CASE).encode(), "ends before its list"),
        (b"\n\n7", "line 3: it is not an object"),
        (lines(CASE | {"cals": []}).encode(), "cals"),
        (lines(CASE | {"mission": "../m"}).encode(), "`mission`"),
        (lines(CASE | {"time": "2026-03-01T12:00:00"}).encode(), "time"),
        (lines(CASE, CASE | {"answer": "Other"}).encode(), "line 2: line 1 has another case"),
        (lines(WITH_FILE).encode(), "'a.txt' is missing or changed"),
        (lines(WITH_FILE | {"contents": {digest(b"a"): "Yg=="}}).encode(), "'a.txt' is missing or changed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_refused_with_its_line(content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_cases(content)


@pytest.mark.service
async def test_feedback_and_datasets_over_http(model, client):
    model.on("task", clerk)
    await handled(client, "A-1", "A-2")
    async with served(app, worker=False) as service:
        http = await service.http(client.org)
        given = await http.ok("POST", "/v1/missions/A-1/feedback", {"rating": "bad", "by": "ann"})
        assert await http.ok("GET", "/v1/missions/A-1/feedback") == [given]
        assert "A-2" not in (await http.get("/v1/missions?feedback=bad")).text

        assert (await http.ok("POST", "/v1/datasets/bad", {"feedback": "bad"}))["cases"] == 1
        export = (await http.get("/v1/datasets/bad/cases")).content
        assert "line 2" in await http.refused(422, "POST", "/v1/datasets/copy/cases", content=export + b"{")
        await http.refused(404, "GET", "/v1/datasets/copy/cases")
        await http.ok("POST", "/v1/datasets/copy/cases", content=export + lines(SCANNED).encode())
        assert "'scan.pdf' in scanned" in await http.refused(409, "GET", "/v1/datasets/copy/cases")
        assert (await http.get("/v1/datasets/copy/cases?unsearched=skip")).content == export
        await http.ok("DELETE", "/v1/datasets/bad")

        assert [(each["name"], each["cases"]) for each in await http.ok("GET", "/v1/datasets")] == [("copy", 2)]
        assert (await http.ok("POST", "/v1/trials/estimate", {"dataset": "copy"}))["cases"] == 2


@pytest.mark.processes
async def test_the_commands(client):
    org = ("--org", client.org)
    Path("cases.jsonl").write_text(lines(CASE | {"answer": f"Use {KEY}\x1b[2J"}, SCANNED), "utf-16")

    imported, missing = await together(
        perdure("datasets", "import", "kept", "cases.jsonl", *org),
        perdure("datasets", "import", "kept", "absent.jsonl", *org, exits=2),
    )
    export = ("datasets", "export", "kept", *org)
    refused, exported, whole, listed = await together(
        perdure(*export, exits=1),
        perdure(*export, "--unsearched", "skip"),
        perdure(*export, "--unsearched", "include"),
        perdure("datasets", "list", *org),
    )

    assert imported.out == "The dataset kept has 2 cases.\n" and "cannot read absent.jsonl" in missing.err
    assert exported.json["request"] == CASE["request"] and exported.json["answer"].endswith("]\x1b[2J")
    assert KEY not in exported.out and listed.out.splitlines()[1].split()[:3] == ["kept", "2", str(len(whole.out))]
    assert refused.out == "" and "scan.pdf" in refused.err
