from datetime import datetime
from typing import Self, get_args

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from sqlalchemy import delete, select

from app.context import ADMINISTRATORS, API, Limit, Listing, Number, Offset, ServicesDep, instant
from app.rendering import render
from archive import webhooks
from archive.errors import NotFoundError
from archive.items import count
from archive.tables import Delivery, Webhook

router = APIRouter(tags=["Webhooks"], dependencies=ADMINISTRATORS)
EVENTS = get_args(webhooks.Event)
DELIVERIES_SHOWN = 10


class NewWebhook(BaseModel, extra="forbid"):
    url: str = Field(max_length=2000)
    events: list[webhooks.Event] = Field(list(EVENTS), min_length=1)


class WebhookOut(BaseModel):
    id: int
    url: str = Field(description="Without any user and password")
    events: list[str]
    secret: str | None = Field(None, description="For checking signatures; given only once")

    @classmethod
    def of(cls, webhook: Webhook, secret: str | None = None) -> Self:
        url = webhooks.shown_url(webhook)
        return cls(id=webhook.id, url=url, events=webhook.events, secret=secret)


class DeliveryOut(BaseModel):
    id: str
    event: str
    created_at: datetime
    status: str = Field(description="waiting, delivered or failed")
    attempts: int
    error: str | None

    @classmethod
    def of(cls, each: Delivery) -> Self:
        status = "waiting" if each.due_at else "failed" if each.error else "delivered"
        named = {"id": each.id, "event": each.event, "status": status}
        return cls(
            **named, created_at=instant(each.created_at), attempts=each.attempts, error=each.error
        )


@router.get(f"{API}/webhooks")
def list_webhooks(services: ServicesDep) -> Listing[WebhookOut]:
    """In the order in which they were added."""
    with services.archive.database.read() as db:
        found = [WebhookOut.of(each) for each in db.scalars(select(Webhook).order_by(Webhook.id))]
    return Listing(total=len(found), results=found)


@router.post(f"{API}/webhooks", status_code=201)
def add_webhook(request: Request, services: ServicesDep, given: NewWebhook) -> WebhookOut:
    """Its messages are signed as Standard Webhooks, and tried eight times over 34 hours."""
    with services.archive.database.write() as db:
        webhook = webhooks.add_webhook(db, given.url, given.events)
    request.state.audited = webhooks.shown_url(webhook)
    return WebhookOut.of(webhook, webhook.secret)


@router.delete(f"{API}/webhooks/{{webhook_id}}", status_code=204)
def remove_webhook(services: ServicesDep, webhook_id: Number) -> None:
    """With the messages that still wait for it."""
    with services.archive.database.write() as db:
        if not db.scalar(delete(Webhook).filter_by(id=webhook_id).returning(Webhook.id)):
            raise NotFoundError("There is no such webhook.")


@router.get(f"{API}/webhooks/{{webhook_id}}/deliveries")
def list_deliveries(
    services: ServicesDep, webhook_id: Number, limit: Limit = 100, offset: Offset = 0
) -> Listing[DeliveryOut]:
    """The last week's, the newest first."""
    with services.archive.database.read() as db:
        own = select(Delivery).filter_by(webhook_id=webhook_id).order_by(Delivery.created_at.desc())
        page = db.scalars(own.limit(limit).offset(offset))
        return Listing(total=count(db, own), results=[DeliveryOut.of(each) for each in page])


@router.get("/webhooks", include_in_schema=False)
def webhooks_page(request: Request, services: ServicesDep) -> Response:
    found = list_webhooks(services).results
    shown = [(each, list_deliveries(services, each.id, DELIVERIES_SHOWN).results) for each in found]
    return render(request, "webhooks.html", webhooks=shown, events=EVENTS)
