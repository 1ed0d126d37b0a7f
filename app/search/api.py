import time
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse

from app.context import API, Limit, Listing, Offset, ServicesDep, ViewerDep
from app.exports.downloads import csv_chunks, download
from app.search import many
from app.search.parameters import FILTER_PARAMETERS, SearchDep
from app.search.schemas import AnswerOut, AnswersOut, HitOut, MomentOut, Queries, SearchOut
from archive.access import readable_item
from archive.search.coverage import coverage
from archive.search.request import Search
from archive.search.results import Searcher
from archive.search.suggestions import completions

router = APIRouter(prefix=API, tags=["Search"])
Moments = Annotated[int, Query(ge=0, le=1000, description="At most, for each hit")]


def pinned(asked: Search) -> Search:
    """To the archive as it is now, unless it already is to an earlier moment."""
    return replace(asked, as_of_ms=asked.as_of_ms or int(time.time() * 1000))


@router.get("/search", openapi_extra=FILTER_PARAMETERS)
def search_items(
    services: ServicesDep,
    viewer: ViewerDep,
    asked: SearchDep,
    limit: Limit = 20,
    offset: Offset = 0,
    moments: Moments = 20,
) -> SearchOut:
    """Hits with their moments, and facets."""
    as_of = pinned(asked).as_of_ms
    with services.archive.database.read() as db:
        searcher = Searcher(services.archive, db, viewer, asked, services.embed)
        found = searcher.results(limit, offset, moments)
    return SearchOut.model_validate(
        {
            "total": found.total,
            "results": [HitOut.of(hit) for hit in found.hits],
            "facets": {name: _counted(values) for name, values in found.facets.items()},
            "histogram": _counted(found.histogram),
            "coverage": found.coverage,
            "undated_hidden": found.undated,
            "did_you_mean": found.suggestion,
            "translations": [{**a._asdict(), "used": a.is_used} for a in found.additions],
            "as_of": as_of,
        }
    )


def _counted(values: list[tuple[str, int]]) -> list[dict[str, object]]:
    return [{"value": value, "count": count} for value, count in values]


@router.get("/search/completions")
def complete(services: ServicesDep, viewer: ViewerDep, q: str = "") -> Listing[str]:
    """The query with its last word finished."""
    found = completions(services.archive.index, viewer, q)
    return Listing(total=len(found), results=found)


@router.get("/search/export", openapi_extra=FILTER_PARAMETERS, response_class=StreamingResponse)
def export_search(
    request: Request, services: ServicesDep, viewer: ViewerDep, asked: SearchDep
) -> StreamingResponse:
    """CSV, with a row for every moment of every hit."""
    with services.archive.database.read() as db:
        # Once the file has begun, it is too late for an error.
        Searcher(services.archive, db, viewer, asked, services.embed).page(0, 0, 0)
    rows = many.rows_for(services, viewer, [pinned(asked)], str(request.base_url))
    return download(asked.text or "search", "csv", csv_chunks(rows))


@router.post("/search/many", openapi_extra=FILTER_PARAMETERS)
def search_many(
    services: ServicesDep,
    viewer: ViewerDep,
    asked: SearchDep,
    given: Queries,
    limit: Annotated[int, Query(ge=0, le=100, description="Hits for each query")] = 5,
    moments: Annotated[int, Query(ge=0, le=100)] = 3,
) -> AnswersOut:
    """Each query, with the address's options and filters. One that is wrong gets its own error."""
    with services.archive.database.read() as db:
        searches = many.each_of(asked, given.queries)
        answers = (many.answer(services, db, viewer, each, limit, moments) for each in searches)
        results = [
            AnswerOut(query=query, total=total, results=list(map(HitOut.of, hits)), error=error)
            for query, total, hits, error in answers
        ]
        covered = coverage(services.archive.index, db, viewer)
    return AnswersOut(total=len(results), results=results, coverage=covered)


@router.get("/items/{item_id}/moments", openapi_extra=FILTER_PARAMETERS)
def list_moments(
    services: ServicesDep,
    viewer: ViewerDep,
    asked: SearchDep,
    item_id: str,
    limit: Limit = 1000,
    offset: Offset = 0,
) -> Listing[MomentOut]:
    """Every moment that a search finds in one item."""
    with services.archive.database.read() as db:
        searcher = Searcher(services.archive, db, viewer, asked, services.embed)
        hits = searcher.among([readable_item(db, viewer, item_id).id], many.EVERY_MOMENT)
    found = [(hit, moment) for hit in hits for moment in hit.moments]
    return Listing(
        total=len(found), results=[MomentOut.of(*each) for each in found[offset:][:limit]]
    )
