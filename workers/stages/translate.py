"""English for every foreign segment: from a text model where there is one, else from Whisper."""

from concurrent.futures import Future
from contextlib import closing

from sqlalchemy import func, select, update
from sqlalchemy.orm import selectinload

from archive.languages import ENGLISH
from archive.tables import Passage, Segment
from decoder import client
from workers.media.sound import sound_blocks
from workers.speech.encodings import Encodings
from workers.speech.pipeline import in_order
from workers.speech.rereading import Rereader
from workers.stage import SPEECH, Outcome, Stage, Task


def translate(task: Task) -> Outcome:
    encodings = Encodings(task.folder)
    with task.archive.database.read() as db:
        passages = db.scalars(
            select(Passage)
            .where(Passage.item_id == task.item.id, Passage.language != ENGLISH)
            .where(Passage.id > task.checkpoint.get("after_passage", 0))
            .options(selectinload(Passage.segments).defer(Segment.words))
            .order_by(Passage.id)
        ).all()
    if passages:
        _translate_passages(task, list(passages), encodings)
    encodings.clear()
    with task.archive.database.read() as db:
        lacking = db.scalar(
            select(func.count()).where(
                Segment.item_id == task.item.id,
                Segment.language != ENGLISH,
                Segment.english.is_(None),
            )
        )
    return Outcome(f"The model gave no English for {lacking} of the segments." if lacking else None)


def _translate_passages(task: Task, passages: list[Passage], encodings: Encodings) -> None:
    text_models = task.result(task.decoder.capabilities()).text_models
    blocks = sound_blocks(task.original, task.item.info)
    spans = [span for each in passages if each.language not in text_models for span in each.spans]
    sound = Rereader(blocks, spans)
    models: dict[str, None] = dict.fromkeys(task.checkpoint.get("models", []))

    def send(rank: int, passage: Passage) -> Future[client.Translation]:
        if passage.language in text_models:
            texts = [segment.text for segment in passage.segments]
            request = client.TextTranslationRequest(language=passage.language, texts=texts)
            return task.decoder.translate_text(request)
        return task.decoder.translate_speech(
            client.SpeechTranslationRequest(
                pieces=sound.take(passage.spans),
                rank=rank,
                language=passage.language,
                sentence_spans=[(segment.start_ms, segment.end_ms) for segment in passage.segments],
                encoding=encodings.get(passage.id),
            )
        )

    with closing(blocks), closing(in_order(task, passages, send)) as answers:
        for passage, translation in answers:
            task.report(passage.spans[-1][1] / task.item.duration_ms)
            models[translation.model] = None
            labels = {"english_kind": translation.kind, "english_model": translation.model}
            rows = [
                {"id": segment.id, "english": text, **labels}
                for segment, text in zip(passage.segments, translation.texts, strict=True)
                if text
            ]
            used = list(models)
            with task.saving(", ".join(used), after_passage=passage.id, models=used) as (db, _):
                if rows:
                    db.execute(update(Segment), rows)


TRANSLATE = Stage(
    "translate", SPEECH, translate, needs=("transcribe",), applies=lambda info: bool(info.audio)
)
