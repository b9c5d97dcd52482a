"""Trials over HTTP. The model is scripted."""

import pytest
from refund_desk import app, clerk, handled, payments
from service import served

pytestmark = pytest.mark.service


async def test_a_trial_is_estimated_started_and_read(model, client):
    model.on("task", clerk)
    await handled(client, "A-1", "A-2")
    model.on("task", "No refund").on("score", {"reason": "Curt", "grade": 1})
    order = {"id": "t", "status": "completed", "rubrics": [{"name": "tone", "text": "It is polite."}]}

    async with served(app) as service:
        http = await service.http()
        assert (await http.ok("POST", "/v1/trials/estimate", order))["spend"]["model_calls"] == 5 + 4
        assert await http.ok("GET", "/v1/trials") == []
        for _ in range(2):
            response = await http.post("/v1/trials", json=order)
        await http.until(response.headers["Location"], lambda trial: trial["status"] == "completed")
        report = await http.ok("GET", "/v1/trials/t/report?finding=different")
        assert (await http.ok("POST", "/v1/trials/t/cancel"))["status"] == "completed"
        assert "different trial" in await http.refused(409, "POST", "/v1/trials", {"id": "t", "live_reads": True})
        assert "sample" in await http.refused(422, "POST", "/v1/trials", {"sample": 0})
        odd = [{"user": "a\0' OR 1=1"}, {"since": "0001-01-01T00:00:00+23:00"}, {"agents": ["a@\0"]}, {"release": "%"}]
        odd += [{"id": "a/b"}, {"seed": 2**63}, {"max_tokens": 2**63}, {"rubrics": [{"name": "a", "text": " "}]}]
        assert {(await http.post("/v1/trials", json=each)).status_code for each in odd} == {404, 422}
        await http.refused(404, "GET", "/v1/trials/other/report")

    [case] = report["cases"]
    assert (case["id"], case["effects"][0]["kind"], case["trial"]["answer"]) == ("A-1", "dropped", "No refund")
    assert [(each["name"], each["by_model"]) for each in report["scores"]][1] == ("tone", True)
    assert report["same"]["count"] == 1 and payments() == ["A-1"]
