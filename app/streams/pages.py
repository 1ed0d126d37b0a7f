from fastapi import APIRouter, Request, Response

from app.context import PageNumber, ServicesDep, ViewerDep
from app.rendering import render
from app.streams.api import get_stream, list_streams
from archive.access import readable_items
from archive.items import WITH_DETAILS, count
from archive.streams.sources import one_stream
from archive.tables import Item

router = APIRouter(include_in_schema=False)
HOURS_PER_PAGE = 24


@router.get("/live")
def streams_page(request: Request, services: ServicesDep, viewer: ViewerDep) -> Response:
    return render(request, "streams.html", streams=list_streams(services, viewer).results)


@router.get("/live/{stream_id}")
def stream_page(
    request: Request, services: ServicesDep, viewer: ViewerDep, stream_id: str, page: PageNumber = 1
) -> Response:
    own = readable_items(viewer).filter_by(stream_id=stream_id).order_by(Item.started_at.desc())
    shown = own.options(*WITH_DETAILS).limit(HOURS_PER_PAGE).offset((page - 1) * HOURS_PER_PAGE)
    stream = get_stream(services, viewer, stream_id)
    with services.archive.database.read() as db:
        return render(
            request,
            "stream.html",
            stream=stream,
            is_own=one_stream(db, stream_id).owner_id == viewer.id,
            items=db.scalars(shown).all(),
            total=count(db, own),
            page=page,
            per_page=HOURS_PER_PAGE,
        )
