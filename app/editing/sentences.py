from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, Self

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from app.context import (
    API,
    Id,
    Limit,
    Listing,
    Number,
    Offset,
    PageNumber,
    Seconds,
    Services,
    ServicesDep,
    ViewerDep,
    instant,
)
from app.items.schemas import SegmentOut, seconds
from app.rendering import render
from archive import jobs
from archive.access import Viewer, changeable_item, readable_item
from archive.editing import corrections, history
from archive.items import count
from archive.search.indexer import wait_until_indexed
from archive.spans import Span
from archive.tables import Edit, Item, Segment, Speaker
from workers.stages import REFRESH_PLAN

router = APIRouter(tags=["Editing"])
ITEM = f"{API}/items/{{item_id}}"
EDITS_PER_PAGE = 50
FIELD_NAMES = {"speaker_id": "speaker", "corrected_gender": "gender"}
UNSHOWN = ("words", "english_kind", "is_stale")


class Correction(BaseModel, extra="forbid"):
    """What is left out stays as it is."""

    version: Id = Field(description="As it was read; a change since then is a 409")
    text: str | None = None
    english: str | None = None
    verified: bool | None = Field(None, description="That you have checked the English")
    speaker: Id | None = Field(None, description="A speaker's number, or 0 for one more speaker")


class Place(BaseModel, extra="forbid"):
    start: Seconds | None = None
    end: Seconds | None = None
    page: int | None = Field(None, ge=1, le=10**6)


class NewNote(Place):
    text: str


class EditOut(BaseModel):
    id: int
    author: str
    at: datetime
    segment_id: int | None
    start: float | None
    page: int | None
    speaker: int | None = Field(description="With no segment either, the item's details changed")
    before: dict[str, Any]
    after: dict[str, Any]
    can_undo: bool

    @classmethod
    def of(cls, db: Session, edit: Edit) -> Self:
        def shown(values: dict[str, Any]) -> dict[str, Any]:
            named = {FIELD_NAMES.get(k, k): v for k, v in values.items() if k not in UNSHOWN}
            if named.get("speaker"):
                named["speaker"] = db.get_one(Speaker, named["speaker"]).label
            return named

        return cls(
            id=edit.id,
            author=edit.author,
            at=instant(edit.at),
            segment_id=edit.segment_id,
            start=seconds(edit.segment.start_ms) if edit.segment else None,
            page=edit.segment.page if edit.segment else None,
            speaker=edit.speaker.number if edit.speaker else None,
            before=shown(edit.before),
            after=shown(edit.after),
            can_undo=history.can_undo(edit),
        )


@contextmanager
def _editing(services: Services, viewer: Viewer, item_id: str) -> Iterator[tuple[Session, Item]]:
    """Once it ends, a search finds the change."""
    with services.archive.database.write() as db:
        yield db, changeable_item(db, viewer, item_id)
    services.announce()
    wait_until_indexed(services.archive, item_id)


def _refresh(db: Session, item: Item, segment: Segment | None) -> None:
    if segment and segment.needs_refresh:
        jobs.run_afresh(db, item, [REFRESH_PLAN])


@router.get(f"{ITEM}/segments/{{segment_id}}")
def get_segment(
    services: ServicesDep, viewer: ViewerDep, item_id: str, segment_id: Number
) -> SegmentOut:
    """One sentence or note, with its `version`."""
    with services.archive.database.read() as db:
        item = readable_item(db, viewer, item_id)
        return SegmentOut.of(corrections.segment_in(db, item, segment_id))


@router.patch(f"{ITEM}/segments/{{segment_id}}")
def correct_segment(
    services: ServicesDep, viewer: ViewerDep, item_id: str, segment_id: Number, given: Correction
) -> SegmentOut:
    """Words keep their times. A change to `text` alone marks the English as stale."""
    with _editing(services, viewer, item_id) as (db, item):
        segment = corrections.segment_in(db, item, segment_id)
        corrections.correct(db, viewer, item, segment, **given.model_dump())
        _refresh(db, item, segment)
    return get_segment(services, viewer, item_id, segment_id)


@router.post(f"{ITEM}/notes", status_code=201)
def add_note(services: ServicesDep, viewer: ViewerDep, item_id: str, given: NewNote) -> SegmentOut:
    """On a stretch of time, or a page. It is a segment of the kind `note`, and changed as one."""
    with _editing(services, viewer, item_id) as (db, item):
        span = Span.within(item, given.start, given.end, given.page)
        return SegmentOut.of(corrections.add_note(db, viewer, item, span, given.text))


@router.delete(f"{ITEM}/notes/{{note_id}}", status_code=204)
def remove_note(services: ServicesDep, viewer: ViewerDep, item_id: str, note_id: Number) -> None:
    """For its author or an administrator."""
    with _editing(services, viewer, item_id) as (db, item):
        corrections.remove_note(db, viewer, item, note_id)


@router.get(f"{ITEM}/edits")
def list_edits(
    services: ServicesDep, viewer: ViewerDep, item_id: str, limit: Limit = 100, offset: Offset = 0
) -> Listing[EditOut]:
    """Every change that people made to its sentences, speakers and details, the newest first."""
    with services.archive.database.read() as db:
        query = history.edits_of(readable_item(db, viewer, item_id).id)
        page = db.scalars(query.limit(limit).offset(offset)).all()
        return Listing(total=count(db, query), results=[EditOut.of(db, edit) for edit in page])


@router.post(f"{ITEM}/edits/{{edit_id}}/undo", status_code=204)
def undo_edit(services: ServicesDep, viewer: ViewerDep, item_id: str, edit_id: Number) -> None:
    """A 409 if the same thing has been changed again since."""
    with _editing(services, viewer, item_id) as (db, item):
        _refresh(db, item, history.undo(db, viewer, item, edit_id).segment)


@router.get("/items/{item_id}/history", include_in_schema=False)
def history_page(
    request: Request, services: ServicesDep, viewer: ViewerDep, item_id: str, page: PageNumber = 1
) -> Response:
    edits = list_edits(services, viewer, item_id, EDITS_PER_PAGE, (page - 1) * EDITS_PER_PAGE)
    with services.archive.database.read() as db:
        item, paging = (
            readable_item(db, viewer, item_id),
            {"page": page, "per_page": EDITS_PER_PAGE},
        )
        return render(request, "history.html", item=item, edits=edits, **paging)
