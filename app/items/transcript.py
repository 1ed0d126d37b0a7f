"""A transcript made ready for its template, with a search's matches marked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from markupsafe import Markup, escape

from archive.search.moments import Span, Spot, merged
from archive.tables import Segment


@dataclass(frozen=True)
class Line:
    segment: Segment
    words: Markup
    english_marks: list[Span]
    is_match: bool
    match_ms: int | None


def transcript_lines(segments: Iterable[Segment], spots: Sequence[Spot]) -> list[Line]:
    marks = {(s.segment_id, s.is_in_english): merged(s.spans) for s in spots if s.spans}
    opening = sorted((s for s in spots if s.opens_match), key=lambda spot: -(spot.start_ms or 0))
    match_ms = {spot.segment_id: spot.start_ms for spot in opening}
    return [
        Line(
            segment,
            _timed_words(segment, marks.get((segment.id, False), [])),
            marks.get((segment.id, True), []),
            segment.id in match_ms,
            match_ms.get(segment.id) or segment.start_ms,
        )
        for segment in segments
    ]


def _timed_words(segment: Segment, marks: list[Span]) -> Markup:
    """Written here because a template loop is slow over a long recording's 50,000 words."""
    text, parts, position = segment.text, [], 0
    for start, end, start_ms, *_ in segment.words or [[0, len(text), None]]:
        timed = "" if start_ms is None else f' data-t="{int(start_ms)}"'
        parts.append(f"{escape(text[position:start])}<span{timed}>")
        for first, last in marks:
            first, last = max(first, start), min(last, end)
            if first < last:
                parts.append(f"{escape(text[start:first])}<mark>{escape(text[first:last])}</mark>")
                start = last
        parts.append(f"{escape(text[start:end])}</span>")
        position = end
    return Markup("".join(parts))  # noqa: S704 - each piece of text is escaped above
