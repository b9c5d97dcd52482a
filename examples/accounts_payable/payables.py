"""Pay a PDF invoice after approval, wait for the bank's callback, and chase the bank if none comes.

    export PERDURE_PUBLIC_URL=http://127.0.0.1:8000
    perdure serve --app payables:app &
    perdure run "Pay this invoice" --app payables:app --file invoice.pdf --id invoice-1042

`bank.jsonl` stands for the bank. Once you have approved the payment, play the bank's part from another terminal:

    curl -d status=settled "$(grep -o 'http[^"]*' bank.jsonl)"

The bank is chased after three days. With PATIENCE_SECONDS=20 you need not wait that long.
"""

import json
import os
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

from pydantic import BaseModel

from perdure import Agent, AgentContext, App, Media, Route, SettingsError, ToolContext, ToolError, tool

BANK = Path("bank.jsonl")
PATIENCE = timedelta(seconds=float(os.environ.get("PATIENCE_SECONDS", 3 * 24 * 3600)))
REMINDERS = 2


class Invoice(BaseModel):
    number: str
    iban: str
    total: Decimal
    currency: str


def tell_bank(**message: object) -> None:
    with BANK.open("a") as file:
        file.write(json.dumps(message, default=str) + "\n")


def find_transfer(ctx: ToolContext) -> str | None:
    return ctx.idempotency_key if BANK.exists() and ctx.idempotency_key in BANK.read_text() else None


@tool(effect="once", approval=True, key=lambda number, iban: f"{iban} {number}", reconcile=find_transfer)
async def pay(number: str, iban: str, total: Decimal, currency: str, ctx: ToolContext) -> str:
    """Pay an invoice by bank transfer. Returns the transfer's reference."""
    reference = ctx.idempotency_key
    try:
        callback = await ctx.callback_url(f"transfer {reference}")
    except SettingsError as error:
        # Only a ToolError tells the ledger that the bank has not been asked.
        raise ToolError(str(error)) from None
    tell_bank(transfer=reference, invoice=number, iban=iban, amount=total, currency=currency, callback=callback)
    return reference


@tool(effect="once")
def chase(reference: str, reminder: int) -> str:
    """Ask the bank what has become of a transfer."""
    tell_bank(chase=reference, reminder=reminder)
    return "sent"


async def settle(ctx: AgentContext) -> str:
    if len(ctx.files) != 1:
        return "Nothing was paid: attach one invoice."
    pdf = Media(await ctx.read_artifact(ctx.files[0]), ctx.files[0])
    invoice = await ctx.ask_for(Invoice, "Give this invoice's number, IBAN, total due and currency.", media=[pdf])
    try:
        reference = await ctx.call(pay, **invoice.model_dump())
    except ToolError as error:
        return f"Invoice {invoice.number} was not paid: {error}"

    for reminder in range(REMINDERS + 1):
        if reminder:
            await ctx.call(chase, reference=reference, reminder=reminder)
        if (report := await ctx.wait_for(f"transfer {reference}", timeout=PATIENCE)) is not None:
            if isinstance(report, dict) and report.get("status") == "settled":
                return f"Invoice {invoice.number} is paid."
            return f"The transfer for invoice {invoice.number} has not settled. The bank says: {json.dumps(report)}"
    return f"The bank has not confirmed the transfer for invoice {invoice.number}, after {REMINDERS} reminders."


app = App(
    "payables",
    tools=[pay, chase],
    agents=[Agent("clerk", description="Pays an invoice", executor=settle)],
    router=lambda ctx: Route(route="direct", agent="clerk"),
)
