from fastapi import APIRouter

from app.context import API, Limit, Listing, Offset, ServicesDep, ViewerDep
from app.items.schemas import ItemOut, SegmentOut
from archive import items, jobs, trash
from archive.access import changeable_item, readable_item
from archive.tables import SegmentKind

router = APIRouter(prefix=f"{API}/items", tags=["Items"])


@router.get("")
def list_items(
    services: ServicesDep, viewer: ViewerDep, limit: Limit = 50, offset: Offset = 0
) -> Listing[ItemOut]:
    """The newest first."""
    with services.archive.database.read() as db:
        total, page = items.list_items(db, viewer, limit, offset)
        return Listing(total=total, results=ItemOut.of_all(db, page))


@router.get("/{item_id}")
def get_item(services: ServicesDep, viewer: ViewerDep, item_id: str) -> ItemOut:
    """With its status and its stages."""
    with services.archive.database.read() as db:
        return ItemOut.of_all(db, [readable_item(db, viewer, item_id)])[0]


@router.delete("/{item_id}", status_code=204)
def delete_item(
    services: ServicesDep, viewer: ViewerDep, item_id: str, purge: bool = False, force: bool = False
) -> None:
    """Move it to the trash; or with `purge`, remove it and all its files, from there too.

    An item that a collection cites is purged only with `force`.
    """
    if purge:
        trash.purge(services.archive, viewer, item_id, force)
    else:
        with services.archive.database.write() as db:
            trash.move_to_trash(db, viewer, item_id)
    services.announce()


@router.post("/{item_id}/cancel")
def cancel_item(services: ServicesDep, viewer: ViewerDep, item_id: str) -> ItemOut:
    """Stop its unfinished stages. What they saved so far stays."""
    with services.archive.database.write() as db:
        jobs.cancel(db, changeable_item(db, viewer, item_id))
    services.announce()
    return get_item(services, viewer, item_id)


@router.post("/{item_id}/retry")
def retry_item(services: ServicesDep, viewer: ViewerDep, item_id: str) -> ItemOut:
    """Go on with its failed and cancelled stages, from where they stopped."""
    with services.archive.database.write() as db:
        jobs.retry(db, changeable_item(db, viewer, item_id))
    services.announce()
    return get_item(services, viewer, item_id)


@router.get("/{item_id}/segments")
def list_segments(
    services: ServicesDep,
    viewer: ViewerDep,
    item_id: str,
    kind: SegmentKind | None = None,
    limit: Limit = 1000,
    offset: Offset = 0,
) -> Listing[SegmentOut]:
    """A sentence at a time: the transcript or the document, unless `kind` asks for other text."""
    with services.archive.database.read() as db:
        item = readable_item(db, viewer, item_id)
        query = items.segments_of(item.id, [kind] if kind else items.MAIN_TEXT)
        page = db.scalars(query.limit(limit).offset(offset))
        return Listing(total=items.count(db, query), results=[SegmentOut.of(s) for s in page])
