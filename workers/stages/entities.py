"""The people, places, organisations and topics of an item, found in its English."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing

import numpy as np
import regex
from numpy.typing import NDArray
from sqlalchemy import delete, select

from archive.tables import Mention, Segment, SegmentKind
from workers.speech.pipeline import in_order
from workers.stage import SPEECH, Outcome, Stage, Task
from workers.stages.lexicon import known_names, save_current
from workers.text.topics import find_topics

TEXTS_PER_REQUEST = 64
CAPITAL = regex.compile(r"\p{Lu}")
POSSESSIVE = regex.compile(r"['’]s?$")


def find_entities(task: Task) -> Outcome:
    with task.archive.database.read() as db:
        own = select(Segment).filter_by(item_id=task.item.id).order_by(Segment.id)
        every = db.scalars(own.where(Segment.kind != SegmentKind.NOTE)).all()
        segments = [segment for segment in every if segment.in_english]
    models: dict[str, None] = {}
    mentions = names_in(task, segments, models)
    mentions += known_names(task, every)
    unify(mentions)
    mentions += _topics(task, segments, {mention.name for mention in mentions}, models)
    with task.saving(", ".join(models)) as (db, _):
        db.execute(delete(Mention).filter_by(item_id=task.item.id))
        save_current(db, task, mentions, every)
    return Outcome()


def names_in(task: Task, segments: list[Segment], models: dict[str, None]) -> list[Mention]:
    segments = [segment for segment in segments if CAPITAL.search(segment.in_english)]
    firsts = range(0, len(segments), TEXTS_PER_REQUEST)
    batches = [segments[first : first + TEXTS_PER_REQUEST] for first in firsts]
    answers = in_order(
        task, batches, lambda _, batch: task.decoder.find_names([s.in_english for s in batch]), 2
    )
    mentions = []
    with closing(answers):
        for done, (batch, found) in enumerate(answers, 1):
            models[found.model] = None
            task.report(done / len(batches))
            for segment, names in zip(batch, found.names, strict=True):
                mentions += [mention_in(segment, name.kind, name.start, name.end) for name in names]
    return mentions


def _topics(
    task: Task, segments: list[Segment], names: set[str], models: dict[str, None]
) -> list[Mention]:
    def embed(texts: list[str]) -> NDArray[np.float32]:
        vectors = task.result(task.decoder.embed(texts))
        models[vectors.model] = None
        return vectors.rows

    topics = find_topics([segment.in_english for segment in segments], names, embed)
    return [
        mention_in(segments[index], "topic", start, end, phrase)
        for phrase, occurrences in topics.items()
        for index, start, end in occurrences
    ]


def mention_in(segment: Segment, kind: str, start: int, end: int, name: str = "") -> Mention:
    written = POSSESSIVE.sub("", segment.in_english[start:end])
    is_shouted = segment.in_english.isupper() and len(written) > 4
    return Mention(
        item_id=segment.item_id,
        segment_id=segment.id,
        kind=kind,
        name=name or (written.title() if is_shouted else written),
        start=start,
        end=end,
        start_ms=segment.start_ms if segment.english else segment.time_of(start),
    )


def unify(mentions: list[Mention], settled: Sequence[Mention] = ()) -> None:
    """One spelling and one kind for each name. A surname joins the only full name that has it."""
    forms = defaultdict[str, Counter[tuple[str, str]]](Counter)
    for mention in (*settled, *mentions):
        forms[mention.name.casefold()][mention.kind, mention.name] += 1
    usual = {folded: counts.most_common(1)[0][0] for folded, counts in forms.items()}
    bearers = defaultdict(list)
    for folded, (kind, name) in usual.items():
        if kind == "person" and " " in name:
            bearers[folded.rpartition(" ")[2]].append(name)
    for mention in mentions:
        mention.kind, mention.name = usual[folded := mention.name.casefold()]
        if mention.kind == "person" and len(bearers[folded]) == 1:
            [mention.name] = bearers[folded]


ENTITIES = Stage(
    "entities",
    SPEECH,
    find_entities,
    needs=("probe", "extract"),
    after=("speakers", "translate", "translate_screen"),
)
