"""The routes for webhooks and their deliveries."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from ...domain.base import Text
from ...domain.platform.webhooks import Delivery, DeliveryStatus, NewWebhook, Webhook
from ..auth import Admin, Body

router = APIRouter(prefix="/v1", tags=["Webhooks"])


class WantedWebhook(Body):
    url: Text
    events: tuple[Text, ...] = Field(
        default=("*",), max_length=200, description="Types, families such as `mission.*`, or `*`."
    )


@router.get("/webhooks")
async def list_webhooks(client: Admin) -> Sequence[Webhook]:
    return await client.webhooks.list()


@router.post("/webhooks", status_code=201)
async def create_webhook(client: Admin, body: WantedWebhook) -> NewWebhook:
    """The `secret` verifies its Standard Webhooks signatures, and is not shown again."""
    return await client.webhooks.create(body.url, events=body.events)


@router.delete("/webhooks/{id}", status_code=204)
async def delete_webhook(client: Admin, id: str) -> None:
    await client.webhooks.delete(id)


@router.get("/deliveries")
async def list_deliveries(
    client: Admin,
    webhook: str | None = None,
    mission: str | None = None,
    status: DeliveryStatus | None = None,
    before: Annotated[str | None, Query(description="The id of the last delivery on the page before.")] = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> Sequence[Delivery]:
    """Newest first."""
    return await client.webhooks.deliveries(webhook=webhook, mission=mission, status=status, before=before, limit=limit)


@router.post("/deliveries/{id}/redeliver", status_code=202)
async def redeliver(client: Admin, id: str) -> Delivery:
    return await client.webhooks.redeliver(id)
