"""A transcript made ready for its template, with a search's matches marked."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from archive.search.moments import Span, Spot, merged
from archive.tables import Segment

# Below this confidence a word is marked as doubtful.
DOUBTFUL_BELOW = 0.4


@dataclass(frozen=True)
class Line:
    """The browser makes elements of `words` only for lines in view: six hours have 50,000."""

    segment: Segment
    words: str
    names: str
    marks: list[Span]
    english_marks: list[Span]
    is_match: bool
    match_ms: int | None


def transcript_lines(
    segments: Iterable[Segment],
    spots: Sequence[Spot],
    names: Mapping[int, list[tuple[int, int, str]]],
) -> list[Line]:
    marks = {(s.segment_id, s.is_in_english): merged(s.spans) for s in spots if s.spans}
    opening = sorted((s for s in spots if s.opens_match), key=lambda spot: -(spot.start_ms or 0))
    match_ms = {spot.segment_id: spot.start_ms for spot in opening}
    return [
        Line(
            segment,
            " ".join(
                [f"{w[0]},{w[1]},{w[2]}{',1' * (w[4] < DOUBTFUL_BELOW)}" for w in segment.words]
            ),
            json.dumps(names[segment.id]) if segment.id in names else "",
            marks.get((segment.id, False), []),
            marks.get((segment.id, True), []),
            segment.id in match_ms,
            match_ms.get(segment.id) or segment.start_ms,
        )
        for segment in segments
    ]
