"""The console's files and its route, with no browser. The model is scripted."""

import re
from importlib.resources import files
from pathlib import Path

import pytest
from service import served

pytestmark = pytest.mark.service

STATIC = Path(str(files("perdure.server.console"))) / "static"


async def test_only_the_consoles_own_files_are_public_and_they_carry_a_strict_policy(model):
    async with served(worker=False) as service:
        nobody = await service.using(None)
        page = await nobody.get("/")
        names = [each.relative_to(STATIC) for each in STATIC.rglob("*.*") if each.suffix in (".js", ".css", ".svg")]
        statuses = {(await nobody.get(f"/console/{name}")).status_code for name in names}
        again = await nobody.get("/", headers={"If-None-Match": page.headers["etag"]})
        for path in ("/console/nothing.js", "/console/..%2Fconsole.py", "/console/%2E%2E/v1/key", "/console/"):
            await nobody.refused(404, "GET", path)
        for method, path in [("GET", "/console"), ("POST", "/"), ("GET", "/v1/missions/a/temporal")]:
            await nobody.refused(401, method, path)

    policy = page.headers["content-security-policy"]
    assert (page.status_code, statuses, again.status_code) == (200, {200}, 304)
    assert {"default-src 'none'", "frame-ancestors 'none'", "trusted-types 'none'"} <= {*policy.split("; ")}
    assert "unsafe" not in policy and "*" not in policy


async def test_the_temporal_address_names_the_workflow_and_only_to_its_org(model):
    async with served(worker=False, perdure_temporal_ui="https://temporal.example/") as service:
        own, acme = await service.http(), await service.http("acme")
        urls = [(await http.ok("GET", f"{await http.start(id='a:1')}/temporal"))["url"] for http in (own, acme)]
        await (await service.http("rival")).refused(404, "GET", "/v1/missions/a:1/temporal")
    assert urls == [f"https://temporal.example/namespaces/default/workflows/{id}" for id in ("a%3A1", "acme%2Fa%3A1")]


def test_no_script_parses_text_as_markup_or_code():
    sinks = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser|\beval\(|new Function")
    scripts = {each.name: each.read_text() for each in STATIC.rglob("*.js")}
    assert scripts and [name for name, text in scripts.items() if sinks.search(text)] == []
