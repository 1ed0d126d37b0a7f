"""An item's shots, names and topics."""

from fastapi import APIRouter
from pydantic import BaseModel

from app.context import API, Limit, Listing, Offset, ServicesDep, ViewerDep
from app.items.schemas import seconds
from archive import items
from archive.access import readable_item
from archive.mentions import entities_of

router = APIRouter(prefix=f"{API}/items", tags=["Items"])


class ShotOut(BaseModel):
    start: float
    end: float
    keyframe_time: float | None
    keyframe_url: str | None


class MentionOut(BaseModel):
    segment_id: int
    start: float | None
    page: int | None


class EntityOut(BaseModel):
    kind: str
    name: str
    moments: list[MentionOut]


@router.get("/{item_id}/shots")
def list_shots(
    services: ServicesDep, viewer: ViewerDep, item_id: str, limit: Limit = 1000, offset: Offset = 0
) -> Listing[ShotOut]:
    """In order, each with its key frame."""
    with services.archive.database.read() as db:
        query = items.shots_of(readable_item(db, viewer, item_id).id)
        frames = f"{API}/items/{item_id}/keyframes"
        results = [
            ShotOut(
                start=shot.start_ms / 1000,
                end=shot.end_ms / 1000,
                keyframe_time=seconds(shot.key_ms),
                keyframe_url=None if shot.key_ms is None else f"{frames}/{shot.start_ms}",
            )
            for shot in db.scalars(query.limit(limit).offset(offset))
        ]
        return Listing(total=items.count(db, query), results=results)


@router.get("/{item_id}/entities")
def list_entities(
    services: ServicesDep, viewer: ViewerDep, item_id: str, limit: Limit = 1000, offset: Offset = 0
) -> Listing[EntityOut]:
    """People, places, organisations and topics, each kind with its most mentioned first."""
    with services.archive.database.read() as db:
        found = entities_of(db, readable_item(db, viewer, item_id).id)
    results = [
        EntityOut(
            kind=entity.kind,
            name=entity.name,
            moments=[
                MentionOut(segment_id=at.segment_id, start=seconds(at.start_ms), page=at.page)
                for at in entity.places
            ],
        )
        for entity in found[offset : offset + limit]
    ]
    return Listing(total=len(found), results=results)
