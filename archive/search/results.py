"""A search from the typed query to a page of hits with their moments."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session, defer

from archive.access import Viewer, readable_items
from archive.errors import BadInputError
from archive.items import WITH_DETAILS
from archive.search.index import Lookup, Phrase, Query
from archive.search.moments import Span, Spot, described_spots, merged, spoken_spots
from archive.search.query import parse, phrases
from archive.store import Archive
from archive.tables import Item, Segment, TermMap


@dataclass(frozen=True)
class Moment:
    field: str
    text: str
    highlights: list[Span]
    start_ms: int | None = None
    segment: Segment | None = None


@dataclass(frozen=True)
class Hit:
    item: Item
    moments: list[Moment]
    timed_total: int


@dataclass(frozen=True)
class Results:
    total: int
    hits: list[Hit]
    facets: dict[str, list[tuple[str, int]]]


@dataclass(frozen=True)
class Search:
    text: str
    filters: dict[str, str]
    limit: int
    offset: int
    moments: int


def search(archive: Archive, db: Session, viewer: Viewer, asked: Search) -> Results:
    query = parse(asked.text)
    if query is None and asked.text.strip():
        raise BadInputError("The query has no letters or digits to search for.")
    matches = archive.index.search(
        Lookup(query, viewer.reader_keys, asked.filters, asked.limit, asked.offset)
    )
    # The index can lag behind a deletion or a change of readers; the database has the last word.
    readable = readable_items(viewer).where(Item.id.in_(matches.ids)).options(*WITH_DETAILS)
    items = {item.id: item for item in db.scalars(readable)}
    wanted = _wanted(query)
    spots = _spots(db, list(items), wanted)
    timed = {i: [spot for spot in spots.get(i, []) if spot.opens_match] for i in items}
    shown = {item_id: _best(found, asked.moments) for item_id, found in timed.items()}
    segments = _segments(db, [spot.segment_id for found in shown.values() for spot in found])
    hits = []
    for item in (items[item_id] for item_id in matches.ids if item_id in items):
        moments = [
            _spoken_moment(spot, segments[spot.segment_id])
            for spot in shown[item.id]
            if spot.segment_id in segments
        ]
        for field, text, spans in described_spots(item, wanted):
            moments.append(Moment(field, text, merged(spans)))
        hits.append(Hit(item, moments, len(timed[item.id])))
    return Results(matches.total - len(matches.ids) + len(hits), hits, matches.facets)


def spots_in_item(db: Session, item: Item, text: str) -> list[Spot]:
    return _spots(db, [item.id], _wanted(parse(text))).get(item.id, [])


def _wanted(query: Query | None) -> list[Phrase]:
    return list(dict.fromkeys(p for p, wanted in phrases(query) if wanted)) if query else []


def _spots(db: Session, ids: list[str], wanted: list[Phrase]) -> dict[str, list[Spot]]:
    maps = db.scalars(select(TermMap).where(TermMap.item_id.in_(ids))) if wanted else ()
    return {each.item_id: spoken_spots(each.terms, wanted) for each in maps}


def _best(spots: list[Spot], limit: int) -> list[Spot]:
    """Those with the most of the query's words first, and otherwise in order of time."""
    return sorted(spots, key=lambda spot: -len(spot.phrases))[:limit]


def _segments(db: Session, ids: list[int]) -> dict[int, Segment]:
    query = select(Segment).options(defer(Segment.words))
    batches = (ids[first : first + 10_000] for first in range(0, len(ids), 10_000))
    return {s.id: s for batch in batches for s in db.scalars(query.where(Segment.id.in_(batch)))}


def _spoken_moment(spot: Spot, segment: Segment) -> Moment:
    text = segment.english if spot.field == "english" else segment.text
    return Moment(spot.field, text or "", merged(spot.spans), spot.start_ms, segment)
