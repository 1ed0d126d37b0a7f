"""Speakers, and the voices that they are recognised as."""

from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from archive.tables.base import NEVER_REUSE_IDS, Base, counter, part_of
from archive.tables.items import Item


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
    channel: Mapped[int | None]
    # Each is start_ms, end_ms.
    turns: Mapped[list[list[Any]]]
    speech_ms: Mapped[int]
    model: Mapped[str]
    estimated_gender: Mapped[str]
    corrected_gender: Mapped[str | None]
    voice_id: Mapped[int | None] = mapped_column(ForeignKey("voices.id"), index=True)
    is_confirmed: Mapped[bool] = mapped_column(default=False)
    confidence: Mapped[float | None]
    version: Mapped[int] = counter()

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
