"""An item's text in each format."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from sqlalchemy.orm import Session

from app.exports.cues import Side, as_srt, as_vtt, cues_of, english_note
from app.exports.downloads import csv_chunks
from app.exports.word import WordFile
from app.items.schemas import ItemOut, SegmentOut, seconds
from app.voices.schemas import SpeakerOut
from archive.errors import BadInputError
from archive.items import segments_of
from archive.spans import place_text
from archive.tables import Item, Segment, SegmentKind

Format = Literal["srt", "vtt", "txt", "json", "csv", "docx", "rttm", "ctm"]
TIMED = ("srt", "vtt", "rttm", "ctm")
ENGLISH_FIELDS = {"english", "english_kind", "english_stale", "english_model", "verified_by"}


def exported(db: Session, item: Item, format: Format, side: Side) -> bytes:
    """Where English is asked for and a sentence has none, its original stands in."""
    whole = segments_of(item.id, list(SegmentKind)) if format in ("json", "csv") else None
    segments = db.scalars(segments_of(item.id) if whole is None else whole).all()
    if format in TIMED and item.kind == "document" and item.info.container not in ("srt", "vtt"):
        raise BadInputError(f"This document has no times, which {format.upper()} needs.")
    match format:
        case "docx":
            return _as_docx(item, segments, side)
        case "srt" | "vtt":
            text = (as_srt if format == "srt" else as_vtt)(cues_of(segments, side))
        case "txt":
            text = "".join(_paragraphs(segments, side))
        case "json":
            text = _as_json(db, item, segments, side)
        case "csv":
            text = "".join(csv_chunks(_rows(segments, side)))
        case "rttm":
            text = "".join(_turn_lines(item))
        case "ctm":
            text = "".join(_word_lines(item, segments, side))
    return text.encode()


def _sides(segment: Segment, side: Side) -> tuple[str | None, str | None]:
    english = segment.english if side != "original" else None
    return None if side == "english" and english else segment.text, english


def _heading(segment: Segment) -> tuple[str, str]:
    speaker = segment.speaker.shown_name if segment.speaker else ""
    return place_text(segment.start_ms, None, segment.page), speaker


def _paragraphs(segments: Sequence[Segment], side: Side) -> Iterator[str]:
    for each in segments:
        (place, speaker), (text, english) = _heading(each), _sides(each, side)
        yield f"[{place}] {speaker}: " if speaker else f"[{place}] "
        yield f"{text}\n" if text else ""
        yield f"{english} ({english_note(each)})\n" if english else ""


def _as_docx(item: Item, segments: Sequence[Segment], side: Side) -> bytes:
    file, before = WordFile(item.title), None
    file.add(f"SHA-256 of the original: {item.sha256}", "Caption")
    for each in segments:
        (text, english), heading = _sides(each, side), _heading(each)
        if heading != before:
            file.add("  ".join(before := heading).strip(), "Caption")
        if text:
            file.add(text)
        if english:
            file.add_english(english, each.english_status, each.is_stale)
    return file.saved()


def _as_json(db: Session, item: Item, segments: Sequence[Segment], side: Side) -> str:
    def shown(segment: Segment) -> dict[str, object]:
        left_out = set(ENGLISH_FIELDS if side == "original" else ())
        left_out |= set() if _sides(segment, side)[0] else {"text", "words"}
        return SegmentOut.of(segment).model_dump(exclude=left_out)

    described = ItemOut.of_all(db, [item])[0].model_dump(mode="json")
    speakers = [SpeakerOut.of(each).model_dump() for each in item.speakers]
    whole = described | {"speakers": speakers, "segments": list(map(shown, segments))}
    return json.dumps(whole, ensure_ascii=False)


def _rows(segments: Sequence[Segment], side: Side) -> Iterator[Sequence[object]]:
    own = ["english", "english_kind"] * (side != "original")
    yield "kind", "start", "end", "page", "speaker", "gender", "language", "text", *own
    for each in segments:
        text, english = _sides(each, side)
        place = seconds(each.start_ms), seconds(each.end_ms), each.page
        who = (each.speaker.shown_name, each.speaker.gender) if each.speaker else ("", "")
        trust = english_note(each)
        yield each.kind, *place, *who, each.language, text, *[english, trust][: len(own)]


def _token(text: str) -> str:
    """In RTTM and CTM, a space ends a field."""
    return re.sub(r"\s+", "_", text)


def _turn_lines(item: Item) -> Iterator[str]:
    turns = sorted((a, b, _token(s.shown_name)) for s in item.speakers for a, b in s.turns)
    for start, end, name in turns:
        span = f"{start / 1000:.3f} {(end - start) / 1000:.3f}"
        yield f"SPEAKER {item.id} 1 {span} <NA> <NA> {name} <NA> <NA>\n"


def _word_lines(item: Item, segments: Sequence[Segment], side: Side) -> Iterator[str]:
    """With both, the English is channel 2. Words with no times of their own are spread evenly."""
    channels: dict[int, list[str]] = {1: [], 2: []}
    for each in segments:
        text, english = _sides(each, side)
        timed: list[tuple[Any, ...]] = [(each.text[a:b], *rest) for a, b, *rest in each.words]
        said = [(1, timed or _evenly(each, text))] if text else []
        if english:
            channel = 2 if side == "both" else 1
            channels[channel].append(f";; {english_note(each)}, with estimated times\n")
            said.append((channel, _evenly(each, english)))
        for channel, words in said:
            channels[channel] += [
                f"{item.id} {channel} {start / 1000:.3f} {(end - start) / 1000:.3f} "
                + " ".join([_token(word), *(f"{confidence:.2f}" for confidence in sure)])
                + "\n"
                for word, start, end, *sure in words
            ]
    yield from channels[1] + channels[2]


def _evenly(segment: Segment, text: str) -> list[tuple[Any, ...]]:
    words, start = text.split(), segment.start_ms or 0
    step = ((segment.end_ms or 0) - start) / len(words)
    return [(word, start + n * step, start + (n + 1) * step) for n, word in enumerate(words)]
