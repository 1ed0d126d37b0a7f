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
    match_ms: int | None


def transcript_lines(segments: Iterable[Segment], spots: Sequence[Spot]) -> list[Line]:
    marks = {(spot.segment_id, spot.field): merged(spot.spans) for spot in spots}
    match_ms = {spot.segment_id: spot.start_ms for spot in reversed(spots) if spot.opens_match}
    return [
        Line(
            segment,
            _timed_words(segment, marks.get((segment.id, "transcript"), [])),
            marks.get((segment.id, "english"), []),
            match_ms.get(segment.id),
        )
        for segment in segments
    ]


def _timed_words(segment: Segment, marks: list[Span]) -> Markup:
    """Written here because a template loop is slow over a long recording's 50,000 words."""
    text, parts, position = segment.text, [], 0
    for start, end, start_ms, *_ in segment.words:
        parts.append(f'{escape(text[position:start])}<span data-t="{int(start_ms)}">')
        for first, last in marks:
            first, last = max(first, start), min(last, end)
            if first < last:
                parts.append(f"{escape(text[start:first])}<mark>{escape(text[first:last])}</mark>")
                start = last
        parts.append(f"{escape(text[start:end])}</span>")
        position = end
    return Markup("".join(parts))  # noqa: S704 - each piece of text is escaped above
