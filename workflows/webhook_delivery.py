"""One event's way to one webhook. What is sent, and what came of each try, is in Postgres."""

from temporalio import workflow

from ..domain.platform.webhooks import Round
from . import stubs


@workflow.defn(name="WebhookDelivery")
class DeliveryWorkflow:
    @workflow.run
    async def run(self, round: Round) -> None:
        while (wait := (await stubs.deliver(round)).wait) is not None:
            await workflow.sleep(wait, summary="Wait for the next try")
