"""Changes who may open an item."""

from collections.abc import Iterable, Sequence

from sqlalchemy import delete
from sqlalchemy.orm import Session

from archive.access import TEAM, Viewer, check_manages, personal_key
from archive.outbox import mark_changed
from archive.tables import Item, Reader
from archive.users import reader_keys
from archive.voices.matching import match_speakers, voices_shaped_by


def share(db: Session, viewer: Viewer, item: Item, names: Sequence[str]) -> None:
    """Its owner always stays among them."""
    keys = reader_keys(db, viewer, names)
    keys |= set() if TEAM in keys else {personal_key(item.owner_id)}
    if keys != {each.reader for each in item.readers}:
        check_manages(viewer, item)
        set_readers(db, item, keys)


def set_readers(db: Session, item: Item, keys: Iterable[str]) -> None:
    """The caller holds the voices' lock, and then the item's."""
    fresh = [Reader(item_id=item.id, reader=key) for key in keys]
    db.execute(delete(Reader).filter_by(item_id=item.id))
    db.expire(item, ["readers"])
    db.add_all(fresh)
    mark_changed(db, item)
    if item.speakers:
        match_speakers(db, item.id, voices_shaped_by(item))
