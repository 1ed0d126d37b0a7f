"""Files on their way in."""

from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from archive.tables.base import NEVER_REUSE_IDS, Base, flag, part_of


class Removal(Base):
    """A folder of media that no item claims: an upload not yet submitted, or a deleted item.

    The row is written before the folder is made or given up, so a crash never leaves one behind.
    """

    __tablename__ = "removals"

    folder: Mapped[str] = mapped_column(primary_key=True)
    due_at: Mapped[float] = mapped_column(index=True)


class Draft(Base):
    __tablename__ = "drafts"

    id: Mapped[str] = part_of("removals.folder", primary_key=True)
    owner_id: Mapped[int] = part_of("users.id", index=True)
    filename: Mapped[str]
    size: Mapped[int]
    sha256: Mapped[str]
    media: Mapped[dict[str, Any]]
    created_at: Mapped[float]


class Upload(Base):
    """A file that is sent in pieces. Its bytes so far are in the folder that has its id."""

    __tablename__ = "uploads"

    id: Mapped[str] = mapped_column(primary_key=True)
    owner_id: Mapped[int] = part_of("users.id", index=True)
    length: Mapped[int]
    described: Mapped[dict[str, Any]]
    is_whole: Mapped[bool] = flag()
    item_id: Mapped[str | None]
    expires_at: Mapped[float] = mapped_column(index=True)


class Batch(Base):
    __tablename__ = "batches"
    __table_args__ = (UniqueConstraint("owner_id", "request_key"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    owner_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    name: Mapped[str]
    request_key: Mapped[str]
    fingerprint: Mapped[str]
    # The details that its files share, and the manifest's rows.
    shared: Mapped[dict[str, Any]]
    manifest: Mapped[list[dict[str, Any]]] = mapped_column(deferred=True)
    created_at: Mapped[float]
    # More files are to come.
    is_open: Mapped[bool] = flag()
    is_paused: Mapped[bool] = flag()
    awaits_announcement: Mapped[bool] = flag()
    # The time left is judged by the progress since then.
    timed_from: Mapped[float]
    progress_then: Mapped[float] = mapped_column(default=0)


class BatchEntry(Base):
    """What became of one file. `place` says which of which request, so none is taken twice."""

    __tablename__ = "batch_entries"
    __table_args__ = (UniqueConstraint("batch_id", "request", "place"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    batch_id: Mapped[str] = part_of("batches.id")
    request: Mapped[str]
    place: Mapped[int]
    received_at: Mapped[float]
    filename: Mapped[str]
    outcome: Mapped[str]
    reason: Mapped[str | None]
    manifest_row: Mapped[int | None]
    item_id: Mapped[str | None] = mapped_column(
        ForeignKey("items.id", ondelete="SET NULL"), index=True
    )
