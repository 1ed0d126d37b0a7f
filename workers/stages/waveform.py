"""How loud the sound is along its length, for the timeline."""

from contextlib import closing

import numpy as np

from archive.tables import Waveform
from decoder.client import SAMPLES_PER_MS
from workers.media.sound import sound_blocks
from workers.stage import MEDIA, Outcome, Stage, Task

STRETCHES = 800
# Loudness needs only a few of the samples.
STRIDE = 7


def measure_loudness(task: Task) -> Outcome:
    if not task.item.info.audio:
        return Outcome()
    length, read = task.item.duration_ms * SAMPLES_PER_MS, 0
    energy, counts = np.zeros((2, STRETCHES))
    with closing(sound_blocks(task.original, task.item.info)) as blocks:
        for block in blocks:
            places = np.arange(read, read + len(block), STRIDE) * STRETCHES // length
            places = np.minimum(places, STRETCHES - 1)
            energy += np.bincount(places, block[::STRIDE].astype(float) ** 2, STRETCHES)
            counts += np.bincount(places, minlength=STRETCHES)
            read += len(block)
            task.report(read / length)
    loudness = np.sqrt(energy / np.maximum(counts, 1))
    # One bang must not flatten the rest, and hiss must not be blown up to look like sound.
    levels = np.minimum(loudness / max(np.percentile(loudness, 99), 100), 1) * 255
    with task.saving("") as (db, _):
        db.merge(Waveform(item_id=task.item.id, levels=levels.astype(np.uint8).tobytes()))
    return Outcome()


WAVEFORM = Stage(
    "waveform",
    MEDIA,
    measure_loudness,
    needs=("probe",),
    after=("playback",),
    applies=lambda info: not info.is_document,
)
