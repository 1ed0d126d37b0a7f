"""Brings the index in line with the database."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sqlalchemy import delete, func, insert, select, update
from sqlalchemy.orm import Session, selectinload

from archive.database import take_turn
from archive.item_status import outcome
from archive.items import WITH_DETAILS
from archive.jobs import is_active
from archive.search.alerts import raise_alerts
from archive.search.documents import build_document, stamp_of
from archive.store import Archive
from archive.tables import Item, OutboxEntry, StoredTermMap
from archive.webhooks import announce

BATCH_ENTRIES = 64
INDEXED_WITHIN_S = 3


def index_pending(archive: Archive) -> bool:
    """Apply one batch from the outbox, and say whether there was any.

    Entries go only after the index has committed, so a crash in between repeats the work.
    """
    with _sole_indexer(archive):
        return _index_batch(archive)


@contextmanager
def _sole_indexer(archive: Archive) -> Iterator[None]:
    """Two at once could write an item's older state last. Embedded, the data lock does this."""
    with ExitStack() as held:
        if archive.settings.is_full_stack:
            take_turn(held.enter_context(archive.database.write()), "index")
        yield


def _index_batch(archive: Archive) -> bool:
    with archive.database.read() as db:
        oldest = select(OutboxEntry.item_id).order_by(OutboxEntry.is_change.desc(), OutboxEntry.id)
        ids = set(db.scalars(oldest.limit(BATCH_ENTRIES)))
        if not ids:
            return False
        entries = db.scalars(select(OutboxEntry).where(OutboxEntry.item_id.in_(ids))).all()
        related = (*WITH_DETAILS, selectinload(Item.speakers))
        items = db.scalars(select(Item).options(*related).where(Item.id.in_(ids))).all()
        built = [build_document(db, item) for item in items]
    with archive.database.write() as db:
        db.execute(delete(StoredTermMap).where(StoredTermMap.item_id.in_(ids)))
        db.add_all(StoredTermMap(item_id=document.id, terms=placed) for document, placed in built)
    documents = [document for document, _ in built]
    archive.vectors.follow(ids, afresh={entry.item_id for entry in entries if not entry.is_change})
    archive.index.update(documents, sorted(ids - {document.id for document in documents}))
    raise_alerts(archive, items)
    with archive.database.write() as db:
        db.execute(delete(OutboxEntry).where(OutboxEntry.id.in_([each.id for each in entries])))
        for item in sorted(items, key=lambda each: each.id):
            if item.awaits_announcement and not is_active(item):
                _announce_finished(db, item)
    return True


def _announce_finished(db: Session, item: Item) -> None:
    """Unless it has changed again, in which case it comes by once more."""
    unchanged = update(Item).filter_by(id=item.id, revision=item.revision)
    if db.scalar(unchanged.values(awaits_announcement=False).returning(Item.id)):
        announce(db, "item.finished", id=item.id, status=outcome(item))


def wait_until_indexed(archive: Archive, item_id: str) -> None:
    """So that a search straight after a change finds it. It gives up if the index is behind."""
    deadline = time.monotonic() + INDEXED_WITHIN_S
    while time.monotonic() < deadline:
        with archive.database.read() as db:
            if not db.scalar(select(Item.awaits_indexing).where(Item.id == item_id)):
                return
        time.sleep(0.02)


def outbox_length(db: Session) -> int:
    return db.scalars(select(func.count()).select_from(OutboxEntry)).one()


def queue_differences(archive: Archive, everything: bool = False) -> int:
    """Queue each item that the index has wrongly, or lacks, or should not have. Return how many."""
    indexed = archive.index.stamps()
    with archive.database.read() as db:
        rows = db.execute(select(Item.id, Item.revision))
        wanted = {item_id: stamp_of(revision) for item_id, revision in rows}
    ids = [i for i in wanted | indexed if everything or wanted.get(i) != indexed.get(i)]
    if ids:
        with archive.database.write() as db:
            db.execute(insert(OutboxEntry), [{"item_id": i, "is_change": False} for i in ids])
    return len(ids)
