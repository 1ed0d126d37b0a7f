"""The record of who signed in, and who viewed, changed or exported what."""

import time
from typing import Literal

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from archive.tables import AuditEvent
from archive.typed_text import one_line

Action = Literal[
    "sign-in", "failed sign-in", "sign-out", "new password", "view", "change", "export"
]
MAX_DETAIL_LENGTH = 20_000


def record(db: Session, user: str, address: str, action: Action, detail: str = "") -> AuditEvent:
    detail = one_line(detail[:MAX_DETAIL_LENGTH])
    event = AuditEvent(at=time.time(), user=user, address=address, action=action, detail=detail)
    db.add(event)
    return event


def events(user: str, action: str | None, about: str) -> Select[AuditEvent]:
    """The newest first. What is empty doesn't filter."""
    query = select(AuditEvent).order_by(AuditEvent.id.desc())
    if user := one_line(user):
        query = query.where(AuditEvent.user.icontains(user, autoescape=True))
    if about := one_line(about):
        query = query.where(AuditEvent.detail.icontains(about, autoescape=True))
    return query.filter_by(action=action) if action else query
