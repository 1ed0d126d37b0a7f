"""The database, which is the truth. Moments in time are seconds since 1970, in UTC."""

from bisect import bisect_right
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

from archive.languages import ENGLISH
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
        list[int]: JSON,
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
    # By language: milliseconds of speech, or a document's characters.
    language_amounts: Mapped[dict[str, Any]] = mapped_column(default=dict)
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
    speakers: Mapped[list["Speaker"]] = relationship(order_by="Speaker.number", viewonly=True)

    @property
    def info(self) -> MediaInfo:
        return MediaInfo.model_validate(self.media)

    @property
    def languages(self) -> list[str]:
        """The most used first."""
        spoken = sorted(self.language_amounts, key=lambda code: -self.language_amounts[code])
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

    segments: Mapped[list["Segment"]] = relationship(
        order_by="Segment.start_ms, Segment.id", passive_deletes="all"
    )


class SegmentKind(StrEnum):
    SPEECH = "speech"
    DOCUMENT = "document"
    SCREEN = "screen"
    SUBTITLE = "subtitle"


class Segment(Base):
    """A sentence. It has a time, or a page, or in a subtitle file both."""

    __tablename__ = "segments"
    __table_args__ = (Index("ix_segments_order", "item_id", "start_ms"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[str] = part_of("items.id")
    passage_id: Mapped[int | None] = part_of("passages.id", index=True)
    kind: Mapped[str] = mapped_column(server_default=SegmentKind.SPEECH)
    start_ms: Mapped[int | None]
    end_ms: Mapped[int | None]
    page: Mapped[int | None]
    speaker_id: Mapped[int | None] = mapped_column(
        ForeignKey("speakers.id", ondelete="SET NULL"), index=True
    )
    language: Mapped[str]
    text: Mapped[str]
    # Each is first character, end character, start_ms, end_ms, confidence.
    words: Mapped[list[list[Any]]]
    model: Mapped[str]
    english: Mapped[str | None]
    english_kind: Mapped[str | None]
    english_model: Mapped[str | None]

    speaker: Mapped["Speaker | None"] = relationship(viewonly=True)

    @property
    def in_english(self) -> str:
        """Empty while it has none."""
        return self.text if self.language == ENGLISH else self.english or ""

    def time_of(self, character: int) -> int | None:
        """When that part of its text was said, or else when it starts."""
        place = bisect_right(self.words, character, key=lambda word: word[0])
        return int(self.words[place - 1][2]) if place else self.start_ms


class Mention(Base):
    """A name or a topic, at these characters of a segment's English."""

    __tablename__ = "mentions"

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[str] = part_of("items.id", index=True)
    segment_id: Mapped[int] = part_of("segments.id", index=True)
    kind: Mapped[str]
    name: Mapped[str]
    start: Mapped[int]
    end: Mapped[int]
    start_ms: Mapped[int | None]


class Shot(Base):
    __tablename__ = "shots"

    item_id: Mapped[str] = part_of("items.id", primary_key=True)
    start_ms: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    end_ms: Mapped[int]
    # When its key frame is from; None if no frame could be had.
    key_ms: Mapped[int | None]
    # The frames that are read for text.
    read_ms: Mapped[list[int]]


class Voice(Base):
    __tablename__ = "voices"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    folded_name: Mapped[str] = mapped_column(unique=True)
    owner_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    named_at: Mapped[float]


class Voiceprint(Base):
    """Of a speaker in an item, or of a sample that a voice was enrolled from."""

    __tablename__ = "voiceprints"

    id: Mapped[int] = mapped_column(primary_key=True)
    speaker_id: Mapped[int | None] = part_of("speakers.id", index=True)
    voice_id: Mapped[int | None] = part_of("voices.id", index=True)
    # Only prints of one model can be compared. Of several, the lowest rank is the most telling.
    model: Mapped[str]
    rank: Mapped[int]
    # A unit vector of 16-bit floats. Two match when their cosine passes the product of their bars.
    vector: Mapped[bytes]
    bar: Mapped[float]


class Speaker(Base):
    """Someone heard in one item. Their voice is only a suggestion until it is confirmed."""

    __tablename__ = "speakers"
    __table_args__ = (UniqueConstraint("item_id", "number"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[str] = part_of("items.id")
    number: Mapped[int]
    # Each is start_ms, end_ms.
    turns: Mapped[list[list[Any]]]
    speech_ms: Mapped[int]
    model: Mapped[str]
    estimated_gender: Mapped[str]
    corrected_gender: Mapped[str | None]
    voice_id: Mapped[int | None] = mapped_column(ForeignKey("voices.id"), index=True)
    is_confirmed: Mapped[bool] = mapped_column(default=False)
    confidence: Mapped[float | None]

    item: Mapped[Item] = relationship(viewonly=True)
    voice: Mapped[Voice | None] = relationship(lazy="joined")
    voiceprints: Mapped[list[Voiceprint]] = relationship(passive_deletes="all")

    @property
    def gender(self) -> str:
        return self.corrected_gender or self.estimated_gender

    @property
    def label(self) -> str:
        return shown_name(self.number, None, False)

    @property
    def shown_name(self) -> str:
        return shown_name(self.number, self.voice.name if self.voice else None, self.is_confirmed)


def shown_name(number: int, voice: str | None, is_confirmed: bool) -> str:
    """How every page and export names a speaker."""
    return f"Speaker {number}" if voice is None else voice if is_confirmed else f"possibly {voice}"


class Rejection(Base):
    """Someone said that this speaker is not that voice."""

    __tablename__ = "rejections"

    speaker_id: Mapped[int] = part_of("speakers.id", primary_key=True)
    voice_id: Mapped[int] = part_of("voices.id", primary_key=True, index=True)


class PassageVectors(Base):
    """The meaning of some of an item's passages. Each starts at one of these segments."""

    __tablename__ = "passage_vectors"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[str] = part_of("items.id", index=True)
    model: Mapped[str]
    segment_ids: Mapped[list[int]]
    # A row of 8-bit integers for each.
    vectors: Mapped[bytes]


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
    __table_args__ = (UniqueConstraint("search_id", "item_id"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    search_id: Mapped[int] = part_of("saved_searches.id")
    item_id: Mapped[str] = part_of("items.id", index=True)
    raised_at: Mapped[float]
    is_read: Mapped[bool] = mapped_column(default=False)

    search: Mapped[SavedSearch] = relationship(lazy="joined", innerjoin=True)
    item: Mapped[Item] = relationship()


class StoredTermMap(Base):
    """Where each of an item's terms was said. Derived, like the index."""

    __tablename__ = "term_maps"

    item_id: Mapped[str] = mapped_column(primary_key=True)
    terms: Mapped[bytes]
