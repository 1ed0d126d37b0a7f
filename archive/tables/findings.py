"""What was found in an item."""

from bisect import bisect_right
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, ForeignKey, Index
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, mapped_column, relationship

from archive.languages import ENGLISH
from archive.tables.base import NEVER_REUSE_IDS, Base, counter, flag, part_of
from archive.tables.voices import Speaker

DRAFT_ENGLISH = "draft"


class Passage(Base):
    """Speech in one language that was decoded together, and that is translated together."""

    __tablename__ = "passages"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[str] = part_of("items.id", index=True)
    language: Mapped[str]
    channel: Mapped[int | None]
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
    NOTE = "note"


class Segment(Base):
    """A sentence. It has a time, or a page, or in a subtitle file both.

    A note is one too, with its author for a `model`.
    """

    __tablename__ = "segments"
    __table_args__ = (Index("ix_segments_order", "item_id", "start_ms"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[str] = part_of("items.id")
    passage_id: Mapped[int | None] = part_of("passages.id", index=True)
    kind: Mapped[str] = mapped_column(server_default=SegmentKind.SPEECH)
    start_ms: Mapped[int | None]
    end_ms: Mapped[int | None]
    page: Mapped[int | None]
    # Only where two parties are on separate channels.
    channel: Mapped[int | None]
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
    verified_by: Mapped[str | None]
    # The text was corrected after its English was made.
    is_stale: Mapped[bool] = flag()
    edited_by: Mapped[str | None]
    version: Mapped[int] = counter()
    # Its names and its vector are of an earlier wording.
    needs_refresh: Mapped[bool] = flag()

    speaker: Mapped["Speaker | None"] = relationship(viewonly=True)

    @hybrid_property
    def awaits_english(self) -> bool:
        """What it took over from a draft only fills in, unless a person has been at it."""
        return not self.english or (self.english_kind == DRAFT_ENGLISH and not self.edited_by)

    @awaits_english.inplace.expression
    @classmethod
    def _awaits_english(cls) -> ColumnElement[bool]:
        return cls.english.is_(None) | (cls.english_kind == DRAFT_ENGLISH) & cls.edited_by.is_(None)

    @property
    def in_english(self) -> str:
        """Empty while it has none."""
        return self.text if self.language == ENGLISH else self.english or ""

    @property
    def english_status(self) -> str | None:
        return english_status(self.english_kind, self.verified_by)

    def time_of(self, character: int) -> int | None:
        """When that part of its text was said, or else when it starts."""
        place = bisect_right(self.words, character, key=lambda word: word[0])
        return int(self.words[place - 1][2]) if place else self.start_ms


def english_status(kind: str | None, verified_by: str | None) -> str | None:
    """verified, machine, gist, draft, or typed: by a person, where the models gave none."""
    return "verified" if verified_by else kind


class Mention(Base):
    """A name or a topic, at these characters of a segment's English, or else of its own text."""

    __tablename__ = "mentions"

    id: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[str] = part_of("items.id", index=True)
    segment_id: Mapped[int] = part_of("segments.id", index=True)
    kind: Mapped[str]
    name: Mapped[str]
    start: Mapped[int]
    end: Mapped[int]
    is_in_original: Mapped[bool] = flag()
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


class StoredTermMap(Base):
    """Where each of an item's terms was said. Derived, like the index."""

    __tablename__ = "term_maps"

    item_id: Mapped[str] = mapped_column(primary_key=True)
    terms: Mapped[bytes]


class Waveform(Base):
    """The loudness of equal stretches of the sound, a byte for each."""

    __tablename__ = "waveforms"

    item_id: Mapped[str] = part_of("items.id", primary_key=True)
    levels: Mapped[bytes]
