from datetime import datetime

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from app.context import API, Limit, Listing, Offset, PageNumber, ServicesDep, ViewerDep, instant
from app.items.api import get_item
from app.items.schemas import ItemOut
from app.rendering import render
from archive import trash
from archive.items import count
from archive.search.indexer import wait_until_indexed

router = APIRouter(tags=["Items"])
ITEMS_PER_PAGE = 50


class TrashedOut(BaseModel):
    id: str
    title: str
    kind: str
    size: int
    deleted_at: datetime
    cited_by: int = Field(description="How many collections would lose clips if it were purged")


@router.get(f"{API}/trash")
def list_trash(
    services: ServicesDep, viewer: ViewerDep, limit: Limit = 50, offset: Offset = 0
) -> Listing[TrashedOut]:
    """The deleted items that you may restore. They stay until someone purges them."""
    with services.archive.database.read() as db:
        query = trash.trashed_items(viewer)
        page = db.scalars(query.limit(limit).offset(offset)).all()
        cited = trash.citations(db, [item.id for item in page])
        results = [
            TrashedOut(
                id=item.id,
                title=item.title,
                kind=item.kind,
                size=item.size,
                deleted_at=instant(item.trashed_at or 0),
                cited_by=cited[item.id],
            )
            for item in page
        ]
        return Listing(total=count(db, query), results=results)


@router.post(f"{API}/items/{{item_id}}/restore")
def restore_item(services: ServicesDep, viewer: ViewerDep, item_id: str) -> ItemOut:
    """Out of the trash, for the same readers as before. Unfinished stages go on."""
    with services.archive.database.write() as db:
        trash.restore(db, viewer, item_id)
    services.announce()
    wait_until_indexed(services.archive, item_id)
    return get_item(services, viewer, item_id)


@router.get("/trash", include_in_schema=False)
def trash_page(
    request: Request, services: ServicesDep, viewer: ViewerDep, page: PageNumber = 1
) -> Response:
    found = list_trash(services, viewer, ITEMS_PER_PAGE, (page - 1) * ITEMS_PER_PAGE)
    return render(request, "trash.html", trashed=found, page=page, per_page=ITEMS_PER_PAGE)
