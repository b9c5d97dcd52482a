"""Schemathesis makes up requests from the OpenAPI document. The model is scripted."""

import json
import sys
from pathlib import Path

import pytest
from command import started
from harness import eventually
from scenes import Bank, echo, refund
from service import served

from perdure import Agent, App, Unavailable
from perdure.adapters import safe_http
from perdure.services.platform.keys import Keys

pytestmark = pytest.mark.service

SCHEMATHESIS = str(Path(sys.executable).with_name("schemathesis"))


@pytest.mark.timeout(1200)
async def test_no_made_up_request_is_a_server_error(model, caplog, monkeypatch):
    async def post(*_):
        raise Unavailable("made-up addresses are not called")

    monkeypatch.setattr(safe_http, "post", post)
    model.on("task", refund("A-1"), echo)
    app = App("shop", tools=[Bank().tool(approval=True)], agents=[Agent("billing", version="1")], publish=["refund"])
    async with served(app, perdure_max_requests=10**6, perdure_max_live_missions=20) as service:
        http = await service.http("acme")
        # It takes ids from responses, and would revoke the key that it uses.
        revoke, spare = Keys.revoke, {http.key.id: (await service.key("acme")).id}
        monkeypatch.setattr(Keys, "revoke", lambda keys, id: revoke(keys, spare.get(id, id)))
        await http.asked(await http.start(id="0"))
        # `0` is the first id that it tries. Streams would stay open, and so would a call that is waited for.
        Path("schemathesis.toml").write_text('[parameters]\n"query.follow" = false\n"query.wait" = 0\n')
        options = ["--checks", "not_a_server_error", "--phases", "coverage,fuzzing", "--max-examples", 15, "--seed", 1]
        options += ["--header", f"Authorization: Bearer {http.key.secret}", "--request-timeout", 60]
        options += ["--generation-database", "none", "--suppress-health-check", "all", "--report-har-path", "sent.har"]
        with started("run", f"{service.url}/openapi.json", *options, program=[SCHEMATHESIS]) as run:
            await eventually(lambda: run.code is not None, seconds=1100)
        await http.ok("GET", "/v1/key")
    assert run.code == 0, run.out[-8000:] + caplog.text[-8000:]
    statuses = [entry["response"]["status"] for entry in json.loads(Path("sent.har").read_text())["log"]["entries"]]
    assert len(statuses) > 1000 and {200, 201, 404, 422} <= {*statuses}
