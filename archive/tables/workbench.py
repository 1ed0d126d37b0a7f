"""Analysts' own work."""

from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from archive.tables.base import NEVER_REUSE_IDS, Base, flag, part_of
from archive.tables.findings import Segment
from archive.tables.items import Item
from archive.tables.people import User
from archive.tables.voices import Speaker


class Edit(Base):
    """A change to some columns of a segment, of a speaker, or else of the item."""

    __tablename__ = "edits"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[str] = part_of("items.id", index=True)
    segment_id: Mapped[int | None] = part_of("segments.id", index=True)
    speaker_id: Mapped[int | None] = part_of("speakers.id", index=True)
    author: Mapped[str]
    at: Mapped[float]
    before: Mapped[dict[str, Any]]
    after: Mapped[dict[str, Any]]

    item: Mapped[Item] = relationship(viewonly=True)
    segment: Mapped[Segment | None] = relationship(viewonly=True)
    speaker: Mapped[Speaker | None] = relationship(viewonly=True)

    @property
    def subject(self) -> Segment | Speaker | Item:
        return self.segment or self.speaker or self.item


class Collection(Base):
    __tablename__ = "collections"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    owner_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    name: Mapped[str]
    description: Mapped[str]
    is_shared: Mapped[bool] = flag()
    created_at: Mapped[float]

    owner: Mapped[User] = relationship(lazy="joined", innerjoin=True)


class Clip(Base):
    """With neither times nor a page, it is the whole item. `quote` is never changed."""

    __tablename__ = "clips"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    collection_id: Mapped[int] = part_of("collections.id", index=True)
    item_id: Mapped[str] = part_of("items.id", index=True)
    start_ms: Mapped[int | None]
    end_ms: Mapped[int | None]
    page: Mapped[int | None]
    quote: Mapped[list[dict[str, Any]]]
    comment: Mapped[str]
    author: Mapped[str]
    added_at: Mapped[float]

    item: Mapped[Item] = relationship(viewonly=True)

    @property
    def shown_ms(self) -> int:
        """The moment whose key frame stands for it."""
        start_ms, end_ms = self.start_ms or 0, self.end_ms
        return (start_ms + (self.item.duration_ms if end_ms is None else end_ms)) // 2
