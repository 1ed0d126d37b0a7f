"""English for every foreign segment: from a text model, or for speech failing that from Whisper."""

from concurrent.futures import Future
from contextlib import ExitStack, closing
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import selectinload

from archive.languages import ENGLISH
from archive.tables import Passage, Segment, SegmentKind
from decoder import client
from workers.speech.encodings import Encodings
from workers.speech.pipeline import in_order
from workers.speech.rereading import Rereader
from workers.stage import SPEECH, Outcome, Stage, Task
from workers.text.translation import save_english, translate_writing, untranslated_outcome


def translate(task: Task, profile: str = "") -> Outcome:
    if task.item.info.is_document:
        return translate_writing(task, [SegmentKind.DOCUMENT])
    encodings = Encodings(task.folder)
    with task.archive.database.read() as db:
        passages = db.scalars(
            select(Passage)
            .where(Passage.item_id == task.item.id, Passage.language != ENGLISH)
            .where(Passage.id > task.checkpoint.get("after_passage", 0))
            .where(Passage.segments.any(Segment.awaits_english))
            .options(selectinload(Passage.segments).defer(Segment.words))
            .order_by(Passage.id)
        ).all()
    if passages:
        _translate_passages(task, list(passages), encodings, profile or task.item.profile)
    encodings.clear()
    with task.archive.database.read() as db:
        lacking = db.scalar(
            select(func.count()).where(
                Segment.item_id == task.item.id,
                Segment.kind == SegmentKind.SPEECH,
                Segment.language != ENGLISH,
                Segment.english.is_(None),
            )
        )
    return untranslated_outcome(lacking or 0)


def _translate_passages(
    task: Task, passages: list[Passage], encodings: Encodings, profile: str
) -> None:
    text_models = speech_text_models(task.result(task.decoder.capabilities()))
    heard = [each for each in passages if each.language not in text_models]
    blocks = {each.channel: task.sound(each.channel) for each in heard}
    sounds = {
        channel: Rereader(own, [s for each in heard if each.channel == channel for s in each.spans])
        for channel, own in blocks.items()
    }

    def send(rank: int, passage: Passage) -> Future[client.Translation]:
        if passage.language in text_models:
            return ask_for_english(task.decoder, passage.segments, None)
        pieces, encoding = sounds[passage.channel].take(passage.spans), encodings.get(passage.id)
        how = {"rank": task.rank(rank), "encoding": encoding, "profile": profile}
        return ask_for_english(task.decoder, passage.segments, pieces, **how)

    with ExitStack() as reading:
        for own in blocks.values():
            reading.enter_context(closing(own))
        answers = reading.enter_context(closing(in_order(task, passages, send)))
        for passage, translation in answers:
            task.report(passage.spans[-1][1] / task.item.duration_ms)
            save_english(task, passage.segments, translation, after_passage=passage.id)


def speech_text_models(offered: client.Capabilities) -> set[str]:
    """The languages whose speech is translated from its transcript."""
    return offered.text_models.keys() - offered.for_writing_only


def ask_for_english(
    decoder: client.DecoderClient,
    sentences: list[Segment],
    sound: list[client.Piece] | None,
    **how: Any,
) -> Future[client.Translation]:
    """From the sound where that is given, and otherwise from the text."""
    language, texts = sentences[0].language, [each.text for each in sentences]
    if sound is None:
        return decoder.translate_text(client.TextTranslationRequest(language=language, texts=texts))
    spans = [(each.start_ms or 0, each.end_ms or 0) for each in sentences]
    return decoder.translate_speech(
        client.SpeechTranslationRequest(
            pieces=sound, language=language, sentence_spans=spans, **how
        )
    )


TRANSLATE = Stage(
    "translate",
    SPEECH,
    translate,
    needs=("transcribe", "extract"),
    # That stage divides segments between speakers, which it can't once they have their English.
    after=("speakers",),
    applies=lambda info: bool(info.audio) or info.is_document,
)
TRANSLATE_DRAFT = Stage(
    "translate_draft",
    SPEECH,
    lambda task: translate(task, "fast"),
    needs=("draft",),
    applies=lambda info: bool(info.audio),
)
TRANSLATE_CAPTIONS = Stage(
    "translate_captions",
    SPEECH,
    lambda task: translate_writing(task, [SegmentKind.SUBTITLE], is_needed=False),
    needs=("align",),
    applies=lambda _: False,
)
# A stage of its own, so that the speech's English doesn't wait for every frame to be read.
TRANSLATE_SCREEN = Stage(
    "translate_screen",
    SPEECH,
    lambda task: translate_writing(task, [SegmentKind.SCREEN, SegmentKind.SUBTITLE]),
    needs=("probe",),
    after=("screen", "subtitles"),
    applies=lambda info: bool(info.video or info.subtitles),
)
