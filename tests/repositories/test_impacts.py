"""What a producer really changed reaches the Tasks that it affects. The model is scripted."""

import re

import pytest
from coding import builder, building, put, view
from harness import task, until
from scenes import Gate, ended, logged

from perdure import Leases

pytestmark = pytest.mark.processes


def analyst(request):
    consumer = re.search(r"The second Task: (\w+)", request.text)[1]
    return {"amendment": f"{request.task} tells {consumer}: cents are now pence" * ("pence" in request.text)}


async def reached(handle):
    return {(each["source"], each["task"]): each["reached"] for each in await logged(handle, "task.impacted")}


@pytest.mark.parametrize("leases", [None, Leases()], ids=["shared", "leased"])
async def test_briefs_are_amended_from_the_real_change_even_where_another_path_implies_it(model, client, repo, leases):
    model.on("impact", analyst).on("task", "Done").on("task", put("api.py", "pence = 1"), "Nothing new", task="api")
    tasks = task("api", impacts=["near", "far"]), task("near", "api", impacts=["far"]), task("far", "near"), "other"
    async with building(client, builder(leases=leases), repo, *tasks) as handle:
        await ended(handle)

    for consumer in ("near", "far"):
        assert f"api tells {consumer}" in model.received("task", consumer)[0].text
    assert await reached(handle) == {("api", "near"): "brief", ("api", "far"): "brief"}
    assert [request.tools for request in model.received("impact")] == [[]] * 3
    assert "tells far" not in model.received("task", "near")[0].text + model.received("task", "other")[0].text


async def test_a_late_impact_reaches_a_running_consumer_as_guidance(model, client, repo):
    model.on("impact", analyst).on("task", producing := Gate("Prices are in pence"), task="api")
    model.on("task", consuming := Gate(lambda request: f"Told: {'api tells late' in request.text}"), task="late")
    tasks = task("api", impacts=["late", "done"]), "late", "done"
    async with building(client, builder(), repo, *tasks) as handle:
        await consuming.reached()
        await until(handle, lambda mission: view(mission, "done").status == "completed")
        producing.open()
        assert await reached(handle) == {("api", "late"): "guidance", ("api", "done"): "nobody"}
        consuming.open()
        mission = await ended(handle)

    assert (view(mission, "late").result, view(mission, "late").attempts) == ("Told: True", 1)
    assert "Guidance from the user" not in consuming.arrivals[-1].text


async def test_an_impact_that_cannot_be_analysed_is_passed_on_and_survives_a_retry(model, client, repo):
    model.on("impact", "No idea").on("task", "Renamed the field", task="api").on("task", "Done", task="far")
    model.on("evaluate", {"accepted": False}, {"accepted": True})
    tasks = task("api", impacts=["far"]), task("near", "api", acceptance=["Right"]), task("far", "near")
    async with building(client, builder(), repo, *tasks) as handle:
        await ended(handle, "failed")
        await ended(await handle.retry())

    [brief] = model.received("task", "far")
    assert "could not all be analysed" in brief.text and "Renamed the field" in brief.text
