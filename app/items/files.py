"""An item's files, with byte ranges for seeking."""

from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from app.context import API, Number, Offset, ServicesDep, ViewerDep
from archive.access import readable_item
from archive.errors import ConflictError, NotFoundError, OutageError
from archive.items import key_frame_shot
from archive.jobs import check_is_whole
from archive.media_folder import POSTER, key_frame_name, scan_name
from archive.streams.tape import Tape
from workers.live.playing import as_fragmented_mp4, pieces_from

router = APIRouter(prefix=f"{API}/items", tags=["Files"], default_response_class=FileResponse)


class MediaResponse(FileResponse):
    # Each chunk is a trip to a thread; the default's 64 KiB holds a download to a crawl.
    chunk_size = 2**20

    def __init__(self, path: Path, media_type: str | None, filename: str | None = None) -> None:
        if not path.exists():
            raise OutageError("The item's file is missing from the media folder.")
        headers = {"Cache-Control": "private, no-cache"}
        super().__init__(path, headers=headers, media_type=media_type, filename=filename)


@router.get("/{item_id}/original")
def download_original(services: ServicesDep, viewer: ViewerDep, item_id: str) -> FileResponse:
    """The bytes that were uploaded, under their first name."""
    with services.archive.database.read() as db:
        check_is_whole(item := readable_item(db, viewer, item_id))
        name = item.arrivals[0].filename
    return MediaResponse(services.archive.media.original(item_id), "application/octet-stream", name)


@router.get("/{item_id}/playback")
def play(services: ServicesDep, viewer: ViewerDep, item_id: str) -> FileResponse:
    """The original where browsers play it well, and otherwise the playback copy."""
    with services.archive.database.read() as db:
        item = readable_item(db, viewer, item_id)
    check_is_whole(item)
    if item.playback_file is None:
        raise NotFoundError("The item's playback stage has not finished.")
    folder = services.archive.media.folder(item_id)
    return MediaResponse(folder / item.playback_file, item.playback_type)


@router.get("/{item_id}/live", response_class=Response)
def play_growing(
    services: ServicesDep, viewer: ViewerDep, item_id: str, at_ms: Offset = 0
) -> Response:
    """A few seconds of an item that is being recorded, as fragmented MP4; or 204 if none are new.

    `Haystack-Span` has their start, their end and the item's length, in milliseconds.
    """
    with services.archive.database.read() as db:
        item = readable_item(db, viewer, item_id)
    if not item.live_state:
        raise ConflictError("This item is not being recorded. Ask for its playback.")
    tape = Tape(services.archive.media.folder(item_id))
    try:
        data = tape.read_pieces(pieces) if (pieces := pieces_from(tape, at_ms)) else b""
    except FileNotFoundError:
        data = b""
    if not data:
        return Response(None, 204)
    span = f"{pieces[0].start_ms} {pieces[-1].end_ms} {max(item.duration_ms, pieces[-1].end_ms)}"
    headers = {"Haystack-Span": span, "Cache-Control": "no-store"}
    return Response(
        as_fragmented_mp4(services.ffmpeg, item.info, data), 200, headers, f"{item.kind}/mp4"
    )


@router.get("/{item_id}/poster")
def poster(services: ServicesDep, viewer: ViewerDep, item_id: str) -> FileResponse:
    """A small picture of a video, or of a document's first page."""
    with services.archive.database.read() as db:
        if not readable_item(db, viewer, item_id).has_poster:
            raise NotFoundError("The item has no poster.")
    return MediaResponse(services.archive.media.folder(item_id) / POSTER, "image/jpeg")


@router.get("/{item_id}/keyframes/{time_ms}")
def key_frame(
    services: ServicesDep, viewer: ViewerDep, item_id: str, time_ms: Number
) -> FileResponse:
    """Of the shot at that millisecond; or the poster, until the shots are found."""
    with services.archive.database.read() as db:
        start_ms = key_frame_shot(db, readable_item(db, viewer, item_id).id, time_ms)
    if start_ms is None:
        return poster(services, viewer, item_id)
    return MediaResponse(
        services.archive.media.folder(item_id) / key_frame_name(start_ms), "image/jpeg"
    )


@router.get("/{item_id}/scans/{page}")
def scan(services: ServicesDep, viewer: ViewerDep, item_id: str, page: Number) -> FileResponse:
    """The picture of a page that was read by OCR."""
    with services.archive.database.read() as db:
        if page not in readable_item(db, viewer, item_id).info.scanned_pages:
            raise NotFoundError("That page was not read from a picture.")
    return MediaResponse(services.archive.media.folder(item_id) / scan_name(page), "image/jpeg")
