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
    for kind, name, segment_id, start_ms, page in db.execute(
        query.order_by(Mention.start_ms, Mention.id)
    ):
        places[kind, name].append(Place(segment_id, start_ms, page))
    found = [Entity(kind, name, each) for (kind, name), each in places.items()]
    return sorted(found, key=lambda entity: (KINDS.index(entity.kind), -len(entity.places)))
