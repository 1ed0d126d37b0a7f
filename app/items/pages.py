from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.context import PageNumber, ServicesDep, ViewerDep
from app.items.facts import media_facts
from app.items.reader import Reader
from app.items.transcript import transcript_lines
from app.rendering import render
from app.search.parameters import SearchDep
from archive import items
from archive.access import Viewer, readable_item
from archive.collections import visible_collections
from archive.editing.history import edits_of
from archive.errors import BadInputError, NotFoundError, OutageError
from archive.mentions import entities_of, known_names
from archive.search.results import Searcher
from archive.speech_quality import speech_quality
from archive.tables import Segment, SegmentKind, User, Waveform
from archive.trash import citations
from archive.users import all_users, reader_names
from archive.voices.naming import visible_voices

router = APIRouter(include_in_schema=False)
ITEMS_PER_PAGE = 24


def _choices(db: Session, viewer: Viewer) -> dict[str, Any]:
    """What the dialogs offer."""
    people = db.scalars(all_users().where(~User.is_disabled)).all()
    return {"collections": db.scalars(visible_collections(viewer)).all(), "people": people}


@router.get("/")
def library(
    request: Request, services: ServicesDep, viewer: ViewerDep, page: PageNumber = 1
) -> Response:
    with services.archive.database.read() as db:
        total, shown = items.list_items(db, viewer, ITEMS_PER_PAGE, (page - 1) * ITEMS_PER_PAGE)
        return render(
            request,
            "library.html",
            total=total,
            items=shown,
            page=page,
            per_page=ITEMS_PER_PAGE,
            missing_models=services.missing_models() if viewer.is_administrator else [],
            **_choices(db, viewer),
        )


@router.get("/items/{item_id}")
def item_page(
    request: Request,
    services: ServicesDep,
    viewer: ViewerDep,
    item_id: str,
    asked: SearchDep,
    page: Annotated[int, Query(ge=0, le=10**6)] = 0,
) -> Response:
    with services.archive.database.read() as db:
        item, spots = readable_item(db, viewer, item_id), []
        # The item is worth showing even where the search that led to it can't be run.
        with suppress(BadInputError, NotFoundError, OutageError):
            spots = Searcher(services.archive, db, viewer, asked, services.embed).spots_in(item)
        info, query = item.info, items.segments_of(item.id, list(SegmentKind))
        reader = Reader.opened(db, item, spots, page) if info.is_document else None
        if reader:
            query = query.where(Segment.page.between(reader.first, reader.last))
        return render(
            request,
            "item.html",
            item=item,
            info=info,
            qualities=speech_quality(item),
            facts=media_facts(info.model_copy(update={"duration_ms": item.duration_ms})),
            lines=transcript_lines(db.scalars(query), spots, known_names(db, item.id)),
            reader=reader,
            shots=db.scalars(items.shots_of(item.id)).all(),
            entities=entities_of(db, item.id),
            voices=db.scalars(visible_voices(viewer)).all() if item.speakers else [],
            waveform=db.scalar(select(Waveform.levels).filter_by(item_id=item.id)) or b"",
            edits=items.count(db, edits_of(item.id)),
            cited_by=citations(db, [item.id])[item.id],
            readers=reader_names(db, [item])[item.id],
            asked=asked,
            **_choices(db, viewer),
            paused=services.archive.media.trouble(),
        )


@router.get("/items/{item_id}/progress")
def item_progress(
    request: Request, services: ServicesDep, viewer: ViewerDep, item_id: str
) -> Response:
    with services.archive.database.read() as db:
        item, paused = readable_item(db, viewer, item_id), services.archive.media.trouble()
        return render(request, "progress.html", item=item, paused=paused)
