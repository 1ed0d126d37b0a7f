"""A vector for each passage, by which it is found in other words and other languages."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from itertools import accumulate

import numpy as np
from sqlalchemy import Select, delete, select
from sqlalchemy.orm import defer

from archive.search.vectors import MAX_WIDTH, Bytes, quantised
from archive.tables import PassageVectors, Segment, SegmentKind
from decoder import client
from workers.speech.pipeline import in_order
from workers.stage import SPEECH, Outcome, Stage, Task
from workers.text.scripts import LETTER, UNSPACED

PASSAGES_PER_REQUEST = 128
# A shorter sentence means too little alone, and takes in those that follow.
LEAST_LETTERS = 25
LONGEST_PAUSE_MS = 5000

Passage = list[Segment]


def embed_passages(task: Task) -> Outcome:
    with task.archive.database.read() as db:
        passages = list(_passages(db.scalars(ordered_segments(task.item.id)).all()))
    done = task.checkpoint.get("passages", 0)
    if not done:
        with task.saving("") as (db, _):
            db.execute(delete(PassageVectors).filter_by(item_id=task.item.id))
    firsts = range(done, len(passages), PASSAGES_PER_REQUEST)
    batches = [passages[first : first + PASSAGES_PER_REQUEST] for first in firsts]

    def send(_: int, batch: list[Passage]) -> Future[client.Vectors]:
        return task.decoder.embed([text for passage in batch for text in passage_texts(passage)])

    with closing(in_order(task, batches, send, 2)) as answers:
        for batch, found in answers:
            if found.width > MAX_WIDTH:
                raise client.NoModelError(f"{found.model} has over {MAX_WIDTH:,} dimensions.")
            stored = PassageVectors(
                item_id=task.item.id,
                model=found.model,
                segment_ids=[passage[0].id for passage in batch],
                vectors=pooled(batch, found).tobytes(),
            )
            done += len(batch)
            task.report(done / len(passages))
            with task.saving(found.model, passages=done) as (db, _):
                db.add(stored)
    return Outcome()


def ordered_segments(item_id: str) -> Select[Segment]:
    own = select(Segment).filter_by(item_id=item_id).where(Segment.kind != SegmentKind.NOTE)
    order = Segment.kind, Segment.page, Segment.start_ms, Segment.id
    return own.options(defer(Segment.words)).order_by(*order)


def pooled(passages: Sequence[Passage], found: client.Vectors) -> Bytes:
    """A row for each passage, from those of its texts."""
    starts = list(accumulate((len(passage_texts(each)) for each in passages[:-1]), initial=0))
    return quantised(np.add.reduceat(found.rows, starts))


def passage_texts(passage: Passage) -> list[str]:
    """The original and the English are averaged, so that each makes up for the other's errors."""
    english = [" ".join(each.in_english for each in passage)] * any(s.english for s in passage)
    return [" ".join(segment.text for segment in passage), *english]


def _passages(segments: Sequence[Segment]) -> Iterator[Passage]:
    passage: Passage = []
    letters = 0
    for segment in segments:
        if passage and (letters >= LEAST_LETTERS or not _goes_on(passage[-1], segment)):
            yield passage
            passage, letters = [], 0
        own = len(LETTER.findall(segment.text)) + 2 * len(UNSPACED.findall(segment.text))
        if own:
            passage.append(segment)
            letters += own
    if passage:
        yield passage


def _goes_on(before: Segment, segment: Segment) -> bool:
    is_alike = all(
        getattr(before, n) == getattr(segment, n) for n in ("kind", "page", "speaker_id")
    )
    return is_alike and (segment.start_ms or 0) - (before.end_ms or 0) <= LONGEST_PAUSE_MS


MEANING = Stage(
    "meaning",
    SPEECH,
    embed_passages,
    needs=("probe", "extract"),
    after=("speakers", "translate", "translate_screen"),
)
