"""What people give the recogniser to go by."""

from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from archive.tables.base import Base, part_of


class GlossaryTerm(Base):
    __tablename__ = "glossary_terms"

    term: Mapped[str] = mapped_column(primary_key=True)


class Captions(Base):
    """Captions or an approximate transcript, as they were sent with a recording."""

    __tablename__ = "captions"

    item_id: Mapped[str] = part_of("items.id", primary_key=True)
    filename: Mapped[str]
    # Each is a cue's or a paragraph's text, and if it has them its start_ms and end_ms.
    lines: Mapped[list[list[Any]]]
