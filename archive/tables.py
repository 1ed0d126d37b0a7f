"""The database, which is the truth. Moments in time are seconds since 1970, in UTC."""

from enum import StrEnum
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    BigInteger,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Text,
    UniqueConstraint,
    exists,
)
from sqlalchemy.orm import (
    DeclarativeBase,
    Mapped,
    column_property,
    mapped_column,
    relationship,
)

from archive.media_info import MediaInfo

# SQLite counts up only in a column that is declared as exactly INTEGER.
Number = BigInteger().with_variant(Integer, "sqlite")
# An id must never come back: other rows and processes may still hold it.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(column_0_N_label)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        int: Number,
        float: Double,
        list[str]: JSON,
        list[list[Any]]: JSON,
        dict[str, Any]: JSON,
    }


def part_of(column: str, **options: Any) -> Any:
    return mapped_column(ForeignKey(column, ondelete="CASCADE"), **options)


class Milestone(Base):
    """When something last happened to the archive as a whole."""

    __tablename__ = "milestones"

    name: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[float]


class User(Base):
    __tablename__ = "users"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    folded_name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    # None for an account that only scripts use.
    password_hash: Mapped[str | None]
    created_at: Mapped[float]


class Credential(Base):
    """An API token, a browser session or the set-up link. Only its digest is kept."""

    __tablename__ = "credentials"

    digest: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    user_id: Mapped[int | None] = part_of("users.id", index=True)
    created_at: Mapped[float]
    expires_at: Mapped[float | None]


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
    needs: Mapped[list[str]]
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
    # Milliseconds of speech, by language.
    speech_ms: Mapped[dict[str, Any]] = mapped_column(default=dict)
    playback_file: Mapped[str | None]
    playback_type: Mapped[str | None]
    has_poster: Mapped[bool] = mapped_column(default=False)
    # Counts the changes that the index must follow.
    revision: Mapped[int] = mapped_column(default=0)

    awaits_indexing: Mapped[bool] = column_property(
        exists().where(OutboxEntry.item_id == id, OutboxEntry.is_change)
    )
    arrivals: Mapped[list[Arrival]] = relationship(order_by=Arrival.id, passive_deletes="all")
    readers: Mapped[list[Reader]] = relationship(passive_deletes="all")
    jobs: Mapped[list[Job]] = relationship(order_by=Job.id, passive_deletes="all")

    @property
    def info(self) -> MediaInfo:
        return MediaInfo.model_validate(self.media)

    @property
    def languages(self) -> list[str]:
        """The most spoken first."""
        spoken = sorted(self.speech_ms, key=lambda code: -self.speech_ms[code])
        return spoken or ([self.chosen_language] if self.chosen_language else [])

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(arrival.source for arrival in self.arrivals if arrival.source))

    @property
    def keywords(self) -> list[str]:
        return list(dict.fromkeys(word for each in self.arrivals for word in each.keywords))


class Passage(Base):
    """Speech in one language that was decoded together, and that is translated together."""

    __tablename__ = "passages"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[str] = part_of("items.id", index=True)
    language: Mapped[str]
    # Each is start_ms, end_ms.
    spans: Mapped[list[list[Any]]]

    segments: Mapped[list["Segment"]] = relationship(order_by="Segment.id", passive_deletes="all")


class Segment(Base):
    __tablename__ = "segments"
    __table_args__ = (Index("ix_segments_order", "item_id", "start_ms"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[str] = part_of("items.id")
    passage_id: Mapped[int | None] = part_of("passages.id", index=True)
    start_ms: Mapped[int]
    end_ms: Mapped[int]
    language: Mapped[str]
    text: Mapped[str]
    # Each is first character, end character, start_ms, end_ms, confidence.
    words: Mapped[list[list[Any]]]
    model: Mapped[str]
    english: Mapped[str | None]
    english_kind: Mapped[str | None]
    english_model: Mapped[str | None]


class TermMap(Base):
    """Where each of an item's terms was said. Derived, like the index."""

    __tablename__ = "term_maps"

    item_id: Mapped[str] = mapped_column(primary_key=True)
    terms: Mapped[bytes]
