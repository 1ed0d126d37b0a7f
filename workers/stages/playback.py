"""Makes the item playable in a browser, and gives a video its poster."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from archive.media_folder import ORIGINAL, PLAYBACK_COPY, POSTER, sync
from archive.tables import Item
from workers.media.playback import playable_type, write_copy, write_poster
from workers.media.tools import MediaError
from workers.stage import MEDIA, Outcome, Stage, Task


def prepare_playback(task: Task) -> Outcome:
    info, has_poster = task.item.info, False
    if info.video:
        # A video that yields no poster may play all the same.
        with suppress(MediaError):
            has_poster = _make(task, POSTER, lambda path: write_poster(task.original, info, path))
    file, media_type = ORIGINAL, playable_type(info)
    if media_type is None:
        file, media_type = PLAYBACK_COPY, f"{info.kind}/mp4"
        _make(task, file, lambda path: write_copy(task.original, info, path, task.report))

    def apply(item: Item) -> None:
        item.playback_file, item.playback_type, item.has_poster = file, media_type, has_poster

    return Outcome(apply=apply)


def _make(task: Task, name: str, write: Callable[[Path], None]) -> bool:
    """The file appears whole or not at all, even if a run that lost its lease is still writing."""
    for leftover in task.folder.glob(f"{name}.*.part"):
        leftover.unlink(missing_ok=True)
    partial = task.folder / f"{name}.{task.lease.secret}.part"
    try:
        write(partial)
        if not partial.stat().st_size:
            return False
        sync(partial)
        partial.rename(task.folder / name)
        sync(task.folder)
    finally:
        partial.unlink(missing_ok=True)
    return True


PLAYBACK = Stage(
    "playback", MEDIA, prepare_playback, needs=("probe",), applies=lambda info: not info.is_document
)
