"""Reading and deleting items."""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session, selectinload

from archive.access import Viewer, changeable_item, readable_items
from archive.outbox import mark_changed
from archive.store import Archive
from archive.tables import Item, Removal, Segment, SegmentKind, Shot
from archive.voices.matching import hold_voices, match_speakers

WITH_DETAILS = (selectinload(Item.jobs), selectinload(Item.arrivals))
MAIN_TEXT = (SegmentKind.SPEECH, SegmentKind.DOCUMENT)
# Time for a stage that was running to notice, and stop writing in the folder.
SECOND_REMOVAL_S = 60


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


def delete_item(archive: Archive, viewer: Viewer, item_id: str) -> None:
    with archive.database.write() as db:
        hold_voices(db)
        item = changeable_item(db, viewer, item_id)
        shaped_a_voice = any(speaker.is_confirmed for speaker in item.speakers)
        mark_changed(db, item)
        db.add(Removal(folder=item_id, due_at=time.time() + SECOND_REMOVAL_S))
        db.execute(delete(Item).where(Item.id == item_id))
        if shaped_a_voice:
            match_speakers(db)
    archive.media.remove(item_id)


def remove_due_folders(archive: Archive) -> None:
    """Clear away abandoned drafts, and whatever deleted items left."""
    due = select(Removal).where(Removal.due_at < time.time())
    with archive.database.read() as db:
        folders = [removal.folder for removal in db.scalars(due)]
    for folder in folders:
        # The lock keeps a draft from being submitted while its file goes.
        with archive.database.write() as db:
            removal = db.scalar(due.where(Removal.folder == folder).with_for_update())
            if removal and archive.media.remove(folder):
                db.delete(removal)
