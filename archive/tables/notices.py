"""Who is to be told of what."""

from typing import Any

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from archive.tables.base import NEVER_REUSE_IDS, Base, counter, part_of
from archive.tables.items import Item
from archive.tables.people import User


class SavedSearch(Base):
    __tablename__ = "saved_searches"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int] = part_of("users.id", index=True)
    name: Mapped[str]
    # Each is a name and a value, as in the search's address.
    parameters: Mapped[list[list[Any]]]
    # The meaning that it looks for, so that the indexer needs no model.
    model: Mapped[str | None]
    vector: Mapped[bytes | None]
    saved_at: Mapped[float]

    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)


class Alert(Base):
    """A new item matched a saved search. The row stays once read, so that it is raised once."""

    __tablename__ = "alerts"
    __table_args__ = (UniqueConstraint("search_id", "item_id", "start_ms"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    search_id: Mapped[int] = part_of("saved_searches.id")
    item_id: Mapped[str] = part_of("items.id", index=True)
    # In live speech each sentence raises its own.
    start_ms: Mapped[int | None]
    raised_at: Mapped[float]
    is_read: Mapped[bool] = mapped_column(default=False)

    search: Mapped[SavedSearch] = relationship(lazy="joined", innerjoin=True)
    item: Mapped[Item] = relationship()


class Webhook(Base):
    __tablename__ = "webhooks"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    url: Mapped[str]
    secret: Mapped[str]
    events: Mapped[list[str]]


class Delivery(Base):
    """`due_at` is None once it has arrived or been given up."""

    __tablename__ = "deliveries"

    id: Mapped[str] = mapped_column(primary_key=True)
    webhook_id: Mapped[int] = part_of("webhooks.id", index=True)
    event: Mapped[str]
    body: Mapped[str]
    created_at: Mapped[float] = mapped_column(index=True)
    due_at: Mapped[float | None] = mapped_column(index=True)
    attempts: Mapped[int] = counter()
    error: Mapped[str | None]

    webhook: Mapped[Webhook] = relationship()
