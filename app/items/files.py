"""An item's files, with byte ranges for seeking."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse

from app.context import API, Number, ServicesDep, ViewerDep
from archive.access import readable_item
from archive.errors import NotFoundError, OutageError
from archive.items import key_frame_shot
from archive.media_folder import POSTER, key_frame_name, scan_name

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
        name = readable_item(db, viewer, item_id).arrivals[0].filename
    return MediaResponse(services.archive.media.original(item_id), "application/octet-stream", name)


@router.get("/{item_id}/playback")
def play(services: ServicesDep, viewer: ViewerDep, item_id: str) -> FileResponse:
    """The original where browsers play it well, and otherwise the playback copy."""
    with services.archive.database.read() as db:
        item = readable_item(db, viewer, item_id)
    if item.playback_file is None:
        raise NotFoundError("The item's playback stage has not finished.")
    folder = services.archive.media.folder(item_id)
    return MediaResponse(folder / item.playback_file, item.playback_type)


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
