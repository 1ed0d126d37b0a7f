"""Turns the decoder's words into segments, in the place of an earlier pass's."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement, delete, func, select, update
from sqlalchemy.orm import InstrumentedAttribute, Session

from archive.editing.rerun import corrected
from archive.tables import DRAFT_ENGLISH, Passage, Segment
from decoder import client


def save_passage(db: Session, item_id: str, channel: int | None, found: client.Passage) -> Passage:
    """Nothing is written over a sentence that a person has corrected."""
    near = (Segment.start_ms <= found.spans[-1][1]) & (Segment.end_ms >= found.spans[0][0])
    is_heard_here = Segment.channel.is_(None) | (Segment.channel == channel)
    times = corrected(item_id).with_only_columns(Segment.start_ms, Segment.end_ms)
    kept = [(a or 0, b or 0) for a, b in db.execute(times.where(near, is_heard_here))]

    def is_free(word: client.Word) -> bool:
        return not any(start <= (word.start_ms + word.end_ms) / 2 <= end for start, end in kept)

    runs = (run for words in found.sentences for free, run in groupby(words, is_free) if free)
    segments = [spoken_segment(item_id, list(run), found) for run in runs]
    for segment in segments:
        segment.channel = channel
    same = {"item_id": item_id, "language": found.language, "spans": found.spans}
    db.add(passage := Passage(channel=channel, segments=segments, **same))
    db.flush()
    return passage


def supersede(
    db: Session, item_id: str, replaced: range, channel: int | None, by: Sequence[Passage]
) -> None:
    """Drop those passages' sentences as far as `by` reaches. Their English fills in."""
    new = [segment for passage in by for segment in passage.segments]
    if not (new and replaced):
        return
    earlier = select(Segment).filter_by(item_id=item_id, channel=channel, edited_by=None)
    is_passed = Segment.start_ms + Segment.end_ms < 2 * max(each.spans[-1][1] for each in by)
    query = earlier.where(_is_among(Segment.passage_id, replaced), is_passed).order_by(
        Segment.start_ms
    )
    for old in db.scalars(query).all():
        heir = max(new, key=lambda segment: _overlap_ms(segment, old))
        if old.english and heir.language == old.language and _overlap_ms(heir, old) > 0:
            heir.english = f"{heir.english or ''} {old.english}".strip()
            heir.english_kind, heir.english_model = DRAFT_ENGLISH, old.english_model
        db.delete(old)


def drop_earlier_pass(db: Session, item_id: str, replaced: range) -> None:
    corrections = update(Segment).filter_by(item_id=item_id).where(Segment.edited_by.is_not(None))
    db.execute(corrections.where(_is_among(Segment.passage_id, replaced)).values(passage_id=None))
    db.execute(delete(Passage).filter_by(item_id=item_id).where(_is_among(Passage.id, replaced)))


def last_passage(db: Session, item_id: str) -> int:
    return db.scalar(select(func.max(Passage.id)).filter_by(item_id=item_id)) or 0


def _is_among(column: InstrumentedAttribute[Any], ids: range) -> ColumnElement[bool]:
    return column.between(ids.start, ids.stop - 1)


def spoken_segment(item_id: str, words: list[client.Word], passage: client.Passage) -> Segment:
    text, placed = "", []
    for word in words:
        bare = word.text.strip()
        text += f" {bare}" if text and word.text[0].isspace() else bare
        placed.append(
            [len(text) - len(bare), len(text), word.start_ms, word.end_ms, word.confidence]
        )
    return Segment(
        item_id=item_id,
        start_ms=words[0].start_ms,
        end_ms=max(word.end_ms for word in words),
        language=passage.language,
        text=text,
        words=placed,
        model=passage.model,
    )


def _overlap_ms(one: Segment, other: Segment) -> int:
    return min(one.end_ms or 0, other.end_ms or 0) - max(one.start_ms or 0, other.start_ms or 0)
