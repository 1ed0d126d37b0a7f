"""An item's searchable texts, in the order in which phrases may run through them."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.languages import ENGLISH, language_name
from archive.search.fields import ENGLISH_FIELD, FIELD_OF_KIND
from archive.tables import Item, Mention, Segment, SegmentKind, Speaker

SPANISH = "es"
# A silence this long parts two sentences as much as a third between them would.
PLACE_MS = 15_000


class Piece(NamedTuple):
    """`place` counts sentences. A name or a speaker is shown at `span` in the piece `host`."""

    field: str
    text: str
    is_spanish: bool = False
    segment_id: int = 0
    place: int = 0
    start_ms: int | None = None
    words: Sequence[Sequence[int]] = ()
    speaker: Speaker | None = None
    goes_on: bool = False
    host: int | None = None
    span: tuple[int, int] = (0, 0)


class Contents(NamedTuple):
    pieces: list[Piece]
    lacks_english: bool


def contents_of(db: Session, item: Item) -> Contents:
    columns = ("id", "kind", "language", "text", "english", "start_ms", "end_ms", "words")
    query = select(*(Segment.__table__.c[name] for name in (*columns, "speaker_id")))
    rows = db.connection().execute(query.where(Segment.item_id == item.id)).all()
    segments = sorted(rows, key=lambda row: (row.start_ms or 0, row.id))
    pieces = [*_described(item), *_sentences(segments, item.speakers)]
    # A segment's last piece is its English, where it has any.
    originals = {p.segment_id: n for n, p in enumerate(pieces) if p.field != ENGLISH_FIELD}
    in_english = {piece.segment_id: number for number, piece in enumerate(pieces)}
    pieces += _turns([(originals[s.id], pieces[originals[s.id]]) for s in segments])
    columns_of_mention = (Mention.kind, Mention.name, Mention.segment_id, Mention.start_ms)
    mentions = select(*columns_of_mention, Mention.start, Mention.end, Mention.is_in_original)
    for kind, name, segment_id, start_ms, start, end, is_in_original in db.execute(
        mentions.filter_by(item_id=item.id)
    ):
        host = (originals if is_in_original else in_english)[segment_id]
        pieces.append(Piece(kind, name, start_ms=start_ms, host=host, span=(start, end)))
    foreign = sum(len(s.text) for s in segments if s.language != ENGLISH and not s.english)
    return Contents(pieces, foreign * 10 > sum(len(segment.text) for segment in segments))


def _described(item: Item) -> Iterator[Piece]:
    names = [name for arrival in item.arrivals for name in (arrival.title, arrival.filename)]
    described = {
        "title": list(dict.fromkeys([item.title, *names])),
        "source": item.sources,
        "keywords": item.keywords,
        "language": [language_name(code) for code in item.languages],
        "extra": list(item.extra.values()),
    }
    for field, texts in described.items():
        for is_spanish in {False, SPANISH in item.languages}:
            yield from (Piece(field, text, is_spanish) for text in texts)


def _sentences(segments: Sequence[Any], speakers: Sequence[Speaker]) -> Iterator[Piece]:
    by_id, places, place, end_ms = {s.id: s for s in speakers}, {}, 0, 0
    for segment in segments:
        place += 1 + max(0, (segment.start_ms or 0) - end_ms) // PLACE_MS
        places[segment.id], end_ms = place, segment.end_ms or 0
    for kind, field in FIELD_OF_KIND.items():
        own = [segment for segment in segments if segment.kind == kind]
        if kind != SegmentKind.SPEECH:
            # Subtitle tracks overlap in time, and were saved one after another.
            own.sort(key=lambda segment: segment.id)
        english: list[Piece] = []
        for number, (id_, _, language, text, translated, start_ms, _, words, who) in enumerate(own):
            placed = id_, places[id_], start_ms
            goes_on = number > 0 and kind != SegmentKind.NOTE
            yield Piece(field, text, language == SPANISH, *placed, words, by_id.get(who), goes_on)
            if translated:
                # A translated word has only its sentence's time.
                rest = (), by_id.get(who), bool(english)
                english.append(Piece(ENGLISH_FIELD, translated, False, *placed, *rest))
        yield from english


def _turns(sentences: list[tuple[int, Piece]]) -> Iterator[Piece]:
    """A speaker's name and gender are found wherever they start to speak."""
    spoken = (each for each in sentences if each[1].speaker)
    for speaker, turn in groupby(spoken, lambda each: each[1].speaker):
        assert speaker
        host, first = next(turn)
        yield Piece("gender", speaker.gender, start_ms=first.start_ms, host=host)
        if speaker.voice:
            yield Piece("speaker", speaker.voice.name, start_ms=first.start_ms, host=host)
