"""Deleted items wait here until they are restored or purged."""

import time

from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

from archive import jobs
from archive.access import TRASH_MARK, Viewer, changeable_item, check_manages, is_open_to, one_item
from archive.errors import ConflictError
from archive.outbox import mark_changed
from archive.sharing import set_readers
from archive.store import Archive
from archive.tables import Clip, Item, Removal
from archive.voices.matching import hold_voices, match_speakers, voices_shaped_by

# Time for a stage that was running to notice, and stop writing in the folder.
SECOND_REMOVAL_S = 60


def trashed_items(viewer: Viewer) -> Select[Item]:
    """Those that the viewer may restore, the last deleted first."""
    query = select(Item).where(is_open_to(viewer.trash_keys)).order_by(Item.trashed_at.desc())
    return query if viewer.is_administrator else query.filter_by(owner_id=viewer.id)


def citations(db: Session, item_ids: list[str]) -> dict[str, int]:
    """How many collections cite each, whoever's they are."""
    counted = select(Clip.item_id, func.count(Clip.collection_id.distinct())).group_by(Clip.item_id)
    return dict.fromkeys(item_ids, 0) | dict(
        iter(db.execute(counted.where(Clip.item_id.in_(item_ids))))
    )


def move_to_trash(db: Session, viewer: Viewer, item_id: str) -> None:
    hold_voices(db)
    check_manages(viewer, item := changeable_item(db, viewer, item_id))
    item.trashed_at = time.time()
    jobs.set_paused(item, True)
    set_readers(db, item, [TRASH_MARK + each.reader for each in item.readers])


def restore(db: Session, viewer: Viewer, item_id: str) -> None:
    hold_voices(db)
    item = one_item(db, trashed_items(viewer), item_id, lock=True)
    item.trashed_at = None
    jobs.set_paused(item, False)
    set_readers(db, item, [each.reader.removeprefix(TRASH_MARK) for each in item.readers])


def purge(archive: Archive, viewer: Viewer, item_id: str, force: bool = False) -> None:
    """For good, whether it is in the trash or not."""
    with archive.database.write() as db:
        hold_voices(db)
        anywhere = select(Item).where(is_open_to(viewer.reader_keys + viewer.trash_keys))
        check_manages(viewer, item := one_item(db, anywhere, item_id, lock=True))
        if not force and citations(db, [item_id])[item_id]:
            raise ConflictError(
                "A collection cites this item, and would lose those clips. "
                "Send force=true to purge it all the same."
            )
        erase(db, item)
    archive.media.remove(item_id)


def erase(db: Session, item: Item) -> None:
    """Its rows now, and its folder soon. The caller holds the voices, and the item's lock."""
    shaped = voices_shaped_by(item)
    mark_changed(db, item)
    db.add(Removal(folder=item.id, due_at=time.time() + SECOND_REMOVAL_S))
    db.execute(delete(Item).where(Item.id == item.id))
    if shaped:
        match_speakers(db, changed_voices=shaped)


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
