from datetime import datetime
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from app.context import (
    ADMINISTRATORS,
    API,
    Limit,
    Listing,
    Offset,
    PageNumber,
    ServicesDep,
    instant,
)
from app.rendering import render
from archive import audit
from archive.items import count

router = APIRouter(tags=["Accounts"], dependencies=ADMINISTRATORS)
EVENTS_PER_PAGE = 100
Part = Annotated[str, Query(max_length=200, description="Any part of it")]


class EventOut(BaseModel):
    at: datetime
    user: str
    address: str
    action: str
    detail: str


@router.get(f"{API}/audit")
def list_events(
    services: ServicesDep,
    user: Part = "",
    action: audit.Action | Literal[""] = "",
    detail: Part = "",
    limit: Limit = 100,
    offset: Offset = 0,
) -> Listing[EventOut]:
    """Sign-ins, views, changes and exports, the newest first."""
    with services.archive.database.read() as db:
        query = audit.events(user, action, detail)
        results = [
            EventOut(
                at=instant(e.at), user=e.user, address=e.address, action=e.action, detail=e.detail
            )
            for e in db.scalars(query.limit(limit).offset(offset))
        ]
        return Listing(total=count(db, query), results=results)


@router.get("/audit", include_in_schema=False)
def audit_page(
    request: Request,
    services: ServicesDep,
    user: Part = "",
    action: audit.Action | Literal[""] = "",
    detail: Part = "",
    page: PageNumber = 1,
) -> Response:
    found = list_events(
        services, user, action, detail, EVENTS_PER_PAGE, (page - 1) * EVENTS_PER_PAGE
    )
    paging = {"page": page, "per_page": EVENTS_PER_PAGE}
    return render(request, "audit.html", events=found, actions=get_args(audit.Action), **paging)
