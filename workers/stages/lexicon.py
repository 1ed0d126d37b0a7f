"""The names that the lexicon knows, found in the original, with or without a translation."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from archive.languages import ENGLISH
from archive.lexicon.reading import has_lexicon, reading
from archive.tables import Mention, Segment
from workers.stage import SPEECH, Outcome, Stage, Task
from workers.text.known_names import Occurrence, titles_in

SEGMENTS_PER_STEP, TITLES_PER_REQUEST = 200, 64


def known_names(task: Task, segments: Sequence[Segment]) -> list[Mention]:
    with task.archive.database.read() as db:
        if not has_lexicon(db):
            return []
    foreign, found = [s for s in segments if s.language != ENGLISH], list[Occurrence]()
    for first in range(0, len(foreign), SEGMENTS_PER_STEP):
        task.check()
        with task.archive.database.read() as db, reading(task.archive, db) as reader:
            found += titles_in(reader, foreign[first : first + SEGMENTS_PER_STEP])
    kinds = _kinds_of(task, list({each.english for each in found}))
    return [
        Mention(
            item_id=segment.item_id,
            segment_id=segment.id,
            kind=kinds.get(english, "topic"),
            name=english,
            start=start,
            end=end,
            start_ms=segment.time_of(start),
            is_in_original=True,
        )
        for segment, start, end, english, is_own in found
        if is_own or english in kinds
    ]


def _kinds_of(task: Task, titles: list[str]) -> dict[str, str]:
    """Of those that are names."""
    kinds = dict[str, str]()
    for first in range(0, len(titles), TITLES_PER_REQUEST):
        some = titles[first : first + TITLES_PER_REQUEST]
        judged = zip(some, task.result(task.decoder.judge_titles(some)).names, strict=True)
        kinds |= {title: names[0].kind for title, names in judged if names}
    return kinds


def look_names_up_again(task: Task) -> Outcome:
    with task.archive.database.read() as db:
        segments = db.scalars(select(Segment).filter_by(item_id=task.item.id)).all()
    mentions = known_names(task, segments)
    with task.saving("") as (db, _):
        db.execute(delete(Mention).filter_by(item_id=task.item.id, is_in_original=True))
        save_current(db, task, mentions, segments)
    return Outcome()


def save_current(db: Session, task: Task, mentions: list[Mention], read: Sequence[Segment]) -> None:
    """All but those of sentences that were corrected or removed after they were read."""
    wordings = select(Segment.id, Segment.text, Segment.english).filter_by(item_id=task.item.id)
    before = {each.id: (each.text, each.english) for each in read}
    ids = {i for i, *wording in db.execute(wordings) if before.get(i) == tuple(wording)}
    db.add_all(mention for mention in mentions if mention.segment_id in ids)


LEXICON = Stage(
    "lexicon", SPEECH, look_names_up_again, after=("entities",), applies=lambda _: False
)
