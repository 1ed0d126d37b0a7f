"""Reading and deleting items."""

import time
from collections.abc import Sequence

from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session, selectinload

from archive.access import Viewer, changeable_item, readable_items
from archive.outbox import mark_changed
from archive.store import Archive
from archive.tables import Item, Job, JobState, Removal, Segment

WITH_DETAILS = (selectinload(Item.jobs), selectinload(Item.arrivals))
# Time for a stage that was running to notice, and stop writing in the folder.
SECOND_REMOVAL_S = 60


def count(db: Session, query: Select[Item] | Select[Segment]) -> int:
    ids = query.with_only_columns(func.count(), maintain_column_froms=True)
    return db.scalars(ids.order_by(None)).one()


def list_items(db: Session, viewer: Viewer, limit: int, offset: int) -> tuple[int, Sequence[Item]]:
    """The newest first."""
    query = readable_items(viewer).order_by(Item.ingested_at.desc(), Item.id)
    page = query.options(*WITH_DETAILS).limit(limit).offset(offset)
    return count(db, query), db.scalars(page).all()


def count_unfinished(db: Session, viewer: Viewer) -> int:
    """Items in which a search may miss something, because a stage has not run to its end."""
    unfinished = select(Job.item_id).where(Job.state.in_(set(JobState) - {JobState.DONE}))
    return count(db, readable_items(viewer).where(Item.id.in_(unfinished)))


def segments_of(item_id: str) -> Select[Segment]:
    return select(Segment).where(Segment.item_id == item_id).order_by(Segment.start_ms, Segment.id)


def delete_item(archive: Archive, viewer: Viewer, item_id: str) -> None:
    with archive.database.write() as db:
        mark_changed(db, changeable_item(db, viewer, item_id))
        db.add(Removal(folder=item_id, due_at=time.time() + SECOND_REMOVAL_S))
        db.execute(delete(Item).where(Item.id == item_id))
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
