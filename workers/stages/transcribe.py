"""Speech to timed words, saved a window at a time."""

from contextlib import closing

from workers.speech.hearing import Hearing
from workers.speech.packing import speech_windows
from workers.speech.saving import drop_earlier_pass, last_passage
from workers.stage import SPEECH, Outcome, Stage, Task


def transcribe(task: Task, profile: str = "") -> Outcome:
    if not task.checkpoint:
        with task.archive.database.read() as db:
            task.checkpoint = {"replaces": last_passage(db, task.item.id)}
        task.item.language_amounts = {}
    replaced = range(1, task.checkpoint.get("replaces", 0) + 1)
    hearing = Hearing(task, profile or task.item.profile, replaced)
    channels = task.item.info.speech_channels
    for turn, channel in list(enumerate(channels))[task.checkpoint.get("turn", 0) :]:
        is_begun = turn == task.checkpoint.get("turn", 0)
        from_ms = task.checkpoint.get("until_ms", 0) if is_begun else 0
        with closing(speech_windows(task.sound(channel), task.detect_speech, from_ms)) as windows:
            for until_ms in hearing.saved(windows, channel, turn=turn):
                task.report((turn + until_ms / task.item.duration_ms) / len(channels))
    if replaced:
        with task.transaction() as (db, item, _):
            drop_earlier_pass(db, item.id, replaced)
    return hearing.outcome()


DRAFT = Stage(
    "draft",
    SPEECH,
    lambda task: transcribe(task, "fast"),
    needs=("probe",),
    applies=lambda info: bool(info.audio),
)
TRANSCRIBE = Stage(
    "transcribe",
    SPEECH,
    transcribe,
    needs=("probe",),
    after=("draft", "translate_draft"),
    applies=lambda info: bool(info.audio),
)
