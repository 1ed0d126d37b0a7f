"""A search, from what was asked to its hits, facets and caveats."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

from sqlalchemy.orm import Session

from archive.access import Viewer
from archive.search.coverage import Coverage, coverage
from archive.search.fields import FACETS
from archive.search.hits import Hit, hits_for
from archive.search.index import FACET_VALUES, PERIOD_VALUES, AllOf, Ids, Lookup, Matches, Query
from archive.search.meaning import WEAK_FROM, Meaning, Related, meaning_asked, query_with
from archive.search.moments import Finder, Spot, sought_in
from archive.search.plan import Embed, plan_search
from archive.search.request import ORDERS, Search
from archive.search.suggestions import corrected
from archive.search.translating import Addition
from archive.store import Archive
from archive.tables import Item, StoredTermMap

Counts = list[tuple[str, int]]
# A date filter within one month gets a histogram of days.
MONTH = 10**8


@dataclass(frozen=True)
class Results:
    """`undated` counts the items that a date condition hid for having no date."""

    total: int
    hits: list[Hit]
    facets: dict[str, Counts]
    histogram: Counts
    coverage: Coverage
    undated: int | None
    suggestion: str | None
    additions: list[Addition]


class Searcher:
    def __init__(
        self, archive: Archive, db: Session, viewer: Viewer, asked: Search, embed: Embed
    ) -> None:
        self._archive, self._db, self._viewer, self._asked = archive, db, viewer, asked
        self._index, self._embed = archive.index, embed
        self._plan = plan_search(archive, db, viewer, asked)

    @cached_property
    def meaning(self) -> Meaning | None:
        return meaning_asked(self._db, self._viewer, self._asked, self._plan, self._embed)

    def results(self, limit: int, offset: int, moments: int) -> Results:
        dates = self._plan.dates
        is_brief = any(each.low // MONTH == each.high // MONTH for each in dates)
        period = "day" if is_brief else "month"
        counted = dict.fromkeys(FACETS, FACET_VALUES) | {period: PERIOD_VALUES}
        matches, hits = self.page(limit, offset, moments, counted)
        histogram, years = sorted(matches.counts[period]), Counter[str]()
        for when, count in histogram:
            years[when[:4]] += count
        facets = {
            n: sorted(matches.counts[n], key=lambda each: (-each[1], each[0])) for n in FACETS
        }
        return Results(
            total=matches.total - len(matches.ids) + len(hits),
            hits=hits,
            facets=facets | {"recorded": sorted(years.items(), reverse=True)},
            histogram=histogram,
            coverage=coverage(self._index, self._db, self._viewer),
            undated=self._undated() if dates else None,
            suggestion=None if matches.total else self._suggestion(),
            additions=self._plan.additions,
        )

    def page(
        self, limit: int, offset: int, moments: int, counted: dict[str, int] | None = None
    ) -> tuple[Matches, list[Hit]]:
        has_scores = self._plan.worded or self._plan.sought or self.meaning
        sort = self._asked.sort if has_scores or self._asked.sort != "relevance" else "added"
        readers = self._viewer.reader_keys
        found = self._index.search(
            Lookup(self._query, readers, limit, offset, ORDERS[sort], counted or {})
        )
        return found, self._hits(found.ids, moments, self._related)

    def among(self, item_ids: list[str], moments: int, least: float = WEAK_FROM) -> list[Hit]:
        """Those of a few items that match, however many others match better."""
        query, related = self._plan.by_words(), Related()
        if self.meaning:
            related = self.meaning.in_items(self._db, self._plan, item_ids, least)
            query = query_with(related, self._plan, self._asked)
        return self._hits(self._matching(query, item_ids), moments, related)

    def spots_in(self, item: Item) -> list[Spot]:
        """Everything to be marked on the item's page, whether or not the whole query holds."""
        item_id, spots = item.id, []
        stored = self._db.get(StoredTermMap, item_id)
        if stored and (self._asked.mode != "meaning" or not self._plan.gist):
            spots = (
                Finder(stored.terms).find(sought_in(self._plan.sought, item.languages), None).spots
            )
        if self.meaning:
            related = self.meaning.in_items(self._db, self._plan, [item_id], WEAK_FROM)
            close = related.get(item_id, [])
            spots += [
                Spot(each.segment_id, "meaning", False, None, opens_match=True) for each in close
            ]
        return spots

    @cached_property
    def _related(self) -> Related:
        if self.meaning is None:
            return {}
        return self.meaning.in_archive(self._archive, self._db, self._viewer, self._plan)

    @cached_property
    def _query(self) -> Query:
        if self.meaning is None:
            return self._plan.by_words()
        return query_with(self._related, self._plan, self._asked)

    def _hits(self, ids: list[str], moments: int, related: Related) -> list[Hit]:
        by_words = ids
        if self.meaning:
            is_both = self._asked.mode == "both" and not self._asked.like
            by_words = self._matching(self._plan.by_words(), ids) if is_both else []
        sought = self._plan.sought
        return hits_for(self._db, self._viewer, ids, sought, moments, related, set(by_words))

    def _matching(self, query: Query, ids: list[str]) -> list[str]:
        lookup = Lookup(AllOf((Ids(tuple(ids)), query)), self._viewer.reader_keys, len(ids))
        return self._index.search(lookup).ids if ids else []

    def _undated(self) -> int:
        plan = self._plan
        if self.meaning is None:
            return self._index.search(
                Lookup(plan.hidden_for_no_date(), self._viewer.reader_keys)
            ).total
        undated = replace(plan, conditions=[replace(plan, worded=[]).hidden_for_no_date()])
        related = self.meaning.in_archive(self._archive, self._db, self._viewer, undated)
        query = query_with(related, undated, self._asked)
        return self._index.search(Lookup(query, self._viewer.reader_keys)).total

    def _suggestion(self) -> str | None:
        text = corrected(self._index, self._viewer, self._asked.text)
        if text is None:
            return None
        asked = replace(self._asked, text=text)
        query = plan_search(self._archive, self._db, self._viewer, asked).by_words()
        return text if self._index.search(Lookup(query, self._viewer.reader_keys)).total else None
