"""examples/accounts_payable, with its worker killed at each wait, and through a restore. The model is scripted."""

import json
import re
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
from backups import answer, outcome, patiently, recovered, restorable
from fault_app import EXAMPLES
from fault_polling import eventually, until
from fault_scene import completed, side_by_side
from fault_workers import Trap
from harness import events
from service import served

from perdure.testing import pass_time

pytestmark = [pytest.mark.processes, pytest.mark.guarantee(66)]

PAID = "Invoice INV-1042 is paid."
PAYMENT = {"invoice": "INV-1042", "iban": "DE89370400440532013000", "amount": "1614.00", "currency": "EUR"}


def read_invoice(request):
    """It knows only what its prompt holds of the PDF."""
    found = re.search(r"number: ([\w-]+).*Total due: (\S+) (\w+).*IBAN (\w+)", request.text, re.DOTALL)
    return dict(zip(("number", "total", "currency", "iban"), found.groups(), strict=True))


class Office:
    """The example's worker and service, and its bank."""

    def __init__(self, scene, http):
        self._scene, self._http, self.worker = scene, http, None

    def told(self, kind):
        file = self._scene.folder / "bank.jsonl"
        lines = file.read_text().splitlines() if file.exists() else []
        return [message for message in map(json.loads, lines) if kind in message]

    async def call_back(self, status="settled"):
        """As a bank does, it tries again after a 503."""

        async def post():
            response = await self._http.post(self.told("transfer")[0]["callback"], data={"status": status})
            return response.status_code != 503 and response.json()["status"]

        return await eventually(post)

    async def start_worker(self, trap=None):
        self.worker = await self._scene.worker(trap, payables=True)

    async def start(self):
        await self.start_worker()
        handle = await self._scene.start("Pay this invoice", files=[EXAMPLES / "accounts_payable" / "invoice.pdf"])
        await until(handle, lambda mission: mission.interactions)
        return handle

    async def approved(self, trap=None):
        """The first wait is for a person, who answers while there is no worker."""
        handle = await self.start()
        await self.worker.kill()
        assert self.told("transfer") == []
        await answer(handle, "approval", "approve")
        await self.start_worker(trap)
        return handle

    async def waiting(self, handle, reminders=0):
        await eventually(lambda: len(self.told("chase")) == reminders)
        await until(handle, lambda mission: mission.waiting_on and mission.waiting_on.reason == "event")

    async def three_days_later(self, handle, reminders):
        await self.waiting(handle, reminders)
        await self.worker.kill()
        await self.start_worker()
        await pass_time(handle, timedelta(days=3))

    def assert_paid_once(self, reminders):
        [transfer] = self.told("transfer")
        assert transfer.items() >= PAYMENT.items()
        assert self.told("chase") == [{"chase": transfer["transfer"], "reminder": n + 1} for n in range(reminders)]


@asynccontextmanager
async def office(scene):
    scene.model.on("task", read_invoice)
    stores = {name.lower(): scene.env.get(name) for name in ("PERDURE_DATABASE_URL", "PERDURE_BLOB_URL")}
    async with served(worker=False, **stores) as service:
        scene.env["PERDURE_PUBLIC_URL"] = service.url
        yield Office(scene, await service.using(None))


@side_by_side
async def test_a_callback_that_comes_before_the_wait_is_kept(scene):
    async with office(scene) as payables:
        handle = await payables.approved(trap := Trap("after", "effect.settled"))
        await payables.worker.caught_by(trap)
        assert await payables.call_back() == "received"
        await payables.start_worker()
        assert (await completed(handle)).answer == PAID
    payables.assert_paid_once(reminders=0)
    assert len(scene.model.requests) == 1


@side_by_side
async def test_a_doubled_callback_counts_once(scene):
    async with office(scene) as payables:
        await payables.waiting(handle := await payables.approved())
        await payables.worker.kill()
        assert [await payables.call_back(), await payables.call_back()] == ["received", "repeated"]
        await payables.start_worker()
        assert (await completed(handle)).answer == PAID
        assert await payables.call_back() == "repeated"
    payables.assert_paid_once(reminders=0)
    assert len(await events(handle, "event.received", "event.late", "event.unused")) == 1


@side_by_side
async def test_a_callback_that_comes_after_the_first_reminder_ends_the_chase(scene):
    async with office(scene) as payables:
        await payables.three_days_later(handle := await payables.approved(), reminders=0)
        await payables.waiting(handle, reminders=1)
        await payables.worker.kill()
        assert await payables.call_back("rejected") == "received"
        await payables.start_worker()
        assert 'has not settled. The bank says: {"status": "rejected"}' in (await completed(handle)).answer
    payables.assert_paid_once(reminders=1)


@side_by_side
async def test_without_a_callback_the_bank_is_chased_twice_and_one_after_the_end_is_reported(scene):
    async with office(scene) as payables:
        handle = await payables.approved()
        for reminders in range(3):
            await payables.three_days_later(handle, reminders)
        assert "has not confirmed" in (await completed(handle)).answer
        assert await payables.call_back() == "late"
    payables.assert_paid_once(reminders=2)
    assert len(await events(handle, "event.late")) == len(scene.model.requests) == 1


@side_by_side
async def test_a_denied_invoice_is_not_paid(scene):
    async with office(scene) as payables:
        await answer(handle := await payables.start(), "approval", "deny: we never ordered this")
        assert re.search("was not paid.*never ordered", (await completed(handle)).answer, re.DOTALL)
    assert payables.told("transfer") == []


@side_by_side
async def test_without_a_public_address_nothing_is_paid_and_the_answer_names_the_setting(scene):
    scene.model.on("task", read_invoice)
    payables = Office(scene, None)
    await answer(handle := await payables.start(), "approval", "approve")
    assert re.search("was not paid.*PERDURE_PUBLIC_URL", (await completed(handle)).answer, re.DOTALL)
    assert payables.told("transfer") == []


@restorable
async def test_a_restore_keeps_a_url_from_its_gap_good_and_asks_for_an_event_that_it_lost(scene):
    async with office(scene) as payables:
        handle = await payables.start()
        await scene.backups.dump()
        await answer(handle, "approval", "approve")
        await payables.waiting(handle)
        await handle.notify("delivered", {"boxes": 40}, id="note-1", by="warehouse")
        await scene.backups.restore()
        await recovered(handle)

        assert (await patiently(lambda: handle.notify("delivered", {"boxes": 40}, id="note-1"))).status == "applied"
        assert 'the event "delivered" from warehouse' in (await answer(handle, "question", "Sent again")).prompt
        assert await payables.call_back() == "received"
        assert (await outcome(handle)).answer == PAID
    payables.assert_paid_once(reminders=0)
