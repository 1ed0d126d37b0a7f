"""English for written segments, each sentence on its own so that none can be dropped."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import closing
from itertools import groupby

from sqlalchemy import select
from sqlalchemy.orm import defer

from archive.languages import ENGLISH, language_name
from archive.tables import Segment, SegmentKind
from decoder import client
from workers.speech.pipeline import in_order
from workers.stage import Outcome, Task
from workers.text.scripts import LETTER

SENTENCES_PER_REQUEST = 16
# Less than both of these in a language that has no model is a quotation, not a gap in the item.
LEAST_SHARE, LEAST_LETTERS = 0.1, 20


def translate_writing(task: Task, kinds: Sequence[SegmentKind], is_needed: bool = True) -> Outcome:
    """Unless its English `is_needed`, the lack of a model is only noted."""
    with task.archive.database.read() as db:
        own = select(Segment).where(Segment.item_id == task.item.id, Segment.kind.in_(kinds))
        segments = db.scalars(own.order_by(Segment.language, Segment.id)).all()
    foreign = [s for s in segments if s.language != ENGLISH and not s.english and _letters(s)]
    if not foreign:
        return Outcome()
    served = task.result(task.decoder.capabilities()).text_models
    unanswered = _translate(task, [s for s in foreign if s.language in served])
    lacking = Counter[str]()
    for segment in foreign:
        lacking[segment.language] += _letters(segment) * (segment.language not in served)
    if not lacking.total():
        return untranslated_outcome(unanswered)
    languages = ", ".join(language_name(code) for code, count in lacking.most_common(4) if count)
    reason = f"There is no text model for {languages}, so that text has no English."
    is_little = lacking.total() < max(LEAST_LETTERS, LEAST_SHARE * sum(map(_letters, segments)))
    if not is_needed or (is_little and len(foreign) < len(segments)):
        return Outcome(reason)
    raise client.NoModelError(
        f"{reason} The original can be searched. `haystack fetch` tries to get a model."
    )


def untranslated_outcome(count: int) -> Outcome:
    return Outcome(f"The model gave no English for {count} of the segments." if count else None)


def save_english(
    task: Task, segments: Sequence[Segment], translation: client.Translation, **checkpoint: int
) -> None:
    pairs = zip(segments, translation.texts, strict=True)
    made = {segment.id: (segment.text, english) for segment, english in pairs if english}
    models = list(dict.fromkeys([*task.checkpoint.get("models", []), translation.model]))
    with task.saving(", ".join(models), models=models, **checkpoint) as (db, _):
        # Someone may have written the English, or corrected the text, in the meantime.
        lacking = select(Segment).where(Segment.id.in_(made), Segment.awaits_english)
        for segment in db.scalars(lacking.options(defer(Segment.words))):
            text, segment.english = made[segment.id]
            segment.english_kind, segment.english_model = translation.kind, translation.model
            segment.is_stale = segment.text != text


def _translate(task: Task, segments: list[Segment]) -> int:
    """Return how many got no English."""
    batches = []
    for _, group in groupby(segments, lambda segment: segment.language):
        same = list(group)
        firsts = range(0, len(same), SENTENCES_PER_REQUEST)
        batches += [same[first : first + SENTENCES_PER_REQUEST] for first in firsts]

    def send(_: int, batch: list[Segment]) -> Future[client.Translation]:
        texts = [segment.text for segment in batch]
        request = client.TextTranslationRequest(language=batch[0].language, texts=texts)
        return task.decoder.translate_text(request)

    unanswered = 0
    with closing(in_order(task, batches, send, 2)) as answers:
        for done, (batch, translation) in enumerate(answers, 1):
            task.report(done / len(batches))
            save_english(task, batch, translation)
            unanswered += translation.texts.count(None)
    return unanswered


def _letters(segment: Segment) -> int:
    return len(LETTER.findall(segment.text))
