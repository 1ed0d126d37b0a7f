"""A page of hits with their moments. This is most of a search's time, so it avoids the ORM."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import BindParameter, bindparam, select
from sqlalchemy.orm import Session

from archive.access import Viewer, is_open_to
from archive.search.fields import FIELD_OF_KIND
from archive.search.meaning import RELATED_FROM, Related
from archive.search.moments import Finder, Found, Sought, Span, Spot, merged, sought_in
from archive.tables import (
    Item,
    Segment,
    SegmentKind,
    Speaker,
    StoredTermMap,
    Voice,
    english_status,
    shown_name,
)

BADGES: dict[str, str] = {
    SegmentKind.SPEECH: "spoken",
    SegmentKind.DOCUMENT: "written",
    SegmentKind.SCREEN: "on screen",
    SegmentKind.SUBTITLE: "subtitle",
    SegmentKind.NOTE: "note",
}
IDS_PER_QUERY = 10_000
_IDS: BindParameter[Any] = bindparam("ids", expanding=True)
_ITEMS = (
    select(Item.id, Item.title, Item.kind, Item.duration_ms, Item.recorded, StoredTermMap.terms)
    .add_columns(Item.language_amounts)
    .outerjoin(StoredTermMap, StoredTermMap.item_id == Item.id)
    .where(Item.id.in_(_IDS), is_open_to(bindparam("readers", expanding=True)))
)
_SENTENCES = (
    select(Segment.id, Segment.kind, Segment.start_ms, Segment.page, Segment.language)
    .add_columns(Segment.text, Segment.english, Segment.is_stale)
    .add_columns(Segment.english_kind, Segment.verified_by)
    .add_columns(Speaker.number, Voice.name, Speaker.is_confirmed)
    .outerjoin(Speaker, Speaker.id == Segment.speaker_id)
    .outerjoin(Voice, Voice.id == Speaker.voice_id)
    .where(Segment.id.in_(_IDS))
)


class Sentence(NamedTuple):
    id: int
    kind: str
    start_ms: int | None
    page: int | None
    language: str
    text: str
    english: str | None
    is_stale: bool
    english_status: str | None
    speaker: str | None


class Moment(NamedTuple):
    """One that matched by meaning has a `similarity`; one in a title or the like, no sentence."""

    field: str
    text: str
    highlights: list[Span]
    start_ms: int | None = None
    sentence: Sentence | None = None
    is_in_english: bool = False
    similarity: float | None = None

    @property
    def is_weak(self) -> bool:
        return self.similarity is not None and self.similarity < RELATED_FROM

    @property
    def badge(self) -> str | None:
        if self.sentence is None:
            return None
        is_speech = self.sentence.kind == SegmentKind.SPEECH
        is_translated = self.is_in_english and (is_speech or self.sentence.page is not None)
        return "translated" if is_translated else BADGES[self.sentence.kind]


@dataclass(frozen=True)
class Hit:
    item_id: str
    title: str
    kind: str
    duration_ms: int
    recorded: str | None
    moments: list[Moment]
    moments_total: int
    is_scattered: bool
    matched_by: list[str]


def hits_for(
    db: Session,
    viewer: Viewer,
    ids: Sequence[str],
    sought: Sequence[Sought],
    limit: int,
    related: Related,
    by_words: Collection[str],
) -> list[Hit]:
    # The index can lag behind a deletion or a change of readers; the database has the last word.
    rows = db.connection().execute(_ITEMS, {"ids": ids, "readers": viewer.reader_keys})
    items: dict[str, tuple[list[Any], Found]] = {}
    for *facts, terms, languages in rows:
        fitting = sought_in(sought, languages) if terms and facts[0] in by_words else None
        items[str(facts[0])] = facts, Finder(terms).find(fitting, limit) if fitting else Found([])
    wanted = [spot.segment_id for _, found in items.values() for spot in found.spots]
    wanted += [each.segment_id for i in items for each in related.get(i, [])[:limit]]
    sentences, hits = _sentences(db, wanted), []
    for item_id in filter(items.__contains__, ids):
        (_, title, kind, duration_ms, recorded), found = items[item_id]
        moments = list(_word_moments(found.spots, sentences))
        shown = {spot.segment_id for spot in found.spots}
        close = [each for each in related.get(item_id, []) if each.segment_id not in shown]
        for similarity, _, segment_id in close[: max(0, limit - min(limit, found.total))]:
            if own := sentences.get(segment_id):
                field = FIELD_OF_KIND[own.kind]
                moments.append(Moment(field, own.text, [], own.start_ms, own, False, similarity))
        why = ["words"] * (item_id in by_words) + ["meaning"] * (item_id in related)
        counted = found.total + len(close), found.is_scattered
        hits.append(Hit(item_id, title, kind, duration_ms, recorded, moments, *counted, why))
    return hits


def _word_moments(spots: list[Spot], sentences: dict[int, Sentence]) -> Iterator[Moment]:
    for spot in spots:
        if not spot.segment_id:
            yield Moment(spot.field, spot.text, merged(spot.spans))
        elif own := sentences.get(spot.segment_id):
            text = own.english or "" if spot.is_in_english else own.text
            yield Moment(
                spot.field, text, merged(spot.spans), spot.start_ms, own, spot.is_in_english
            )


def _sentences(db: Session, ids: list[int]) -> dict[int, Sentence]:
    found = {}
    for first in range(0, len(ids), IDS_PER_QUERY):
        rows = db.connection().execute(_SENTENCES, {"ids": ids[first : first + IDS_PER_QUERY]})
        for *own, english_kind, verified_by, number, voice, is_confirmed in rows.all():
            own.append(english_status(english_kind, verified_by))
            own.append(number and shown_name(number, voice, is_confirmed))
            found[own[0]] = Sentence._make(own)
    return found
