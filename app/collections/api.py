import time
from collections.abc import Sequence

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from sqlalchemy import func
from sqlalchemy.orm import Session

from app.collections.report import report
from app.collections.schemas import (
    ClipChange,
    ClipOut,
    CollectionChange,
    CollectionOut,
    NewClip,
    NewCollection,
)
from app.context import API, Limit, Listing, Number, Offset, PageNumber, ServicesDep, ViewerDep
from app.exports.cues import Side
from app.exports.downloads import download
from app.rendering import render
from archive import collections
from archive.access import Viewer, check_manages
from archive.items import count
from archive.tables import Clip, Collection
from archive.typed_text import MAX_PROSE_LENGTH, limited, one_line

router = APIRouter(tags=["Collections"])
ONE = f"{API}/collections/{{collection_id}}"
CLIPS_PER_PAGE = 50


def _described(db: Session, viewer: Viewer, found: Sequence[Collection]) -> list[CollectionOut]:
    own = collections.visible_clips(viewer).where(Clip.collection_id.in_([c.id for c in found]))
    counted = own.with_only_columns(Clip.collection_id, func.count()).group_by(Clip.collection_id)
    counts = dict(iter(db.execute(counted.order_by(None))))
    return [CollectionOut.of(each, counts.get(each.id, 0)) for each in found]


@router.get(f"{API}/collections")
def list_collections(
    services: ServicesDep, viewer: ViewerDep, limit: Limit = 1000, offset: Offset = 0
) -> Listing[CollectionOut]:
    """Your own and the shared ones, the newest first."""
    with services.archive.database.read() as db:
        query = collections.visible_collections(viewer)
        page = db.scalars(query.limit(limit).offset(offset)).all()
        return Listing(total=count(db, query), results=_described(db, viewer, page))


@router.post(f"{API}/collections", status_code=201)
def create_collection(
    services: ServicesDep, viewer: ViewerDep, given: NewCollection
) -> CollectionOut:
    """It is yours alone unless it is `shared`."""
    with services.archive.database.write() as db:
        collection = Collection(owner_id=viewer.id, created_at=time.time())
        collections.describe(collection, given.name, given.description, given.shared)
        db.add(collection)
    return get_collection(services, viewer, collection.id)


@router.get(ONE)
def get_collection(
    services: ServicesDep, viewer: ViewerDep, collection_id: Number
) -> CollectionOut:
    """Without its clips."""
    with services.archive.database.read() as db:
        return _described(db, viewer, [collections.visible_collection(db, viewer, collection_id)])[
            0
        ]


@router.patch(ONE)
def change_collection(
    services: ServicesDep, viewer: ViewerDep, collection_id: Number, change: CollectionChange
) -> CollectionOut:
    """For its owner or an administrator."""
    with services.archive.database.write() as db:
        check_manages(viewer, found := collections.visible_collection(db, viewer, collection_id))
        collections.describe(found, change.name, change.description, change.shared)
        return _described(db, viewer, [found])[0]


@router.delete(ONE, status_code=204)
def delete_collection(services: ServicesDep, viewer: ViewerDep, collection_id: Number) -> None:
    """With its clips. Their items stay."""
    with services.archive.database.write() as db:
        check_manages(viewer, found := collections.visible_collection(db, viewer, collection_id))
        db.delete(found)


@router.get(f"{ONE}/clips")
def list_clips(
    services: ServicesDep,
    viewer: ViewerDep,
    collection_id: Number,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Listing[ClipOut]:
    """In the order in which they were added."""
    with services.archive.database.read() as db:
        found = collections.visible_collection(db, viewer, collection_id)
        query = collections.clips_in(viewer, found)
        page = db.scalars(query.limit(limit).offset(offset))
        return Listing(total=count(db, query), results=[ClipOut.of(clip) for clip in page])


@router.post(f"{ONE}/clips", status_code=201)
def add_clip(
    services: ServicesDep, viewer: ViewerDep, collection_id: Number, given: NewClip
) -> ClipOut:
    """It keeps the wording that its sentences have now."""
    with services.archive.database.write() as db:
        found = collections.visible_collection(db, viewer, collection_id)
        asked = one_line(given.item_id), (given.start, given.end, given.page), given.segment_ids
        return ClipOut.of(collections.add_clip(db, viewer, found, *asked, given.comment))


@router.patch(f"{ONE}/clips/{{clip_id}}")
def change_clip(
    services: ServicesDep,
    viewer: ViewerDep,
    collection_id: Number,
    clip_id: Number,
    change: ClipChange,
) -> ClipOut:
    """Only its comment can change."""
    with services.archive.database.write() as db:
        clip = collections.changeable_clip(db, viewer, collection_id, clip_id)
        clip.comment = limited("comment", change.comment, MAX_PROSE_LENGTH)
        return ClipOut.of(clip)


@router.delete(f"{ONE}/clips/{{clip_id}}", status_code=204)
def remove_clip(
    services: ServicesDep, viewer: ViewerDep, collection_id: Number, clip_id: Number
) -> None:
    """For whoever added it, or the collection's owner."""
    with services.archive.database.write() as db:
        db.delete(collections.changeable_clip(db, viewer, collection_id, clip_id))


@router.get(f"{ONE}/report", response_class=StreamingResponse)
def export_report(
    services: ServicesDep, viewer: ViewerDep, collection_id: Number, text: Side = "both"
) -> StreamingResponse:
    """DOCX, with quotes, times, key frames and each source's checksum."""
    with services.archive.database.read() as db:
        found = collections.visible_collection(db, viewer, collection_id)
        clips = db.scalars(collections.clips_in(viewer, found)).all()
        return download(
            found.name, "docx", [report(db, services.archive.media, found, clips, text)]
        )


@router.get("/collections", include_in_schema=False)
def collections_page(request: Request, services: ServicesDep, viewer: ViewerDep) -> Response:
    return render(request, "collections.html", found=list_collections(services, viewer).results)


@router.get("/collections/{collection_id}", include_in_schema=False)
def collection_page(
    request: Request,
    services: ServicesDep,
    viewer: ViewerDep,
    collection_id: Number,
    page: PageNumber = 1,
) -> Response:
    clips = list_clips(services, viewer, collection_id, CLIPS_PER_PAGE, (page - 1) * CLIPS_PER_PAGE)
    with services.archive.database.read() as db:
        found = collections.visible_collection(db, viewer, collection_id)
    paging = {"page": page, "per_page": CLIPS_PER_PAGE}
    return render(request, "collection.html", collection=found, clips=clips, **paging)
