"""Subtitles: sentences cut into cues that can be read at a glance."""

import html
import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from app.english import english_label
from archive.tables import Segment
from workers.text.scripts import is_unspaced

Side = Literal["original", "english", "both"]
LINE, UNSPACED_LINE = 42, 18
LONGEST_MS, SHORTEST_MS = 7000, 300
PAUSE_MARKS = ",;:.?!،؛؟，、；：。？！"
SRT_MARKUP = re.compile(r"<(?=[/a-zA-Z])|\{(?=\\)|(?<=--)>")


class Cue(NamedTuple):
    start_ms: int
    end_ms: int
    lines: list[str]


def cues_of(segments: Sequence[Segment], side: Side) -> list[Cue]:
    """A cue says so wherever the speaker, or the kind of English, changes."""
    cues: list[Cue] = []
    has_names = len({s.speaker_id for s in segments}) > 1 or any(
        s.speaker and s.speaker.voice for s in segments
    )
    said_before: tuple[str, str] = ("", "")
    for segment in segments:
        own = list(_cut(segment, side))
        name = segment.speaker.shown_name if segment.speaker and has_names else ""
        note = english_note(segment) if side != "original" else ""
        changes = [
            new for new, old in zip((name, note), said_before, strict=True) if new and new != old
        ]
        if changes:
            own[0].lines.insert(0, f"[{', '.join(changes)}]")
        said_before = name, note
        for cue in own:
            start_ms = max(cue.start_ms, cues[-1].end_ms if cues else 0)
            cues.append(Cue(start_ms, max(cue.end_ms, start_ms + 1), cue.lines))
    return cues


def english_note(segment: Segment) -> str:
    return english_label(segment.english_status, bool(segment.is_stale)).lower()


def as_srt(cues: Sequence[Cue]) -> str:
    """SRT has no escapes, so whatever a player would take for a tag gets a look-alike sign."""
    blocks = (
        "\n".join([str(number), _span(cue, ","), *(SRT_MARKUP.sub(_wide, x) for x in cue.lines)])
        for number, cue in enumerate(cues, 1)
    )
    return "".join(f"{block}\n\n" for block in blocks)


def as_vtt(cues: Sequence[Cue]) -> str:
    blocks = (
        "\n".join([_span(c, "."), *(html.escape(line, False) for line in c.lines)]) for c in cues
    )
    return "\n\n".join(["WEBVTT", *blocks]) + "\n"


def _wide(sign: re.Match[str]) -> str:
    return chr(ord(sign[0]) + 0xFEE0)


def _span(cue: Cue, point: str) -> str:
    return " --> ".join(
        f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}{point}{ms % 1000:03}"
        for ms in cue[:2]
    )


def _cut(segment: Segment, side: Side) -> Iterator[Cue]:
    sides = {"original": [segment.text], "english": [segment.english or segment.text]}
    texts = sides.get(side) or [segment.text, *filter(None, [segment.english])]
    start_ms, end_ms = segment.start_ms or 0, segment.end_ms or 0
    lines_each = 2 // len(texts)
    needed = max(len(text) / (0.85 * lines_each * _width(text)) for text in texts)
    count = math.ceil(max(needed, (end_ms - start_ms) / LONGEST_MS))
    edges = _edges(texts[0], max(1, min(count, (end_ms - start_ms) // SHORTEST_MS)))
    is_timed = segment.words and texts[0] is segment.text
    evenly = [start_ms + (end_ms - start_ms) * edge // len(texts[0]) for edge in edges]
    times = [segment.time_of(edge) or 0 for edge in edges] if is_timed else evenly
    cut = [[text[a:b] for a, b in pairwise(_edges(text, len(edges) - 1))] for text in texts[1:]]
    for number, (first, end) in enumerate(pairwise(edges)):
        parts = [texts[0][first:end], *(p for each in cut for p in each[number : number + 1])]
        lines = [line for part in parts for line in textwrap.wrap(part, _width(part))]
        yield Cue(times[number], times[number + 1] if end < edges[-1] else end_ms, lines)


def _width(text: str) -> int:
    return UNSPACED_LINE if is_unspaced(text) else LINE


def _edges(text: str, count: int) -> list[int]:
    """Even parts, but cut at a comma where there is one close by, and never inside a word."""
    starts = [m.start() for m in re.finditer(r"(?<= )\S|(?<=[^\x00-\u2e7f])\w", text)]
    edges, leeway = [0], len(text) / count / 6

    def cost(start: int, ideal: float) -> float:
        return abs(start - ideal) - leeway * (text[:start].rstrip()[-1] in PAUSE_MARKS)

    for number in range(1, count):
        if later := [start for start in starts if start > edges[-1]]:
            edges.append(min(later, key=lambda start: cost(start, number * len(text) / count)))
    return [*edges, len(text)]
