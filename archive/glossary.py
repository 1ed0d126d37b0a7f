"""The names and jargon that every transcription listens for."""

from collections.abc import Iterable

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from archive.database import take_turn
from archive.details import clean_terms
from archive.tables import GlossaryTerm, Item


def archive_terms(db: Session) -> list[str]:
    return sorted(db.scalars(select(GlossaryTerm.term)), key=str.casefold)


def terms_for(db: Session, item_id: str) -> list[str]:
    own = db.scalar(select(Item.glossary).filter_by(id=item_id)) or []
    return list(dict.fromkeys([*own, *archive_terms(db)]))


def change_terms(db: Session, add: Iterable[str], remove: Iterable[str]) -> None:
    take_turn(db, "glossary")
    before, gone = archive_terms(db), set(clean_terms(remove))
    after = clean_terms([*(term for term in before if term not in gone), *add])
    db.execute(delete(GlossaryTerm))
    db.add_all(GlossaryTerm(term=term) for term in after)
