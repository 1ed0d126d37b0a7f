"""Items, and the jobs that work on them."""

from enum import StrEnum
from typing import TYPE_CHECKING, Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint, exists
from sqlalchemy.orm import Mapped, column_property, mapped_column, relationship

from archive.media_info import MediaInfo
from archive.tables.base import NEVER_REUSE_IDS, Base, counter, flag, part_of
from archive.tables.people import User

if TYPE_CHECKING:
    from archive.tables.voices import Speaker


class Arrival(Base):
    """One time that an item's bytes were sent, with what the sender said about them."""

    __tablename__ = "arrivals"

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[str] = part_of("items.id", index=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    filename: Mapped[str]
    title: Mapped[str]
    source: Mapped[str | None]
    keywords: Mapped[list[str]]
    recorded: Mapped[str | None]
    arrived_at: Mapped[float]
    # The sender's Idempotency-Key.
    request_key: Mapped[str | None] = mapped_column(index=True)

    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)


class Reader(Base):
    __tablename__ = "readers"

    item_id: Mapped[str] = part_of("items.id", primary_key=True)
    reader: Mapped[str] = mapped_column(primary_key=True)


class JobState(StrEnum):
    WAITING = "waiting"
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (
        UniqueConstraint("item_id", "stage"),
        Index("ix_jobs_turn", "state", "queue", "turn"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[str] = part_of("items.id")
    stage: Mapped[str]
    queue: Mapped[str]
    # It runs once all of `needs` are done, and all of `after` have ended in whatever way.
    needs: Mapped[list[str]]
    after: Mapped[list[str]] = mapped_column(server_default="[]")
    state: Mapped[str]
    # Jobs are taken in this order.
    turn: Mapped[float]
    not_before: Mapped[float] = mapped_column(default=0)
    # Starts since the job last saved anything.
    attempt: Mapped[int] = mapped_column(default=0)
    lease: Mapped[str | None]
    lease_until: Mapped[float | None]
    progress: Mapped[float] = mapped_column(default=0)
    checkpoint: Mapped[dict[str, Any]] = mapped_column(default=dict)
    seconds: Mapped[float | None]
    model: Mapped[str | None]
    notice: Mapped[str | None]
    error: Mapped[str | None]
    finished_at: Mapped[float | None]


class OutboxEntry(Base):
    """Says that the index may differ from the database for this item, which may be gone."""

    __tablename__ = "index_outbox"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[str] = mapped_column(index=True)
    # A mere refresh of what is already searchable doesn't hold the item's status back.
    is_change: Mapped[bool] = mapped_column(default=True)


class LiveState(StrEnum):
    RECORDING = "recording"
    # Its hour is over, but it is not yet one file.
    CLOSED = "closed"


class Item(Base):
    __tablename__ = "items"

    id: Mapped[str] = mapped_column(primary_key=True)
    owner_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    sha256: Mapped[str] = mapped_column(index=True)
    size: Mapped[int]
    kind: Mapped[str]
    title: Mapped[str]
    # ISO 8601, as exact as it is known: a year, a day or a second.
    recorded: Mapped[str | None]
    ingested_at: Mapped[float] = mapped_column(index=True)
    duration_ms: Mapped[int]
    media: Mapped[dict[str, Any]]
    chosen_language: Mapped[str | None]
    profile: Mapped[str] = mapped_column(default="balanced", server_default="balanced")
    # Its own terms, or its batch's. The archive's are added to them.
    glossary: Mapped[list[str]] = mapped_column(default=list, server_default="[]", deferred=True)
    # By language, the model that transcribed it.
    speech_models: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")
    # By language: milliseconds of speech, or a document's characters.
    language_amounts: Mapped[dict[str, Any]] = mapped_column(default=dict)
    playback_file: Mapped[str | None]
    playback_type: Mapped[str | None]
    has_poster: Mapped[bool] = mapped_column(default=False)
    sources: Mapped[list[str]] = mapped_column(default=list, server_default="[]")
    keywords: Mapped[list[str]] = mapped_column(default=list, server_default="[]")
    # Any other details, by name.
    extra: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")
    # Counts people's changes to those details.
    version: Mapped[int] = counter()
    is_paused: Mapped[bool] = flag()
    trashed_at: Mapped[float | None]
    awaits_announcement: Mapped[bool] = flag()
    # The lexicon has changed since its names were looked up.
    awaits_lexicon: Mapped[bool] = flag(index=True)
    # The stage from which an administrator has asked for it to be processed again, in its turn.
    redo_from: Mapped[str | None] = mapped_column(index=True)
    # Of a stream's item. The stream may be gone; `started_at` is when its first moment was on air.
    stream_id: Mapped[str | None] = mapped_column(index=True)
    started_at: Mapped[float | None]
    live_state: Mapped[str | None] = mapped_column(index=True)
    # Its file can't be cut just anywhere, so what is said outside these is its neighbours'.
    own_from_ms: Mapped[int | None]
    own_until_ms: Mapped[int | None]
    # Each is the start_ms and end_ms of a time in which its source sent nothing.
    gaps: Mapped[list[list[Any]]] = mapped_column(default=list, server_default="[]")
    # Counts the changes that the index must follow.
    revision: Mapped[int] = mapped_column(default=0)

    awaits_indexing: Mapped[bool] = column_property(
        exists().where(OutboxEntry.item_id == id, OutboxEntry.is_change)
    )
    arrivals: Mapped[list[Arrival]] = relationship(order_by=Arrival.id, passive_deletes="all")
    readers: Mapped[list[Reader]] = relationship(passive_deletes="all")
    jobs: Mapped[list[Job]] = relationship(order_by=Job.id, passive_deletes="all")
    speakers: Mapped[list["Speaker"]] = relationship(
        primaryjoin="and_(Speaker.item_id == Item.id, Speaker.speech_ms > 0)",
        order_by="Speaker.number",
        viewonly=True,
    )

    @property
    def info(self) -> MediaInfo:
        return MediaInfo.model_validate(self.media)

    @property
    def languages(self) -> list[str]:
        """The most used first."""
        spoken = sorted(self.language_amounts, key=lambda code: -self.language_amounts[code])
        return spoken or ([self.chosen_language] if self.chosen_language else [])
