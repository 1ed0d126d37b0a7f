"""Tells other programs of finished items, finished batches and alerts.

A message holds only ids and states, since its receiver may not be among an item's readers. It is
signed as the Standard Webhooks specification says.
"""

import base64
import hmac
import json
import secrets
import time
from datetime import UTC, datetime
from typing import Any, Literal

import httpx2
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from archive.database import Database
from archive.errors import BadInputError
from archive.tables import Delivery, Webhook

Event = Literal["item.finished", "batch.finished", "alert.raised"]
SECRET_PREFIX = "whsec_"  # noqa: S105
TIMEOUT_S = 10
PAUSES_S = (2, 30, 300, 1800, 7200, 8 * 3600, 24 * 3600)
KEPT_S = 7 * 86_400


def add_webhook(db: Session, url: str, events: list[Event]) -> Webhook:
    try:
        parsed = httpx2.URL(url.strip())
        is_usable = parsed.scheme in ("http", "https") and bool(parsed.host)
    except (httpx2.InvalidURL, UnicodeError):
        is_usable = False
    if not is_usable:
        raise BadInputError("A webhook's address starts with https:// or http:// and a host.")
    secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    db.add(webhook := Webhook(url=str(parsed), secret=secret, events=sorted(set(events))))
    db.flush()
    return webhook


def shown_url(webhook: Webhook) -> str:
    return str(httpx2.URL(webhook.url).copy_with(username=None, password=None))


def announce(db: Session, event: Event, **data: Any) -> None:
    """In the transaction that makes it true, so that it is neither lost nor sent too soon."""
    now = datetime.now(UTC)
    body = json.dumps({"type": event, "timestamp": now.isoformat(), "data": data})
    times = {"created_at": now.timestamp(), "due_at": now.timestamp()}
    db.add_all(
        Delivery(
            id=f"msg_{secrets.token_hex(12)}", webhook_id=w.id, event=event, body=body, **times
        )
        for w in db.scalars(select(Webhook)).all()
        if event in w.events
    )


def deliver_next(database: Database) -> bool:
    """Say whether one was due. Its next try is booked first, in case this process dies."""
    due = select(Delivery).where(Delivery.due_at <= time.time()).order_by(Delivery.due_at).limit(1)
    with database.read() as db:
        if db.scalar(due) is None:
            return False
    with database.write() as db:
        if (delivery := db.scalar(due.with_for_update(skip_locked=True))) is None:
            return False
        delivery.due_at, webhook = time.time() + 6 * TIMEOUT_S, delivery.webhook
    error, is_unreachable = _send(delivery, webhook)
    is_retried = error and delivery.attempts < len(PAUSES_S)
    again_at = time.time() + PAUSES_S[delivery.attempts] if is_retried else None
    with database.write() as db:
        outcome = {"attempts": delivery.attempts + 1, "error": error, "due_at": again_at}
        db.execute(update(Delivery).filter_by(id=delivery.id).values(outcome))
        if is_unreachable and again_at:
            # One receiver's time-outs must not hold up the others for a whole batch.
            theirs = update(Delivery).filter_by(webhook_id=webhook.id)
            soon = min(again_at, time.time() + 300)
            db.execute(theirs.where(Delivery.due_at < soon).values(due_at=soon))
    return True


def forget_old(db: Session) -> None:
    is_old = Delivery.created_at < time.time() - KEPT_S
    db.execute(delete(Delivery).where(is_old, Delivery.due_at.is_(None)))


def _send(delivery: Delivery, webhook: Webhook) -> tuple[str | None, bool]:
    """What went wrong, and whether there was no answer at all."""
    now, key = int(time.time()), base64.b64decode(webhook.secret.removeprefix(SECRET_PREFIX))
    signature = hmac.digest(key, f"{delivery.id}.{now}.{delivery.body}".encode(), "sha256")
    headers = {
        "Content-Type": "application/json",
        "webhook-id": delivery.id,
        "webhook-timestamp": str(now),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    try:
        with httpx2.stream(
            "POST", webhook.url, content=delivery.body, headers=headers, timeout=TIMEOUT_S
        ) as reply:
            return None if reply.is_success else f"It answered {reply.status_code}.", False
    except (httpx2.HTTPError, UnicodeError) as error:
        return f"It did not answer ({type(error).__name__}).", True
