"""Notes, in the transaction that changes an item, that the index must follow."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.tables import Item, OutboxEntry


def mark_changed(db: Session, item: Item) -> None:
    """The caller holds the item's lock."""
    item.revision = (item.revision or 0) + 1
    db.add(OutboxEntry(item_id=item.id))


def mark_all_changed(db: Session, item_ids: set[str]) -> None:
    """Takes their locks."""
    for item_id in sorted(item_ids):
        db.flush()
        query = select(Item).filter_by(id=item_id).with_for_update(of=Item)
        if item := db.scalar(query.execution_options(populate_existing=True)):
            mark_changed(db, item)
