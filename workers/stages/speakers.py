"""Who spoke when, with each speaker's likely gender and name."""

from sqlalchemy import select

from archive.items import segments_of
from archive.tables import Job, JobState, Segment, SegmentKind, Speaker
from archive.voices.matching import match_speakers
from workers.stage import SPEECH, Outcome, Stage, Task
from workers.voices.attribution import Timeline, attribute
from workers.voices.diarization import Listener

SEGMENTS_PER_SAVE = 500


def find_speakers(task: Task) -> Outcome:
    # People may have named and corrected those of an earlier run, so they are never made again.
    speakers = _saved_speakers(task) or _new_speakers(task)
    if not speakers:
        return Outcome()
    with task.archive.database.write() as db:
        match_speakers(db, task.item.id)
    timelines = {
        channel: Timeline([each for each in speakers if each.channel == channel] or speakers)
        for channel in {None, *task.item.info.speech_channels}
    }
    unplaced = select(Segment).where(
        Segment.item_id == task.item.id,
        Segment.kind == SegmentKind.SPEECH,
        Segment.speaker_id.is_(None),
    )
    while True:
        with task.saving(speakers[0].model) as (db, _):
            segments = db.scalars(unplaced.limit(SEGMENTS_PER_SAVE)).all()
            db.add_all(
                [part for each in segments for part in attribute(each, timelines[each.channel])]
            )
        if len(segments) < SEGMENTS_PER_SAVE:
            return Outcome()


def _saved_speakers(task: Task) -> list[Speaker]:
    with task.archive.database.read() as db:
        return list(db.scalars(select(Speaker).where(Speaker.item_id == task.item.id)))


def _new_speakers(task: Task) -> list[Speaker]:
    item = task.item
    with task.archive.database.read() as db:
        has_words = db.scalar(segments_of(item.id).limit(1)) is not None
        transcribe = db.scalar(select(Job.state).filter_by(item_id=item.id, stage="transcribe"))
    # The speech detector also fires on some music, of which the transcript is a better judge.
    if not has_words and transcribe == JobState.DONE:
        return []
    listening = task.original, item.info, task.decoder, task.result, task.report
    heard = [
        (channel, found)
        for channel in item.info.speech_channels
        for found in Listener(*listening, channel).find_speakers()
    ]
    speakers = [
        Speaker(
            item_id=item.id,
            number=number,
            channel=channel,
            turns=found.turns,
            speech_ms=found.speech_ms,
            estimated_gender=found.gender,
            model=found.model,
            voiceprints=found.voiceprints,
        )
        for number, (channel, found) in enumerate(sorted(heard, key=lambda e: e[1].turns[0]), 1)
    ]
    if speakers:
        with task.saving(speakers[0].model) as (db, _):
            db.add_all(speakers)
    return speakers


SPEAKERS = Stage(
    "speakers",
    SPEECH,
    find_speakers,
    needs=("probe",),
    after=("transcribe",),
    applies=lambda info: bool(info.audio),
)
