"""Who may read and change what."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import BindParameter, ColumnElement, Select, select
from sqlalchemy.orm import Session

from archive.errors import NotAllowedError, NotFoundError
from archive.tables import Item, Reader, Voice

ADMINISTRATOR = "administrator"
TEAM = "team"


@dataclass(frozen=True)
class Viewer:
    id: int
    name: str
    role: str

    @property
    def reader_keys(self) -> tuple[str, ...]:
        """An item is open to the viewer when its readers include any of these."""
        return TEAM, personal_key(self.id)

    @property
    def is_administrator(self) -> bool:
        return self.role == ADMINISTRATOR

    def may_change(self, owned: Item | Voice) -> bool:
        return self.is_administrator or owned.owner_id == self.id


def personal_key(user_id: int) -> str:
    return f"user-{user_id}"


def is_open_to(reader_keys: Sequence[str] | BindParameter[Any]) -> ColumnElement[bool]:
    return Item.readers.any(Reader.reader.in_(reader_keys))


def readable_items(viewer: Viewer) -> Select[Item]:
    """Every read of items on a user's behalf starts from this."""
    return select(Item).where(is_open_to(viewer.reader_keys))


def readable_item(db: Session, viewer: Viewer, item_id: str, lock: bool = False) -> Item:
    query = readable_items(viewer).where(Item.id == item_id)
    item = db.scalar(query.with_for_update(of=Item) if lock else query)
    if item is None:
        raise NotFoundError("There is no such item. It may have been deleted.")
    return item


def changeable_item(db: Session, viewer: Viewer, item_id: str) -> Item:
    """The item, locked until the transaction ends."""
    item = readable_item(db, viewer, item_id, lock=True)
    if not viewer.may_change(item):
        raise NotAllowedError("Only the item's owner or an administrator may change it.")
    return item
