"""The lexicon's dumps, whose pairs are in tables of their own, and the analysts' own pairs."""

from sqlalchemy.orm import Mapped, mapped_column

from archive.tables.base import NEVER_REUSE_IDS, Base


class LexiconDump(Base):
    __tablename__ = "lexicon_dumps"

    language: Mapped[str] = mapped_column(primary_key=True)
    date: Mapped[str]
    table_name: Mapped[str]
    links: Mapped[int]
    pairs: Mapped[int]
    imported_at: Mapped[float]


class OwnPair(Base):
    __tablename__ = "own_pairs"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    a_language: Mapped[str]
    a_title: Mapped[str]
    a_key: Mapped[str] = mapped_column(index=True)
    b_language: Mapped[str]
    b_title: Mapped[str]
    b_key: Mapped[str] = mapped_column(index=True)
    author: Mapped[str]
