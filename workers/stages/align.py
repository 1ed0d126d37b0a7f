"""Times the captions that came with a recording by its transcript, and makes them searchable."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sqlalchemy import delete, select

from archive import jobs
from archive.items import segments_of
from archive.tables import Captions, Segment, SegmentKind
from archive.training.agreement import Written, aligned
from archive.training.captions import CAPTIONS
from workers.stage import MEDIA, Outcome, Stage, Task
from workers.stages.translate import TRANSLATE_CAPTIONS
from workers.text.writing import Writer

# What goes by an item's writing, and so has to see the captions too.
FOLLOWERS = ("entities", "meaning")


def align_captions(task: Task) -> Outcome:
    item = task.item
    with task.archive.database.read() as db:
        lines = db.get_one(Captions, item.id).lines
        written = aligned(lines, db.scalars(segments_of(item.id, [SegmentKind.SPEECH])).all())
    agreed = sum(word.heard is not None for word in written)
    by_line = defaultdict(list)
    for word in written if agreed else ():
        by_line[word.line].append(word)
    writer = Writer(item.id, SegmentKind.SUBTITLE, item.languages, item.chosen_language)
    writer.look_ahead([line[0] for line in lines])
    rows = [row for n, line in enumerate(lines) for row in _segments(writer, line, by_line[n])]
    for row in rows:
        row.start_ms, row.end_ms = (
            min(ms or 0, item.duration_ms) for ms in (row.start_ms, row.end_ms)
        )
    with task.saving("") as (db, held):
        own = {"item_id": item.id, "kind": SegmentKind.SUBTITLE, "model": CAPTIONS}
        db.execute(delete(Segment).filter_by(edited_by=None, **own))
        kept = [
            (s.start_ms or 0, s.end_ms or 0) for s in db.scalars(select(Segment).filter_by(**own))
        ]
        middles = ((row, ((row.start_ms or 0) + (row.end_ms or 0)) / 2) for row in rows)
        db.add_all(row for row, ms in middles if not any(a < ms < b for a, b in kept))
        jobs.run_afresh(db, held, [TRANSLATE_CAPTIONS.plan])
        jobs.run_again(db, held, FOLLOWERS, also_after=TRANSLATE_CAPTIONS.name)
    if agreed:
        return Outcome(
            f"{agreed / len(written):.0%} of the captions' words agree with the transcript."
        )
    fate = "keep their own times" if len(lines[0]) > 1 else "are all placed at the start"
    return Outcome(f"The captions agree with the transcript nowhere, so they {fate}.")


def _segments(writer: Writer, line: list[Any], words: list[Written]) -> Iterator[Segment]:
    text, *span = line
    at = 0
    for segment in writer.segments(text, CAPTIONS, None, (span[0], span[1]) if span else (0, 0)):
        first = text.find(segment.text, at)
        at = first + len(segment.text)
        if own := [word for word in words if first <= word.first and word.end <= at]:
            segment.start_ms, segment.end_ms = own[0].start_ms, max(word.end_ms for word in own)
            segment.words = [[w.first - first, w.end - first, w.start_ms, w.end_ms, 1] for w in own]
        elif words:
            segment.start_ms = segment.end_ms = words[0].start_ms
        yield segment


ALIGN = Stage(
    "align",
    MEDIA,
    align_captions,
    needs=("probe",),
    after=("transcribe", "speakers"),
    applies=lambda _: False,
)
