"""An item that is still being recorded goes through the usual stages, a few seconds at a time.

So short a window has more errors than a full one. Once the last few would fill a window, they are
therefore heard together, as in a file, and replaced. New speech has to wait for that, so a busy
decoder leaves it out. It also gets what has gathered as several short windows, which it decodes
side by side. The whole item is then heard again once it is a file.
"""

import time
from contextlib import suppress
from dataclasses import replace

import numpy as np

from archive.outbox import mark_changed
from archive.streams.items import is_decoder_busy
from archive.streams.tape import Tape
from archive.tables import LiveState
from decoder import client
from workers.speech.hearing import Hearing
from workers.speech.packing import live_windows
from workers.speech.saving import drop_earlier_pass, last_passage
from workers.stage import LIVE, Outcome, Task
from workers.stages.transcribe import TRANSCRIBE, transcribe
from workers.stages.translate import translate

GATHER_MS, LOOK_AGAIN_MS = 7000, 500
FULL_WINDOW_MS, SETTLE_WITHIN_MS = 22_000, 60_000
# Full windows are the cheaper way to catch a longer backlog up.
SHORT_WINDOWS_WITHIN_MS = 60_000
# A backlog is caught up a part at a time, so that the other streams get their turns.
MOST_AT_ONCE_MS = 150_000
# With nothing new for this long, the source is down and what it sent last needn't wait.
DOWN_AFTER_S = 7
# How far there are words; how far they are final, by time and by row; the speech in between; and
# how long a second of speech has lately taken.
PLACE = ("until_ms", "settled_ms", "settled_passage", "unsettled_ms", "pace")
IS_ROUGH = "is_rough"


def transcribe_live(task: Task) -> Outcome:
    tape, is_closed = Tape(task.folder), task.item.live_state == LiveState.CLOSED
    place, length_ms = {name: task.checkpoint.get(name, 0) for name in PLACE}, tape.length_ms
    waiting_ms = length_ms - place["until_ms"]
    is_down = time.time() - tape.sound.stat().st_mtime > DOWN_AFTER_S
    if waiting_ms < (LOOK_AGAIN_MS if is_down else GATHER_MS) and not is_closed:
        return _later(waiting_ms)

    is_busy = is_decoder_busy(place)

    def cut(from_ms: int, end_ms: int, is_all: bool) -> tuple[list[list[client.Piece]], int]:
        sound = np.frombuffer(tape.read_sound(from_ms, end_ms - from_ms), np.int16)
        is_short = is_busy and waiting_ms < SHORT_WINDOWS_WITHIN_MS
        return live_windows(sound, task.detect_speech, from_ms, is_all, is_short)

    is_all = (is_closed or is_down) and waiting_ms <= MOST_AT_ONCE_MS
    end_ms, began = min(length_ms, place["until_ms"] + MOST_AT_ONCE_MS), time.monotonic()
    windows, place["until_ms"] = cut(place["until_ms"], end_ms, is_all)
    has_unsettled = place["unsettled_ms"] > 0
    place["unsettled_ms"] += _speech_ms(windows)
    is_old = place["until_ms"] - place["settled_ms"] > SETTLE_WITHIN_MS
    # A source that seemed down may go on in mid-word, so that is no place for a lasting join.
    settles = is_closed if is_all else place["unsettled_ms"] >= FULL_WINDOW_MS or is_old
    replaced = range(0)
    if settles and is_busy:
        place[IS_ROUGH] = True
    elif settles:
        if has_unsettled:
            windows, _ = cut(place["settled_ms"], place["until_ms"], True)
        with task.archive.database.read() as db:
            replaced = range(place["settled_passage"] + 1, last_passage(db, task.item.id) + 1)
    # Saved with the first window, so that a run which is cut short leaves none out of account.
    task.checkpoint = task.checkpoint | {"unsettled_ms": place["unsettled_ms"]}
    hearing = Hearing(task, task.item.profile, replaced)
    if list(hearing.saved(windows)):
        # The stage that runs once the item is whole says what could not be translated.
        with suppress(client.NoModelError):
            translate(task)
        pace = (time.monotonic() - began) * 1000 / max(_speech_ms(windows), GATHER_MS / 2)
        place["pace"] = (place["pace"] + pace) / 2
    with task.transaction() as (db, item, job):
        if settles:
            drop_earlier_pass(db, item.id, replaced)
            place |= {"settled_ms": place["until_ms"], "unsettled_ms": 0}
            place["settled_passage"] = max(place["settled_passage"], last_passage(db, item.id))
        job.checkpoint, job.model = task.checkpoint | place, hearing.models or None
        job.attempt, job.progress = 1, 0
        if windows:
            mark_changed(db, item)
    return hearing.outcome() if is_all and is_closed else _later(tape.length_ms - place["until_ms"])


def _speech_ms(windows: list[list[client.Piece]]) -> int:
    return sum(piece.end_ms - piece.start_ms for window in windows for piece in window)


def _later(waiting_ms: int) -> Outcome:
    """Once enough will have gathered; at once if there is a backlog."""
    wait_ms = 0 if waiting_ms > 2 * GATHER_MS else max(GATHER_MS - waiting_ms, LOOK_AGAIN_MS)
    return Outcome(again_in_s=wait_ms / 1000)


TRANSCRIBE_ANY = replace(
    TRANSCRIBE, work=lambda task: (transcribe_live if task.item.live_state else transcribe)(task)
)
LIVE_TRANSCRIBE = replace(TRANSCRIBE_ANY, queue=LIVE, needs=(), after=())
