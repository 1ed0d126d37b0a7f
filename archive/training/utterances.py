"""The stretches of speech whose words can be trusted, parted into a training and a test set."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.items import segments_of
from archive.tables import Captions, Edit, Segment, SegmentKind, Speaker, Voiceprint
from archive.training.agreement import agreements, aligned

# Word times are only so exact, so a stretch takes in a little of the quiet around it.
MARGIN_MS = 150
LONGEST_MS = 30_000
COMPARED_AT_ONCE = 1000


@dataclass
class Utterance:
    item_id: str
    channel: int | None
    start_ms: int
    end_ms: int
    text: str
    language: str
    speaker_id: int | None
    origin: Literal["captions", "correction"]
    # These two are settled for all utterances together.
    person: str = ""
    split: Literal["train", "test"] = "train"


def utterances_of(db: Session, item_id: str) -> Iterator[Utterance]:
    segments = db.scalars(segments_of(item_id, [SegmentKind.SPEECH])).all()
    rewritten = _rewritten(db, item_id)
    starts, ends = (np.sort([w[n] for s in segments for w in s.words]) for n in (2, 3))

    def utterance(segment: Segment, start_ms: int, end_ms: int, text: str) -> Utterance:
        before, after = np.searchsorted(ends, start_ms, "right"), np.searchsorted(starts, end_ms)
        start_ms = max(start_ms - MARGIN_MS, int(ends[before - 1]) if before else 0)
        end_ms = min([end_ms + MARGIN_MS, *starts[after : after + 1].tolist()])
        said = text, segment.language, segment.speaker_id
        if segment.id in rewritten:
            return Utterance(item_id, segment.channel, start_ms, end_ms, *said, "correction")
        return Utterance(item_id, segment.channel, start_ms, end_ms, *said, "captions")

    for each in segments:
        if each.id in rewritten and (each.end_ms or 0) - (each.start_ms or 0) <= LONGEST_MS:
            yield utterance(each, each.start_ms or 0, each.end_ms or 0, each.text)
    lines = captions.lines if (captions := db.get(Captions, item_id)) else []
    for run in agreements(aligned(lines, segments)):
        if run[0].heard and run[0].heard.segment.id not in rewritten:
            by_line = (list(words) for _, words in groupby(run, lambda word: word.line))
            text = " ".join(lines[own[0].line][0][own[0].first : own[-1].end] for own in by_line)
            yield utterance(run[0].heard.segment, run[0].start_ms, run[-1].end_ms, text)


def _rewritten(db: Session, item_id: str) -> set[int]:
    """The sentences whose text a person changed, and has not changed back."""
    edits = select(Edit).filter_by(item_id=item_id).where(Edit.segment_id.is_not(None))
    first, last = dict[int, str](), dict[int, str]()
    for edit in db.scalars(edits.order_by(Edit.id)):
        if edit.segment_id and "text" in edit.after:
            first.setdefault(edit.segment_id, edit.before["text"])
            last[edit.segment_id] = edit.after["text"]
    return {segment_id for segment_id in first if first[segment_id] != last[segment_id]}


def split_by_person(db: Session, utterances: Sequence[Utterance], test_share: float) -> None:
    """Whole people go to the test set, as many as bring it closest to its share of the time."""
    people = _people(db, {each.item_id for each in utterances})
    spoken_ms = Counter[str]()
    for each in utterances:
        each.person = people.get(each.speaker_id or 0, f"i{each.item_id}")
        spoken_ms[each.person] += each.end_ms - each.start_ms
    room_ms, tested = test_share * spoken_ms.total(), set[str]()
    for person in sorted(spoken_ms, key=lambda name: hashlib.sha256(name.encode()).digest()):
        if spoken_ms[person] < 2 * room_ms and len(tested) + 1 < len(spoken_ms):
            tested.add(person)
            room_ms -= spoken_ms[person]
    if test_share and not tested and len(spoken_ms) > 1:
        tested.add(spoken_ms.most_common()[-1][0])
    for each in utterances:
        each.split = "test" if each.person in tested else "train"


def _people(db: Session, item_ids: set[str]) -> dict[int, str]:
    """By speaker. Those with one name, or with voiceprints that match, count as one person."""
    rows = db.execute(select(Speaker.id, Speaker.item_id, Speaker.voice_id).order_by(Speaker.id))
    speakers = [row for row in rows if row.item_id in item_ids]
    places = {row.id: place for place, row in enumerate(speakers)}
    named: dict[int, int] = {}
    links = [
        (n, named.setdefault(s.voice_id, n) if s.voice_id else n) for n, s in enumerate(speakers)
    ]
    by_model = defaultdict(list)
    for each in db.scalars(select(Voiceprint).order_by(Voiceprint.rank)):
        if each.speaker_id in places:
            by_model[each.model].append(each)
    judged = np.zeros(len(speakers), bool)
    for prints in by_model.values():
        own = np.array([places[each.speaker_id or 0] for each in prints])
        vectors = np.array([np.frombuffer(each.vector, np.float16) for each in prints], np.float32)
        bars = np.array([each.bar for each in prints])
        for first in range(0, len(prints), COMPARED_AT_ONCE):
            some = slice(first, first + COMPARED_AT_ONCE)
            # Two who both have a more telling kind of print were judged by that.
            is_open = ~np.outer(judged[own[some]], judged[own])
            one, other = np.nonzero(
                is_open & (vectors[some] @ vectors.T > np.outer(bars[some], bars))
            )
            links += zip(own[first + one], own[other], strict=True)
        judged[own] = True
    if not links:
        return {}
    graph = coo_array((np.ones(len(links)), tuple(zip(*links, strict=True))))
    groups = connected_components(graph, directed=False)[1]
    firsts: dict[int, int] = {}
    return {
        s.id: f"s{firsts.setdefault(g, s.id):09}" for s, g in zip(speakers, groups, strict=True)
    }
