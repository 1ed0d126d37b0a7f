"""An item's people, places, organisations and topics."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.tables import Mention, Segment

KINDS = ("person", "place", "organisation", "topic")


@dataclass(frozen=True)
class Place:
    segment_id: int
    start_ms: int | None
    page: int | None


@dataclass(frozen=True)
class Entity:
    kind: str
    name: str
    places: list[Place]


def entities_of(db: Session, item_id: str) -> list[Entity]:
    """By kind, and then the most mentioned first."""
    columns = (Mention.kind, Mention.name, Mention.segment_id, Mention.start_ms, Segment.page)
    query = select(*columns).join(Segment).where(Mention.item_id == item_id)
    places = defaultdict(list)
    rows = db.execute(
        query.add_columns(Mention.is_in_original).order_by(Mention.start_ms, Mention.id)
    ).all()
    in_original = {row[:3] for row in rows if row.is_in_original}
    for kind, name, segment_id, start_ms, page, is_in_original in rows:
        # A name that is in a sentence and in its English was said once.
        if is_in_original or (kind, name, segment_id) not in in_original:
            places[kind, name].append(Place(segment_id, start_ms, page))
    found = [Entity(kind, name, each) for (kind, name), each in places.items()]
    return sorted(found, key=lambda entity: (KINDS.index(entity.kind), -len(entity.places)))


def known_names(db: Session, item_id: str) -> dict[int, list[tuple[int, int, str]]]:
    """By segment: where its own text has a name from the lexicon, and the English for that."""
    own = select(Mention.segment_id, Mention.start, Mention.end, Mention.name)
    found = defaultdict(list)
    for segment_id, start, end, name in db.execute(
        own.filter_by(item_id=item_id, is_in_original=True)
    ):
        found[segment_id].append((start, end, name))
    return found
