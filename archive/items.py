"""Reading items."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session, selectinload

from archive.access import Viewer, readable_items
from archive.tables import Item, Segment, SegmentKind, Shot

WITH_DETAILS = (selectinload(Item.jobs), selectinload(Item.arrivals), selectinload(Item.readers))
MAIN_TEXT = (SegmentKind.SPEECH, SegmentKind.DOCUMENT)


def count(db: Session, query: Select[Any]) -> int:
    ids = query.with_only_columns(func.count(), maintain_column_froms=True)
    return db.scalars(ids.order_by(None)).one()


def list_items(db: Session, viewer: Viewer, limit: int, offset: int) -> tuple[int, Sequence[Item]]:
    """The newest first."""
    query = readable_items(viewer).order_by(Item.ingested_at.desc(), Item.id)
    page = query.options(*WITH_DETAILS).limit(limit).offset(offset)
    return count(db, query), db.scalars(page).all()


def segments_of(item_id: str, kinds: Sequence[str] = MAIN_TEXT) -> Select[Segment]:
    own = select(Segment).where(Segment.item_id == item_id, Segment.kind.in_(kinds))
    return own.order_by(Segment.page, Segment.start_ms, Segment.id)


def shots_of(item_id: str) -> Select[Shot]:
    return select(Shot).where(Shot.item_id == item_id).order_by(Shot.start_ms)


def key_frame_shot(db: Session, item_id: str, time_ms: int) -> int | None:
    """The start of the shot whose key frame stands for that moment."""
    begun = select(Shot.start_ms).filter_by(item_id=item_id).where(Shot.start_ms <= time_ms)
    return db.scalar(begun.where(Shot.key_ms.is_not(None)).order_by(Shot.start_ms.desc()).limit(1))
