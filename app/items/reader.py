"""Which of a document's pages its reader shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive.search.moments import Spot
from archive.tables import Item, Segment

PAGES_AT_ONCE = 20


@dataclass(frozen=True)
class Reader:
    first: int
    last: int
    pages: int
    matching_pages: list[int]

    @classmethod
    def opened(cls, db: Session, item: Item, spots: Sequence[Spot], page: int) -> Self:
        """At the page that is asked for, or else at the first match."""
        pages, matched = item.info.pages or 1, {s.segment_id for s in spots if s.opens_match}
        placed = select(Segment.id, Segment.page).filter_by(item_id=item.id)
        matching = sorted(
            {p or 1 for i, p in db.execute(placed) if i in matched} if matched else ()
        )
        wanted = min(page or next(iter(matching), 1), pages)
        first = wanted - (wanted - 1) % PAGES_AT_ONCE
        return cls(first, min(pages, first + PAGES_AT_ONCE - 1), pages, matching)
