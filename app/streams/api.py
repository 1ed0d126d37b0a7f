from fastapi import APIRouter, Request, Response
from sqlalchemy import select

from app.context import ADMINISTRATORS, API, Listing, ServicesDep, ViewerDep
from app.streams.schemas import CaptionOut, CaptionsOut, NewStream, StreamOut, growing
from archive.access import readable_items
from archive.streams import sources
from archive.streams.addresses import shown_url
from archive.tables import Item, Segment, SegmentKind

router = APIRouter(prefix=f"{API}/streams", tags=["Live streams"])
CAPTIONS_SHOWN = 30


@router.get("")
def list_streams(services: ServicesDep, viewer: ViewerDep) -> Listing[StreamOut]:
    """Every source, and the microphones that are recording."""
    with services.archive.database.read() as db:
        streams = db.scalars(sources.listed_streams()).all()
        found = [StreamOut.of(each, viewer, growing(db, viewer, each.id)) for each in streams]
    return Listing(total=len(found), results=found)


@router.post("", status_code=201, dependencies=ADMINISTRATORS)
def add_stream(
    request: Request, response: Response, services: ServicesDep, viewer: ViewerDep, given: NewStream
) -> StreamOut:
    """It is recorded as one growing item for each hour."""
    values = sources.checked(given, services.archive.settings)
    with services.archive.database.write() as db:
        stream = sources.add_stream(db, viewer, **values)
    request.state.audited = shown_url(stream.url or "")
    response.headers["Location"] = f"{API}/streams/{stream.id}"
    return StreamOut.of(stream, viewer, [])


@router.get("/{stream_id}")
def get_stream(services: ServicesDep, viewer: ViewerDep, stream_id: str) -> StreamOut:
    """With its status and its lag."""
    with services.archive.database.read() as db:
        stream = sources.one_stream(db, stream_id)
        return StreamOut.of(stream, viewer, growing(db, viewer, stream_id))


@router.patch("/{stream_id}")
def change_stream(
    services: ServicesDep, viewer: ViewerDep, stream_id: str, change: sources.StreamChange
) -> StreamOut:
    """`enabled` starts and stops it. A new name or language holds from its next item on."""
    # Before the host is looked up, which is not for everyone to have done.
    with services.archive.database.write() as db:
        sources.check_change(sources.managed_stream(db, viewer, stream_id), change)
    values = sources.checked(change, services.archive.settings)
    with services.archive.database.write() as db:
        sources.change_stream(sources.managed_stream(db, viewer, stream_id), values)
    return get_stream(services, viewer, stream_id)


@router.delete("/{stream_id}", status_code=204)
def remove_stream(services: ServicesDep, viewer: ViewerDep, stream_id: str) -> None:
    """Its items stay, and no longer expire."""
    with services.archive.database.write() as db:
        db.delete(sources.managed_stream(db, viewer, stream_id))


@router.get("/{stream_id}/captions")
def stream_captions(services: ServicesDep, viewer: ViewerDep, stream_id: str) -> CaptionsOut:
    """Its latest sentences and gaps, and a quick pass over what has been said since."""
    with services.archive.database.read() as db:
        stream, live = sources.one_stream(db, stream_id), growing(db, viewer, stream_id)
        own = readable_items(viewer).filter_by(stream_id=stream_id).order_by(Item.started_at.desc())
        captions = []
        for item in db.scalars(own.limit(2)):
            spoken = select(Segment).filter_by(item_id=item.id, kind=SegmentKind.SPEECH)
            captions += [CaptionOut.of(item, "gap", *gap) for gap in item.gaps]
            captions += [
                CaptionOut.of(
                    item,
                    "speech",
                    each.start_ms or 0,
                    each.end_ms or 0,
                    language=each.language,
                    text=each.text,
                    english=each.english,
                    english_kind=each.english_status,
                )
                for each in db.scalars(
                    spoken.order_by(Segment.start_ms.desc()).limit(CAPTIONS_SHOWN)
                )
            ]
        shown = StreamOut.of(stream, viewer, live)
    if words := services.quick_captions.words(live[0]) if live else []:
        said = {"text": "".join(word.text for word in words).strip(), "language": stream.language}
        captions.append(
            CaptionOut.of(live[0], "partial", words[0].start_ms, words[-1].end_ms, **said)
        )
    return CaptionsOut(
        stream=shown, captions=sorted(captions, key=lambda c: c.at)[-CAPTIONS_SHOWN:]
    )
