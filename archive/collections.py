"""Collections of items and clips. Each reader sees only the clips whose items they may open."""

import time
from typing import Any

from sqlalchemy import Select, or_, select
from sqlalchemy.orm import Session, selectinload

from archive.access import Viewer, is_open_to, readable_item
from archive.errors import BadInputError, NotAllowedError, NotFoundError
from archive.items import MAIN_TEXT, segments_of
from archive.spans import Span
from archive.tables import Clip, Collection, Segment, SegmentKind
from archive.typed_text import MAX_PROSE_LENGTH, limited, required

MAX_QUOTED = 2000


def visible_collections(viewer: Viewer) -> Select[Collection]:
    is_open = or_(Collection.is_shared, Collection.owner_id == viewer.id)
    return select(Collection).where(is_open).order_by(Collection.id.desc())


def visible_collection(db: Session, viewer: Viewer, collection_id: int) -> Collection:
    found = db.scalar(visible_collections(viewer).where(Collection.id == collection_id))
    if found is None:
        raise NotFoundError("There is no such collection. It may have been deleted.")
    return found


def describe(
    collection: Collection, name: str | None, description: str | None, is_shared: bool | None
) -> None:
    if name is not None:
        collection.name = required("name", name)
    if description is not None:
        collection.description = limited("description", description, MAX_PROSE_LENGTH)
    if is_shared is not None:
        collection.is_shared = is_shared


def visible_clips(viewer: Viewer) -> Select[Clip]:
    """Those of items in the trash too, since a clip's words are its own."""
    is_open = Clip.item.has(is_open_to(viewer.reader_keys + viewer.trash_keys))
    return select(Clip).where(is_open).order_by(Clip.id)


def clips_in(viewer: Viewer, collection: Collection) -> Select[Clip]:
    own = visible_clips(viewer).filter_by(collection_id=collection.id)
    return own.options(selectinload(Clip.item))


def changeable_clip(db: Session, viewer: Viewer, collection_id: int, clip_id: int) -> Clip:
    collection = visible_collection(db, viewer, collection_id)
    clip = db.scalar(clips_in(viewer, collection).filter_by(id=clip_id))
    if clip is None:
        raise NotFoundError("The collection has no such clip.")
    if clip.author != viewer.name and not viewer.may_manage(collection):
        raise NotAllowedError(
            "Only whoever added a clip, or the collection's owner, may change it."
        )
    return clip


def add_clip(
    db: Session,
    viewer: Viewer,
    collection: Collection,
    item_id: str,
    place: tuple[float | None, float | None, int | None],
    segment_ids: list[int],
    comment: str,
) -> Clip:
    """It quotes the sentences that are named, or else those at its place."""
    item = readable_item(db, viewer, item_id)
    span, quoted = Span.within(item, *place), list[Segment]()
    if segment_ids:
        named = segments_of(item.id, list(SegmentKind)).where(Segment.id.in_(segment_ids))
        if len(quoted := list(db.scalars(named))) < len(set(segment_ids)):
            raise NotFoundError("The item has no such sentence. It may have been processed again.")
        if span.is_whole and item.kind == "document":
            span = Span(page=quoted[0].page)
        elif span.is_whole:
            span = Span(quoted[0].start_ms, max(each.end_ms or 0 for each in quoted))
    elif not span.is_whole:
        during = (Segment.start_ms < (span.end_ms or 0)) & (Segment.end_ms > (span.start_ms or 0))
        there = segments_of(item.id, MAIN_TEXT).where(
            Segment.page == span.page if span.page else during
        )
        quoted = list(db.scalars(there.limit(MAX_QUOTED + 1)))
    if len(quoted) > MAX_QUOTED:
        raise BadInputError(f"A clip quotes up to {MAX_QUOTED:,} sentences. Add the whole item.")
    clip = Clip(
        collection_id=collection.id,
        item_id=item.id,
        quote=[_wording(segment) for segment in quoted],
        comment=limited("comment", comment, MAX_PROSE_LENGTH),
        author=viewer.name,
        added_at=time.time(),
        **span._asdict(),
    )
    db.add(clip)
    db.flush()
    return clip


def _wording(segment: Segment) -> dict[str, Any]:
    return {
        "segment_id": segment.id,
        "kind": segment.kind,
        "start": None if segment.start_ms is None else segment.start_ms / 1000,
        "page": segment.page,
        "speaker": segment.speaker.shown_name if segment.speaker else None,
        "language": segment.language,
        "text": segment.text,
        "english": segment.english,
        "english_kind": segment.english_status,
        "english_stale": segment.is_stale,
    }
