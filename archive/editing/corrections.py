"""Corrections to a sentence, and notes."""

from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from archive.access import Viewer
from archive.editing.history import change, check_version
from archive.editing.timing import retimed
from archive.errors import BadInputError, ConflictError, NotAllowedError, NotFoundError
from archive.languages import ENGLISH
from archive.outbox import mark_changed
from archive.spans import Span
from archive.tables import Item, JobState, Segment, SegmentKind, Speaker
from archive.typed_text import MAX_PROSE_LENGTH, limited, required

NEW_SPEAKER = 0


def segment_in(db: Session, item: Item, segment_id: int) -> Segment:
    segment = db.scalar(select(Segment).filter_by(item_id=item.id, id=segment_id))
    if segment is None:
        raise NotFoundError("The item has no such sentence. It may have been processed again.")
    return segment


def correct(
    db: Session,
    viewer: Viewer,
    item: Item,
    segment: Segment,
    version: int,
    text: str | None = None,
    english: str | None = None,
    verified: bool | None = None,
    speaker: int | None = None,
) -> None:
    """What is None stays as it is."""
    check_version(db, item, segment, version)
    if segment.kind == SegmentKind.NOTE:
        _check_note_is_theirs(viewer, segment)
    values: dict[str, Any] = {}
    if text is not None and (text := required("text", text, MAX_PROSE_LENGTH)) != segment.text:
        values |= {"text": text, "words": retimed(segment.text, segment.words, text)}
        values |= {"is_stale": bool(segment.english), "verified_by": None}
    if english is not None:
        english = limited("English", english, MAX_PROSE_LENGTH) or None
        if english != segment.english:
            kind = english and (segment.english_kind or "typed")
            values |= {"english": english, "english_kind": kind}
            values |= {"is_stale": False, "verified_by": None}
    if verified is not None:
        if verified and not values.get("english", segment.english):
            raise BadInputError("There is no English to verify.")
        verifier = values.get("verified_by", segment.verified_by) or viewer.name
        values |= (
            {"verified_by": verifier, "is_stale": False} if verified else {"verified_by": None}
        )
    if speaker is not None:
        values["speaker_id"] = _speaker_numbered(db, item, segment, speaker).id
    change(db, viewer, item, segment, **values)


def add_note(db: Session, viewer: Viewer, item: Item, span: Span, text: str) -> Segment:
    if span.is_whole:
        raise BadInputError("A note needs a start, or in a document a page.")
    note = Segment(
        item_id=item.id,
        kind=SegmentKind.NOTE,
        language=ENGLISH,
        text=required("note", text, MAX_PROSE_LENGTH),
        words=[],
        model=viewer.name,
        **span._asdict(),
    )
    db.add(note)
    mark_changed(db, item)
    db.flush()
    return note


def remove_note(db: Session, viewer: Viewer, item: Item, note_id: int) -> None:
    note = segment_in(db, item, note_id)
    if note.kind != SegmentKind.NOTE:
        raise NotFoundError("The item has no such note.")
    _check_note_is_theirs(viewer, note)
    db.delete(note)
    mark_changed(db, item)


def _check_note_is_theirs(viewer: Viewer, note: Segment) -> None:
    if note.model != viewer.name and not viewer.is_administrator:
        raise NotAllowedError("Only its author or an administrator may change a note.")


def _speaker_numbered(db: Session, item: Item, segment: Segment, number: int) -> Speaker:
    if segment.kind != SegmentKind.SPEECH:
        raise BadInputError("Only speech has a speaker.")
    if number != NEW_SPEAKER:
        if found := db.scalar(select(Speaker).filter_by(item_id=item.id, number=number)):
            return found
        raise BadInputError(f"The item has no speaker {number}.")
    if any(job.stage == "speakers" and job.state != JobState.DONE for job in item.jobs):
        raise ConflictError("A speaker can be added once the speakers stage is done.")
    last = db.scalar(select(func.max(Speaker.number)).filter_by(item_id=item.id)) or 0
    unheard = {"turns": [], "speech_ms": 0, "model": "added", "estimated_gender": "unknown"}
    db.add(added := Speaker(item_id=item.id, number=last + 1, **unheard))
    db.flush()
    return added
