"""`memory`, `risk`, `agents`, `insights` and `ideas`, as processes. The model is scripted."""

import json
from pathlib import Path

import pytest
from command import perdure, together

from perdure.testing import Call

pytestmark = pytest.mark.processes


async def test_an_empty_store_gives_ordinary_empty_output(client):
    lists = [("memory", "search", "kettle"), ("insights",), ("ideas", "review")]
    *empty, risk, export = await together(
        *(perdure(*each, "--json") for each in lists), perdure("risk", "refund"), perdure("memory", "export")
    )
    assert [each.json for each in empty] == [[]] * 3
    assert risk.out.startswith("Risk: unknown") and export.out == ""


async def test_memory_works_with_no_python_written(model, client):
    id = (await perdure("memory", "add", "Kettle invoices are in [bold]kroner\x1b[2J", "--tag", "money")).out.strip()
    model.on("task", [Call("save_memory", text="Ann wants PDF invoices"), Call("confirm_memory", id=id)], "Done")
    await perdure("run", "Write the kettle invoice", "--memory", "--user", "ann")

    found, shown, agents, stale, preview = await together(
        perdure("memory", "search", "invoice", "--user", "ann", "--json"),
        perdure("memory", "list"),
        perdure("agents"),
        perdure("memory", "update", id, "In euros", "--revision", "2", exits=1),
        perdure("memory", "forget", id),
    )

    assert "kroner" in model.received("task")[0].text
    assert [(each["text"][:6], each["confirmations"]) for each in found.json] == [("Kettle", 1), ("Ann wa", 0)]
    assert "[bold]kroner�[2J" in shown.out and "user ann" in shown.out and "1 (100%)" in agents.out
    assert "revision 1, not 2" in stale.err and "--yes" in preview.err
    assert (await client.memory.get(id)).revision == 1


async def test_files_import_as_people_save_them_and_a_broken_one_names_its_line(client):
    await client.memory.add("客户要求每月开发票", user="ann", tags=["税"])
    exported = (await perdure("memory", "export")).out
    lines = f'\n{exported}\n{{"Text": "Café rules", "Tags": "a, B"}}\n\n'.replace("\n", "\r\n")
    Path("bom.jsonl").write_bytes(lines.encode("utf-8-sig"))
    Path("list.json").write_text(
        json.dumps([json.loads(exported), {"text": "Café rules", "tags": ["a", "b"]}], indent=1), "utf-16"
    )
    Path("broken.jsonl").write_text('{"text": "Fine"}\n{"text": oops}\n')

    *_, broken = await together(
        perdure("memory", "import", "bom.jsonl", "--org", "a"),
        perdure("memory", "import", "list.json", "--org", "b"),
        perdure("memory", "import", "broken.jsonl", "--org", "c", exits=2),
    )

    got = {org: [(r.text, r.user, r.tags) async for r in client.for_org(org).memory.export()] for org in "abc"}
    assert got["a"] == got["b"] == [("客户要求每月开发票", "ann", ("税",)), ("Café rules", None, ("a", "b"))]
    assert got["c"] == [] and "line 2" in broken.err


async def test_ideas_are_generated_reviewed_and_adopted(model, client):
    model.on("ideate", {"ideas": ["Mail the customer"]}).on("assess", {"verdict": "validated", "reason": "Concrete"})
    [idea] = (await perdure("ideas", "generate", "--text", "Refunds are slow", "--text", "People ask", "--json")).json
    await client.memory.add("Tickets fell", cites=[idea["id"]])

    reviewed, adopted = await together(perdure("ideas", "review"), perdure("ideas", "adopt", idea["id"]))

    assert reviewed.out == f"{idea['id']} is validated: Concrete\n"
    assert "1 claim, cited by 1 record, adopted" in adopted.out
