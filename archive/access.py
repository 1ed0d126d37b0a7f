"""Who may read and change what."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import BindParameter, ColumnElement, Select, select
from sqlalchemy.orm import Session

from archive.errors import NotAllowedError, NotFoundError
from archive.tables import Collection, Item, Reader, Voice

Role = Literal["administrator", "analyst", "viewer"]
ADMINISTRATOR, VIEWER = "administrator", "viewer"
TEAM = "team"
# Put before each reader of an item in the trash, which every read and both indexes then pass over.
TRASH_MARK = "trash-"
READ_ONLY = "A viewer can search, read and export, but not change anything."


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
    def trash_keys(self) -> tuple[str, ...]:
        return tuple(TRASH_MARK + key for key in self.reader_keys)

    @property
    def is_administrator(self) -> bool:
        return self.role == ADMINISTRATOR

    @property
    def may_edit(self) -> bool:
        return self.role != VIEWER

    def may_manage(self, owned: Item | Voice | Collection) -> bool:
        """To delete it, and to say who may open it."""
        return self.is_administrator or (self.may_edit and owned.owner_id == self.id)


def personal_key(user_id: int) -> str:
    return f"user-{user_id}"


def is_open_to(reader_keys: Sequence[str] | BindParameter[Any]) -> ColumnElement[bool]:
    return Item.readers.any(Reader.reader.in_(reader_keys))


def readable_items(viewer: Viewer) -> Select[Item]:
    """Every read of items on a user's behalf starts from this."""
    return select(Item).where(is_open_to(viewer.reader_keys))


def one_item(db: Session, among: Select[Item], item_id: str, lock: bool = False) -> Item:
    query = among.where(Item.id == item_id)
    item = db.scalar(query.with_for_update(of=Item) if lock else query)
    if item is None:
        raise NotFoundError("There is no such item. It may have been deleted.")
    return item


def readable_item(db: Session, viewer: Viewer, item_id: str) -> Item:
    return one_item(db, readable_items(viewer), item_id)


def changeable_item(db: Session, viewer: Viewer, item_id: str) -> Item:
    """The item, locked until the transaction ends."""
    item = one_item(db, readable_items(viewer), item_id, lock=True)
    if not viewer.may_edit:
        raise NotAllowedError(READ_ONLY)
    return item


def check_manages(viewer: Viewer, owned: Item | Voice | Collection) -> None:
    if not viewer.may_manage(owned):
        what = type(owned).__name__.lower()
        raise NotAllowedError(f"Only the {what}'s owner or an administrator may do that.")
