"""Makes a change, so that it can be undone and so that it can't overwrite a colleague's."""

import time
from typing import Any

from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from archive.access import Viewer
from archive.errors import ConflictError, NotFoundError
from archive.outbox import mark_changed
from archive.tables import Edit, Item, Mention, Segment, SegmentKind, Speaker

Subject = Segment | Speaker | Item


def edits_of(item_id: str) -> Select[Edit]:
    return select(Edit).filter_by(item_id=item_id).order_by(Edit.id.desc())


def check_version(db: Session, item: Item, subject: Subject, seen: int | None) -> None:
    if seen is not None and seen != subject.version:
        last = db.scalar(edits_of(item.id).filter_by(**_keys(subject)).limit(1))
        # Naming a speaker counts as a change, but has no entry here.
        who = last.author if last and not isinstance(subject, Speaker) else "Someone"
        raise ConflictError(f"{who} changed this after you read it, so your change was not saved.")


def change(db: Session, viewer: Viewer, item: Item, subject: Subject, **values: Any) -> None:
    """The caller holds the item's lock."""
    after = {name: value for name, value in values.items() if getattr(subject, name) != value}
    if not after:
        return
    before = {name: getattr(subject, name) for name in after}
    made = {"author": viewer.name, "at": time.time(), "before": before, "after": after}
    db.add(Edit(item_id=item.id, **made, **_keys(subject)))
    for name, value in after.items():
        setattr(subject, name, value)
    subject.version += 1
    if isinstance(subject, Segment):
        subject.edited_by = viewer.name
        _follow(db, subject, after)
    mark_changed(db, item)


def can_undo(edit: Edit) -> bool:
    return all(getattr(edit.subject, name) == value for name, value in edit.after.items())


def undo(db: Session, viewer: Viewer, item: Item, edit_id: int) -> Edit:
    """It is one more change, which can be undone in turn."""
    edit = db.scalar(edits_of(item.id).filter_by(id=edit_id))
    if edit is None:
        raise NotFoundError("The item has no such change.")
    if not can_undo(edit):
        raise ConflictError("This has been changed again since. Undo the later change first.")
    values = dict(edit.before)
    if edit.segment and edit.segment.english and "text" in values:
        values = {"is_stale": True, "verified_by": None} | values
    change(db, viewer, item, edit.subject, **values)
    return edit


def _keys(subject: Subject) -> dict[str, int | None]:
    return {
        "segment_id": subject.id if isinstance(subject, Segment) else None,
        "speaker_id": subject.id if isinstance(subject, Speaker) else None,
    }


def _follow(db: Session, segment: Segment, changed: dict[str, Any]) -> None:
    if changed.keys() & {"text", "english"} and segment.kind != SegmentKind.NOTE:
        segment.needs_refresh = True
        db.execute(delete(Mention).filter_by(segment_id=segment.id))
    if "speaker_id" in changed:
        start, end = segment.start_ms or 0, max(segment.end_ms or 0, (segment.start_ms or 0) + 1)
        for speaker in db.scalars(select(Speaker).filter_by(item_id=segment.item_id)):
            sides = (s for a, b in speaker.turns for s in ([a, min(b, start)], [max(a, end), b]))
            turns = [[a, b] for a, b in sides if a < b]
            turns += [[start, end]] * (speaker.id == segment.speaker_id)
            if sorted(turns) != speaker.turns:
                speaker.turns, speaker.speech_ms = sorted(turns), sum(b - a for a, b in turns)
