"""After a correction, finds the names and the meaning again, in the corrected sentences alone."""

import regex
from sqlalchemy import delete, select, update

from archive.search.vectors import rows_of, vectors_of
from archive.tables import Mention, PassageVectors, Segment
from workers.stage import SPEECH, Outcome, Stage, Task
from workers.stages.entities import mention_in, names_in, unify
from workers.stages.lexicon import known_names
from workers.stages.meaning import ordered_segments, passage_texts, pooled


def refresh(task: Task) -> Outcome:
    """Another correction starts the stage afresh, so what it read holds until it saves."""
    with task.archive.database.read() as db:
        own = select(Segment).filter_by(item_id=task.item.id, needs_refresh=True)
        changed = db.scalars(own).all()
        segments = db.scalars(ordered_segments(task.item.id)).all()
        known = db.scalars(select(Mention).filter_by(item_id=task.item.id)).all()
        stored = db.scalars(vectors_of([task.item.id])).all()
    ids = {segment.id for segment in changed}
    mentions = names_in(task, list(changed), {}) + known_names(task, changed)
    unify(mentions, [each for each in known if each.kind != "topic"])
    for topic in {each.name for each in known if each.kind == "topic"}:
        phrase = regex.compile(rf"(?i)\b{regex.escape(topic)}\b")
        found = ((s, match) for s in changed for match in phrase.finditer(s.in_english))
        mentions += [mention_in(s, "topic", *match.span(), topic) for s, match in found]
    firsts, passages = {i for each in stored for i in each.segment_ids}, list[list[Segment]]()
    for segment in segments:
        if segment.id in firsts or not passages:
            passages.append([])
        passages[-1].append(segment)
    touched = {p[0].id: p for p in passages if not ids.isdisjoint(each.id for each in p)}
    renewed = [_renewed(task, e, touched) for e in stored if touched.keys() & set(e.segment_ids)]
    with task.saving("") as (db, _):
        db.execute(delete(Mention).where(Mention.segment_id.in_(ids)))
        db.add_all(mentions)
        for outdated_id, fresh in filter(None, renewed):
            db.execute(delete(PassageVectors).filter_by(id=outdated_id))
            db.add(fresh)
        db.execute(update(Segment).where(Segment.id.in_(ids)).values(needs_refresh=False))
    return Outcome()


def _renewed(
    task: Task, stored: PassageVectors, touched: dict[int, list[Segment]]
) -> tuple[int, PassageVectors] | None:
    """In a new row, as that is what the indexes notice."""
    places = [place for place, first in enumerate(stored.segment_ids) if first in touched]
    passages = [touched[stored.segment_ids[place]] for place in places]
    found = task.result(task.decoder.embed([t for each in passages for t in passage_texts(each)]))
    if found.model != stored.model:
        return None
    rows = rows_of(stored).copy()
    rows[places] = pooled(passages, found)
    same = {name: getattr(stored, name) for name in ("item_id", "model", "segment_ids")}
    return stored.id, PassageVectors(vectors=rows.tobytes(), **same)


REFRESH = Stage("refresh", SPEECH, refresh, after=("entities", "meaning"), applies=lambda _: False)
