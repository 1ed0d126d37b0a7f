"""Reads the text that a video shows."""

import shutil
from collections.abc import Iterator
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image
from sqlalchemy import select

from archive.media_folder import STILLS
from archive.tables import SegmentKind, Shot
from workers.ocr.lines import Line
from workers.ocr.reader import PictureReader
from workers.stage import SPEECH, Outcome, Stage, Task
from workers.text.writing import Writer
from workers.video.captions import Caption, CaptionTracker
from workers.video.frames import write_still
from workers.video.stills import still_path

# Small frames are enlarged, or small print is missed; large ones cost time and show little more.
READING_SIDE = 960
SMALLEST_SIDE = 640
SKETCH_SIZE = (160, 90)
# Of 255, in any one cell of the sketch.
VISIBLE_CHANGE = 24


def read_screen(task: Task) -> Outcome:
    item, tracker = task.item, CaptionTracker()
    tracker.shown = [Caption(**caption) for caption in task.checkpoint.get("shown", [])]
    writer = Writer(item.id, SegmentKind.SCREEN, item.languages)
    with task.scratch() as scratch:
        reader = PictureReader(task, scratch, item.languages)

        def save(captions: list[Caption], until_ms: int) -> None:
            model, shown = ", ".join(reader.models), [asdict(each) for each in tracker.shown]
            found = [(each.text, (each.start_ms, each.end_ms)) for each in captions]
            rows = [row for text, span in found for row in writer.segments(text, model, None, span)]
            with task.saving(model, until_ms=until_ms, shown=shown) as (db, _):
                db.add_all(rows)

        lines: list[Line] = []
        last_read = np.full(SKETCH_SIZE[::-1], -255)
        for time_ms, start_ms, end_ms in _times(task):
            task.check()
            if still := _still(task, time_ms, scratch):
                sketch = np.asarray(
                    still.convert("L").resize(SKETCH_SIZE, Image.Resampling.BOX), int
                )
                if np.abs(sketch - last_read).max() > VISIBLE_CHANGE:
                    lines, last_read = reader.read(still), sketch
                task.report(end_ms / item.duration_ms)
                if gone := tracker.see(lines, start_ms, end_ms):
                    save(gone, end_ms)
        save(tracker.see([], 0, 0), item.duration_ms)
    shutil.rmtree(task.folder / STILLS, ignore_errors=True)
    return Outcome()


def _times(task: Task) -> Iterator[tuple[int, int, int]]:
    """Each still's time, and the span that it stands for."""
    with task.archive.database.read() as db:
        query = select(Shot).where(Shot.item_id == task.item.id).order_by(Shot.start_ms)
        shots = db.scalars(query).all()
    for shot in shots:
        # A hit starts a little before its still, as the text came up some time before that.
        borders = [shot.start_ms, *((a + b) // 2 for a, b in pairwise(shot.read_ms)), shot.end_ms]
        for time_ms, (start_ms, end_ms) in zip(shot.read_ms, pairwise(borders), strict=False):
            if end_ms > task.checkpoint.get("until_ms", 0):
                yield time_ms, start_ms, end_ms


def _still(task: Task, time_ms: int, scratch: Path) -> Image.Image | None:
    """The stills are only a cache: a backup doesn't hold them, and a power cut may spoil them."""
    try:
        still = Image.open(still_path(task.folder, time_ms)).convert("RGB")
    except OSError:
        if not write_still(task.original, task.item.info, time_ms, sought := scratch / "still"):
            return None
        still = Image.open(sought).convert("RGB")
    scale = min(max(max(still.size), SMALLEST_SIDE), READING_SIDE) / max(still.size)
    size = max(1, round(still.width * scale)), max(1, round(still.height * scale))
    return still.resize(size, Image.Resampling.BICUBIC)


SCREEN = Stage(
    "screen",
    SPEECH,
    read_screen,
    needs=("shots",),
    # The language that is spoken is the best hint of the script that is shown.
    after=("transcribe",),
    applies=lambda info: bool(info.video),
)
