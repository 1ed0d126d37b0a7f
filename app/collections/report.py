"""A collection as a report: each clip's quote, time and key frame, and each source's checksum."""

import time
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy.orm import Session

from app.exports.cues import Side
from app.exports.word import WordFile
from app.rendering import moment_text
from archive.items import key_frame_shot
from archive.media_folder import POSTER, MediaFolder, key_frame_name
from archive.spans import place_text
from archive.tables import Clip, Collection, Item


def report(
    db: Session, media: MediaFolder, collection: Collection, clips: Sequence[Clip], side: Side
) -> bytes:
    file, sources = WordFile(collection.name), list(dict.fromkeys(clip.item for clip in clips))
    file.add(
        f"Collected by {collection.owner.name}. Exported {moment_text(time.time())}.", "Caption"
    )
    if collection.description:
        file.add(collection.description)
    for number, clip in enumerate(clips, 1):
        file.add(f"{number}. {clip.item.title}", "Heading 2")
        place, source = place_text(clip.start_ms, clip.end_ms, clip.page), sources.index(clip.item)
        file.add(f"Source {source + 1}, {place}. Quoted {moment_text(clip.added_at)}.", "Caption")
        if picture := _picture(db, media, clip):
            file.add_picture(picture)
        _add_quote(file, clip, side)
        if clip.comment:
            file.add(clip.comment, "Intense Quote", note=clip.author)
    file.add("Sources", "Heading 1")
    for number, item in enumerate(sources, 1):
        file.add(f"Source {number}: {item.title}", "Heading 3")
        file.add(_provenance(item))
        file.add(f"SHA-256: {item.sha256}")
    return file.saved()


def _add_quote(file: WordFile, clip: Clip, side: Side) -> None:
    speaker = None
    for line in clip.quote:
        if line["speaker"] not in (None, speaker):
            speaker = line["speaker"]
            file.add(f"{place_text(round(line['start'] * 1000), None, None)}  {speaker}", "Caption")
        if side != "english" or not line["english"]:
            file.add(line["text"], "Quote", note="an analyst's note" * (line["kind"] == "note"))
        if side != "original" and line["english"]:
            file.add_english(line["english"], line["english_kind"], line["english_stale"])


def _picture(db: Session, media: MediaFolder, clip: Clip) -> Path | None:
    if clip.item.kind != "video":
        return None
    shot = key_frame_shot(db, clip.item_id, clip.shown_ms)
    file = media.folder(clip.item_id) / (POSTER if shot is None else key_frame_name(shot))
    return file if file.exists() else None


def _provenance(item: Item) -> str:
    first = item.arrivals[0]
    facts = [
        f"File {first.filename}, {item.size:,} bytes",
        f"received {moment_text(first.arrived_at)}",
    ]
    facts += [f"from {', '.join(item.sources)}"] * bool(item.sources)
    facts += [f"recorded {item.recorded}" if item.recorded else "date recorded unknown"]
    return "; ".join(facts + ["now in the trash"] * bool(item.trashed_at)) + "."
