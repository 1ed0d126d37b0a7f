"""Runs a list of queries, and writes results as a spreadsheet."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy.orm import Session

from app.context import Services
from app.english import english_label
from app.items.schemas import seconds
from archive.access import Viewer
from archive.errors import BadInputError
from archive.search.hits import Hit
from archive.search.request import Search
from archive.search.results import Searcher
from archive.typed_text import one_line

MAX_QUERIES = 1000
HITS_PER_STEP = 200
EVERY_MOMENT = 10**9
COLUMNS = (
    *("query", "item_id", "title", "kind", "recorded", "matched_by", "scattered"),
    *(
        "start",
        "page",
        "found_as",
        "speaker",
        "language",
        "text",
        "english",
        "english_kind",
        "link",
    ),
)


class Answer(NamedTuple):
    query: str
    total: int
    hits: list[Hit]
    error: str | None = None


def each_of(asked: Search, texts: Sequence[str]) -> list[Search]:
    """The same options and filters for every query."""
    wanted = list(filter(None, map(one_line, texts)))
    if len(wanted) > MAX_QUERIES:
        raise BadInputError(f"There are {len(wanted):,} queries; the limit is {MAX_QUERIES:,}.")
    return [replace(asked, text=text) for text in wanted]


def answer(
    services: Services, db: Session, viewer: Viewer, asked: Search, limit: int, moments: int
) -> Answer:
    try:
        searcher = Searcher(services.archive, db, viewer, asked, services.embed)
        matches, hits = searcher.page(limit, 0, moments)
    except BadInputError as error:
        return Answer(asked.text, 0, [], str(error))
    return Answer(asked.text, matches.total, hits)


def rows_for(
    services: Services, viewer: Viewer, searches: Iterable[Search], base_url: str
) -> Iterator[Sequence[object]]:
    """A row for every moment of every hit, and one for a query that has none."""
    yield COLUMNS
    for asked in searches:
        with services.archive.database.read() as db:
            first = answer(services, db, viewer, asked, 0, 0)
            if not first.total:
                yield asked.text, "", first.error or "No hits"
                continue
            searcher = Searcher(services.archive, db, viewer, asked, services.embed)
            for offset in range(0, first.total, HITS_PER_STEP):
                for hit in searcher.page(HITS_PER_STEP, offset, EVERY_MOMENT)[1]:
                    yield from _rows(asked.text, hit, f"{base_url}items/{hit.item_id}")


def _rows(query: str, hit: Hit, link: str) -> Iterator[Sequence[object]]:
    why = " and ".join(hit.matched_by), "yes" if hit.is_scattered else "no"
    facts = query, hit.item_id, hit.title, hit.kind, hit.recorded, *why
    placed = [(moment, moment.sentence) for moment in hit.moments if moment.sentence]
    for moment, own in placed:
        start = seconds(moment.start_ms)
        place = f"?page={own.page}" if own.page else f"?t={start}"
        said = (
            own.speaker,
            own.language,
            own.text,
            own.english,
            english_label(own.english_status, own.is_stale).lower(),
        )
        yield *facts, start, own.page, moment.badge, *said, link + place
    if not placed:
        yield *facts, "", "", ", ".join(moment.field for moment in hit.moments), *[""] * 5, link
