"""Reads the whole file for its true length, and says what is wrong with it."""

from contextlib import suppress

from archive.clock_text import clock_text
from archive.tables import Item
from workers.media.probe import check_duration
from workers.media.scan import scan
from workers.media.sound import find_parties
from workers.media.tools import MediaError
from workers.stage import MEDIA, Outcome, Stage, Task


def check_file(task: Task) -> Outcome:
    info, max_hours = task.item.info, task.archive.settings.max_duration_hours
    found = scan(task.original, info, max_hours)
    check_duration(found.duration_ms, max_hours)
    notices = []
    if found.cut_off:
        promised = info.duration_is_declared and info.duration_ms > found.duration_ms + 1000
        notices.append(
            f"The recording is cut off at {clock_text(found.duration_ms)}"
            + (f" of {clock_text(info.duration_ms)}" if promised else "")
            + ". It is processed as far as it goes."
        )
    elif found.damaged:
        notices.append("The recording is cut off or damaged. It is processed as far as it goes.")
    if info.audio_tracks > 1:
        notices.append(f"It has {info.audio_tracks} sound tracks; only the default one is used.")
    if not info.audio:
        notices.append("It has no sound, so there is nothing to transcribe.")
    info.intact = not (found.cut_off or found.damaged)
    info.audio_is_continuous = found.audio_is_continuous
    info.duration_ms = found.duration_ms
    # A sound track that can't be decoded is for the stages that need it to report.
    with suppress(MediaError):
        info.party_levels = find_parties(task.original, info)
    if info.party_levels:
        notices.append("Its two channels have different sound, so each is transcribed on its own.")

    def apply(item: Item) -> None:
        item.media, item.duration_ms = info.model_dump(), info.duration_ms

    return Outcome(" ".join(notices) or None, apply)


PROBE = Stage("probe", MEDIA, check_file, applies=lambda info: not info.is_document)
