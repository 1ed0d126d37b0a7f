import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from app.context import API, ServicesDep, ViewerDep
from app.exports.cues import Side
from app.exports.downloads import download
from app.exports.formats import Format, exported
from archive.access import readable_item
from archive.errors import BadInputError, ConflictError
from archive.jobs import check_is_whole
from archive.spans import Span, place_text
from workers.media.cutting import write_clip
from workers.media.tools import MediaFile

router = APIRouter(prefix=f"{API}/items", tags=["Files"], default_response_class=StreamingResponse)
Second = Annotated[float, Query(ge=0, le=10**8, allow_inf_nan=False)]
SHORTEST_CLIP_MS, LONGEST_CLIP_MS = 100, 3_600_000


@router.get("/{item_id}/export")
def export_item(
    services: ServicesDep,
    viewer: ViewerDep,
    item_id: str,
    format: Format = "srt",
    text: Side = "original",
) -> StreamingResponse:
    """Its text as a file. JSON and CSV also have on-screen text, subtitles and notes."""
    with services.archive.database.read() as db:
        item = readable_item(db, viewer, item_id)
        return download(item.title, format, [exported(db, item, format, text)])


@router.get("/{item_id}/captions", response_class=Response)
def captions(
    services: ServicesDep, viewer: ViewerDep, item_id: str, text: Side = "original"
) -> Response:
    """WebVTT, for a player to show."""
    with services.archive.database.read() as db:
        cues = exported(db, readable_item(db, viewer, item_id), "vtt", text)
    return Response(cues, headers={"Cache-Control": "no-store"}, media_type="text/vtt")


@router.get("/{item_id}/clip")
def cut_clip(
    services: ServicesDep, viewer: ViewerDep, item_id: str, start: Second, end: Second
) -> StreamingResponse:
    """Up to an hour of it, cut at the exact times, as MP4 or M4A."""
    with services.archive.database.read() as db:
        item = readable_item(db, viewer, item_id)
    start_ms, end_ms = (ms or 0 for ms in Span.within(item, start, end, None)[:2])
    if not SHORTEST_CLIP_MS <= end_ms - start_ms <= LONGEST_CLIP_MS:
        raise BadInputError("A clip lasts from a tenth of a second to an hour.")
    check_is_whole(item)
    if item.playback_file is None:
        raise ConflictError("A clip can be cut once the playback stage is done.")
    played = MediaFile(services.archive.media.folder(item.id) / item.playback_file, services.ffmpeg)
    with tempfile.TemporaryDirectory() as folder:
        write_clip(played, item.info, start_ms, end_ms, cut := Path(folder, "clip"))
        # It stays readable through this handle after its folder has gone.
        chunks = _read_out(cut.open("rb"))
    name = f"{item.title[:70]} {place_text(start_ms, end_ms, None).replace(':', '.')}"
    return download(name, "mp4" if item.kind == "video" else "m4a", chunks)


def _read_out(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from iter(lambda: file.read(2**20), b"")
