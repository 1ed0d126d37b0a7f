"""Finds the items that have a passage close in meaning to what is asked."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.access import Viewer, readable_item
from archive.errors import NotFoundError
from archive.search.analysis import terms
from archive.search.index import AllOf, AnyOf, Ids, Query, Worth, all_of
from archive.search.lowering import ranked
from archive.search.plan import Embed, Plan
from archive.search.request import Search
from archive.search.vectors import Neighbour, Probe, rows_of, vectors_of
from archive.store import Archive
from archive.tables import Segment, Speaker

# Cosines. Below the first, a passage is seldom about the same thing.
RELATED_FROM = 0.35
# But a few keywords often come only this close to their sentence in another language. Such weak
# matches are labelled, and only fill up a list that has too few others.
WEAK_FROM, FILLED_UP_TO, WEAK_CANDIDATES = 0.27, 5, 30
BEHIND_THE_BEST = 0.25
COUNTS = (300, 4000, 50_000, 10**6)
# Shorter words are mostly ones like "the" and "for".
SHORTEST_TELLING = 4
ENOUGH_ITEMS, MAX_ITEMS = 20, 200
# Words that are found together still come first; scattered ones compete with meaning.
SIMILARITY_SCORE, WORDS_SCORE = 40, 15

Related = dict[str, list[Neighbour]]


@dataclass(frozen=True)
class Meaning:
    """`source` is the segment that was asked about, which is no answer."""

    probe: Probe
    source: int | None = None
    terms: frozenset[str] = frozenset()

    def in_archive(self, archive: Archive, db: Session, viewer: Viewer, plan: Plan) -> Related:
        among, related = plan.by_conditions(), Related()
        for count in COUNTS:
            asked = self.probe, count, WEAK_FROM, viewer.reader_keys, among
            found, has_more = archive.vectors.nearest(*asked)
            found = self._fitting(db, plan, found)
            least = found[0].similarity - BEHIND_THE_BEST if found else 0
            related = self._convincing(db, [each for each in found if each.similarity >= least])
            if not has_more or len(related) >= ENOUGH_ITEMS or (found and found[-1][0] < least):
                break
        return dict(list(related.items())[:MAX_ITEMS])

    def in_items(self, db: Session, plan: Plan, item_ids: Collection[str], least: float) -> Related:
        """From the database, which is quicker for a few."""
        found, probe = [], self.probe.vector.astype(np.float32)
        for stored in db.scalars(vectors_of(item_ids).filter_by(model=self.probe.model)):
            rows = rows_of(stored).astype(np.float32)
            cosines = rows @ probe / (np.linalg.norm(rows, axis=1) * np.linalg.norm(probe) + 1e-9)
            pairs = zip(cosines.tolist(), stored.segment_ids, strict=True)
            found += [Neighbour(cos, stored.item_id, first) for cos, first in pairs if cos >= least]
        return self._convincing(db, self._fitting(db, plan, sorted(found, reverse=True)))

    def _convincing(self, db: Session, found: list[Neighbour]) -> Related:
        """Where a weak match has good English, that has to bear it out with one of the words."""
        related = _by_item(each for each in found if each.similarity >= RELATED_FROM)
        weak = [each for each in found if each.item_id not in related][:WEAK_CANDIDATES]
        if self.terms and weak and len(related) < FILLED_UP_TO:
            own = select(Segment).where(Segment.id.in_([each.segment_id for each in weak]))
            borne_out = {
                segment.id
                for segment in db.scalars(own)
                if segment.english_status == "gist"
                or not segment.in_english
                or self.terms.intersection(terms(segment.in_english))
            }
            for each in weak:
                if each.segment_id in borne_out and len(related) < FILLED_UP_TO:
                    related.setdefault(each.item_id, [each])
        return related

    def _fitting(self, db: Session, plan: Plan, found: list[Neighbour]) -> list[Neighbour]:
        found = [neighbour for neighbour in found if neighbour.segment_id != self.source]
        if plan.speakers is None:
            return found
        found = found[: COUNTS[1]]
        spoken = select(Segment.id, Speaker).join(Speaker)
        rows = db.execute(spoken.where(Segment.id.in_([each.segment_id for each in found])))
        theirs = {i for i, who in rows if {str(who.voice_id), who.gender} & set(plan.speakers)}
        return [neighbour for neighbour in found if neighbour.segment_id in theirs]


def meaning_asked(
    db: Session, viewer: Viewer, asked: Search, plan: Plan, embed: Embed
) -> Meaning | None:
    if asked.like:
        segment = liked_segment(db, viewer, asked.like)
        return Meaning(embed([segment.text, *filter(None, [segment.english])]), segment.id)
    if asked.mode == "words" or not plan.gist:
        return None
    telling = frozenset(term for term in terms(plan.gist) if len(term) >= SHORTEST_TELLING)
    return Meaning(embed([plan.gist]), terms=telling)


def liked_segment(db: Session, viewer: Viewer, segment_id: int) -> Segment:
    segment = db.get(Segment, segment_id)
    if segment is None:
        raise NotFoundError("There is no such item. It may have been deleted.")
    readable_item(db, viewer, segment.item_id)
    return segment


def query_with(related: Related, plan: Plan, asked: Search) -> Query:
    """What the index is asked, so that it pages, counts and sorts these items as any others."""
    scored = (Worth(Ids((i,)), own[0].similarity * SIMILARITY_SCORE) for i, own in related.items())
    options: list[Query] = [AnyOf(tuple(scored))]
    if asked.like:
        return AllOf((*options, Worth(plan.by_words(), 0)))
    if asked.mode == "both":
        options.append(AllOf((ranked(all_of(plan.worded)), Worth(AllOf(()), WORDS_SCORE))))
    return AllOf((AnyOf(tuple(options)), Worth(plan.by_conditions(), 0)))


def _by_item(found: Iterable[Neighbour]) -> Related:
    related = defaultdict(list)
    for neighbour in found:
        related[neighbour.item_id].append(neighbour)
    return dict(related)
