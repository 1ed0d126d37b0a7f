"""Cuts a video into shots, each with a key frame."""

from contextlib import closing

from archive.media_folder import sync
from archive.tables import Shot
from workers.stage import MEDIA, Outcome, Stage, Task
from workers.video.frames import frame_batches
from workers.video.shots import ShotFinder
from workers.video.stills import Stills

METHOD = "chi-square and layout"


def find_shots(task: Task) -> Outcome:
    info, from_ms = task.item.info, task.checkpoint.get("until_ms", 0)
    if from_ms >= info.duration_ms:
        return Outcome()
    finder = ShotFinder(from_ms, info.duration_ms)
    with (
        task.scratch() as scratch,
        closing(frame_batches(task.original, info, scratch, from_ms)) as batches,
    ):
        stills = Stills(task.original, info, scratch, from_ms)
        for found in finder.stretches(batches):
            stills.gather(finder.decided_ms)
            rows = []
            for shot in found:
                key_ms, read_ms = stills.finish(shot)
                span = {"start_ms": shot.start_ms, "end_ms": shot.end_ms}
                rows.append(Shot(item_id=task.item.id, key_ms=key_ms, read_ms=read_ms, **span))
            stills.drop_before(finder.decided_ms)
            task.report(finder.decided_ms / info.duration_ms)
            if rows:
                sync(task.folder)
                with task.saving(METHOD, until_ms=rows[-1].end_ms) as (db, _):
                    db.add_all(rows)
    return Outcome()


SHOTS = Stage("shots", MEDIA, find_shots, needs=("probe",), applies=lambda info: bool(info.video))
