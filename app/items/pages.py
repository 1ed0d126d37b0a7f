from contextlib import suppress

from fastapi import APIRouter, Request, Response

from app.context import PageNumber, ServicesDep, ViewerDep
from app.items.facts import media_facts
from app.items.transcript import transcript_lines
from app.rendering import render
from archive import items
from archive.access import readable_item
from archive.errors import BadInputError
from archive.search.results import spots_in_item

router = APIRouter(include_in_schema=False)
ITEMS_PER_PAGE = 24


@router.get("/")
def library(
    request: Request, services: ServicesDep, viewer: ViewerDep, page: PageNumber = 1
) -> Response:
    with services.archive.database.read() as db:
        total, shown = items.list_items(db, viewer, ITEMS_PER_PAGE, (page - 1) * ITEMS_PER_PAGE)
        return render(
            request, "library.html", total=total, items=shown, page=page, per_page=ITEMS_PER_PAGE
        )


@router.get("/items/{item_id}")
def item_page(
    request: Request, services: ServicesDep, viewer: ViewerDep, item_id: str, q: str = ""
) -> Response:
    with services.archive.database.read() as db:
        item, spots = readable_item(db, viewer, item_id), []
        with suppress(BadInputError):
            spots = spots_in_item(db, item, q)
        lines = transcript_lines(db.scalars(items.segments_of(item.id)), spots)
        return render(
            request,
            "item.html",
            item=item,
            facts=media_facts(item.info),
            lines=lines,
            paused=services.archive.media.trouble(),
        )


@router.get("/items/{item_id}/progress")
def item_progress(
    request: Request, services: ServicesDep, viewer: ViewerDep, item_id: str
) -> Response:
    with services.archive.database.read() as db:
        item, paused = readable_item(db, viewer, item_id), services.archive.media.trouble()
        return render(request, "progress.html", item=item, paused=paused)
