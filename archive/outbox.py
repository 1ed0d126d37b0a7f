"""Notes, in the transaction that changes an item, that the index must follow."""

from sqlalchemy.orm import Session

from archive.tables import Item, OutboxEntry


def mark_changed(db: Session, item: Item) -> None:
    """The caller holds the item's lock."""
    item.revision = (item.revision or 0) + 1
    db.add(OutboxEntry(item_id=item.id))
