"""Speech to timed words, saved a window at a time."""

from collections import Counter
from concurrent.futures import Future
from contextlib import closing
from itertools import groupby

from sqlalchemy.orm import Session

from archive.editing.rerun import corrected
from archive.tables import Passage, Segment
from decoder import client
from workers.media.sound import sound_blocks
from workers.speech.encodings import Encodings
from workers.speech.packing import speech_windows
from workers.speech.pipeline import in_order
from workers.stage import SPEECH, Outcome, Stage, Task

Spans = list[tuple[int, int]]


def transcribe(task: Task) -> Outcome:
    item, encodings = task.item, Encodings(task.folder)
    heard_ms = Counter[str](item.language_amounts)
    with task.archive.database.read() as db:
        earlier = db.scalars(corrected(item.id).where(Segment.passage_id.is_(None)))
        kept = [(each.start_ms or 0, each.end_ms or 0) for each in earlier]
    windows = speech_windows(
        sound_blocks(task.original, item.info),
        lambda pcm: task.result(task.decoder.speech_activity(pcm)),
        from_ms=task.checkpoint.get("until_ms", 0),
    )

    def send(rank: int, pieces: list[client.Piece]) -> Future[client.Transcript]:
        return task.decoder.transcribe(
            client.TranscribeRequest(
                pieces=pieces, rank=rank, language=item.chosen_language, heard_ms=heard_ms
            )
        )

    # The first words go alone, so that their language can steady the detection of the rest.
    answers = in_order(
        task, windows, send, may_run_ahead=lambda: bool(item.chosen_language or heard_ms)
    )
    with closing(windows), closing(answers):
        for pieces, transcript in answers:
            task.report(pieces[-1].end_ms / item.duration_ms)
            with task.saving(transcript.model, until_ms=pieces[-1].end_ms) as (db, saved):
                ids = [_save(db, item.id, p, transcript.model, kept) for p in transcript.passages]
                for passage in transcript.passages:
                    heard_ms[passage.language] += sum(end - start for start, end in passage.spans)
                saved.language_amounts = dict(heard_ms)
            for passage_id, passage in zip(ids, transcript.passages, strict=True):
                if passage.encoding:
                    encodings.put(passage_id, passage.encoding)
    return Outcome(None if heard_ms else "No speech was found.")


def _save(db: Session, item_id: str, found: client.Passage, model: str, kept: Spans) -> int:
    """Nothing is written over the corrected sentences that a rerun has kept."""

    def is_free(word: client.Word) -> bool:
        return not any(start <= (word.start_ms + word.end_ms) / 2 <= end for start, end in kept)

    runs = (run for words in found.sentences for free, run in groupby(words, is_free) if free)
    segments = [spoken_segment(item_id, list(run), found.language, model) for run in runs]
    passage = Passage(
        item_id=item_id, language=found.language, spans=found.spans, segments=segments
    )
    db.add(passage)
    db.flush()
    return passage.id


def spoken_segment(item_id: str, words: list[client.Word], language: str, model: str) -> Segment:
    text, placed = "", []
    for word in words:
        bare = word.text.strip()
        text += f" {bare}" if text and word.text[0].isspace() else bare
        placed.append(
            [len(text) - len(bare), len(text), word.start_ms, word.end_ms, word.confidence]
        )
    return Segment(
        item_id=item_id,
        start_ms=words[0].start_ms,
        end_ms=max(word.end_ms for word in words),
        language=language,
        text=text,
        words=placed,
        model=model,
    )


TRANSCRIBE = Stage(
    "transcribe", SPEECH, transcribe, needs=("probe",), applies=lambda info: bool(info.audio)
)
