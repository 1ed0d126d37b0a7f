"""Saved searches and the inbox."""

from datetime import datetime
from typing import Self

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from sqlalchemy import update
from sqlalchemy.orm import selectinload

from app.context import (
    API,
    Limit,
    Listing,
    Number,
    Offset,
    PageNumber,
    ServicesDep,
    ViewerDep,
    instant,
)
from app.items.schemas import seconds
from app.rendering import render
from app.search.pages import Address
from app.search.parameters import FILTER_PARAMETERS, SearchDep
from archive.items import count
from archive.search import alerts
from archive.search.request import Search
from archive.search.results import Searcher
from archive.tables import Alert, SavedSearch

router = APIRouter(tags=["Saved searches"])
ALERTS_PER_PAGE = 20


class SavedOut(BaseModel):
    id: int
    name: str
    parameters: str = Field(description="The search's query string")

    @classmethod
    def of(cls, saved: SavedSearch) -> Self:
        return cls(id=saved.id, name=saved.name, parameters=str(_address(saved)))


class AlertOut(BaseModel):
    id: int
    search: SavedOut
    item_id: str
    title: str
    start: float | None = Field(description="In live speech, the second at which it was said")
    url: str = Field(description="The page that plays it")
    raised_at: datetime
    read: bool


class InboxOut(Listing[AlertOut]):
    unread: int


def _address(saved: SavedSearch) -> Address:
    return Address(Search.from_parameters(saved.parameters))


@router.post(f"{API}/searches", status_code=201, openapi_extra=FILTER_PARAMETERS)
def save_search(
    services: ServicesDep, viewer: ViewerDep, asked: SearchDep, name: str = ""
) -> SavedOut:
    """Takes a search's parameters. Each new item that matches then raises one alert, and so does
    each sentence of live speech."""
    with services.archive.database.read() as db:
        searcher = Searcher(services.archive, db, viewer, asked, services.embed)
        searcher.page(0, 0, 0)
    probe = searcher.meaning.probe if searcher.meaning else None
    with services.archive.database.write() as db:
        return SavedOut.of(alerts.save_search(db, viewer, name, asked, probe))


@router.get(f"{API}/searches")
def list_searches(services: ServicesDep, viewer: ViewerDep) -> Listing[SavedOut]:
    """Your own."""
    with services.archive.database.read() as db:
        own = list(map(SavedOut.of, db.scalars(alerts.saved_searches(viewer))))
    return Listing(total=len(own), results=own)


@router.delete(f"{API}/searches/{{search_id}}", status_code=204)
def delete_search(services: ServicesDep, viewer: ViewerDep, search_id: Number) -> None:
    """With its alerts."""
    with services.archive.database.write() as db:
        db.delete(alerts.own_search(db, viewer, search_id))


@router.get(f"{API}/alerts")
def list_alerts(
    services: ServicesDep, viewer: ViewerDep, limit: Limit = 50, offset: Offset = 0
) -> InboxOut:
    """The newest first."""
    with services.archive.database.read() as db:
        query = alerts.inbox(viewer)
        results = [
            AlertOut(
                id=alert.id,
                search=SavedOut.of(alert.search),
                item_id=alert.item_id,
                title=alert.item.title,
                start=seconds(alert.start_ms),
                url=f"/items/{alert.item_id}"
                + ("" if alert.start_ms is None else f"?t={alert.start_ms / 1000}"),
                raised_at=instant(alert.raised_at),
                read=alert.is_read,
            )
            for alert in db.scalars(
                query.options(selectinload(Alert.item)).limit(limit).offset(offset)
            )
        ]
        return InboxOut(
            total=count(db, query), results=results, unread=alerts.count_unread(db, viewer)
        )


@router.post(f"{API}/alerts/{{alert_id}}/read", status_code=204)
def mark_read(services: ServicesDep, viewer: ViewerDep, alert_id: Number) -> None:
    """Marks it, and every earlier one, as read."""
    with services.archive.database.write() as db:
        own = alerts.inbox(viewer).with_only_columns(Alert.id).where(Alert.id <= alert_id)
        db.execute(update(Alert).where(Alert.id.in_(own)).values(is_read=True))


@router.get("/inbox", include_in_schema=False)
def inbox_page(
    request: Request, services: ServicesDep, viewer: ViewerDep, page: PageNumber = 1
) -> Response:
    with services.archive.database.read() as db:
        query = alerts.inbox(viewer)
        shown = db.scalars(query.limit(ALERTS_PER_PAGE).offset((page - 1) * ALERTS_PER_PAGE)).all()
        return render(
            request,
            "inbox.html",
            alerts=[
                (
                    each,
                    _address(each.search),
                    alerts.hit_for(services.archive, db, each),
                )
                for each in shown
            ],
            searches=[(s, _address(s)) for s in db.scalars(alerts.saved_searches(viewer))],
            total=count(db, query),
            page=page,
            per_page=ALERTS_PER_PAGE,
        )
