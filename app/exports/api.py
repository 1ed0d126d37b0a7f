from collections.abc import Iterator, Sequence
from typing import Literal

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from app.context import API, ServicesDep, ViewerDep
from app.exports.cues import ENGLISH_NOTES, Side, as_srt, as_vtt, cues_of
from app.exports.downloads import download
from archive import items
from archive.access import readable_item
from archive.clock_text import clock_text
from archive.errors import BadInputError
from archive.tables import Segment

router = APIRouter(prefix=f"{API}/items", tags=["Files"], default_response_class=StreamingResponse)


@router.get("/{item_id}/export")
def export_item(
    services: ServicesDep,
    viewer: ViewerDep,
    item_id: str,
    format: Literal["srt", "vtt", "txt"] = "srt",
    text: Side = "original",
) -> StreamingResponse:
    with services.archive.database.read() as db:
        item = readable_item(db, viewer, item_id)
        segments = db.scalars(items.segments_of(item.id)).all()
        if format == "txt":
            return download(item.title, format, ["".join(_paragraphs(segments, text))])
        if any(segment.start_ms is None for segment in segments):
            raise BadInputError("This document has no times, so it can't be made into subtitles.")
        write = as_srt if format == "srt" else as_vtt
        return download(item.title, format, [write(cues_of(segments, text))])


def _paragraphs(segments: Sequence[Segment], side: Side) -> Iterator[str]:
    for each in segments:
        place = f"page {each.page}" if each.start_ms is None else clock_text(each.start_ms)
        yield f"[{place}] {each.speaker.shown_name}: " if each.speaker else f"[{place}] "
        if side != "english" or not each.english:
            yield f"{each.text}\n"
        if side != "original" and each.english:
            yield f"{each.english} ({ENGLISH_NOTES[each.english_kind or '']})\n"
