from dataclasses import dataclass, replace
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request, Response
from sqlalchemy.orm import Session

from app.context import PageNumber, ServicesDep, ViewerDep
from app.exports.downloads import csv_chunks, download
from app.rendering import render
from app.search import many
from app.search.api import pinned
from app.search.histogram import bars
from app.search.parameters import SearchDep
from archive.access import Viewer, readable_item, readable_items
from archive.errors import BadInputError
from archive.items import WITH_DETAILS
from archive.search.coverage import coverage
from archive.search.hits import Hit
from archive.search.meaning import liked_segment
from archive.search.request import Mode, Search
from archive.search.results import Searcher
from archive.tables import Item

router = APIRouter(include_in_schema=False)
HITS_PER_PAGE = 15
MOMENTS_PER_HIT = 4


@dataclass(frozen=True)
class Address:
    """Links that differ from this search in one thing."""

    asked: Search

    def __str__(self) -> str:
        sort = [("sort", self.asked.sort)] * (self.asked.sort != "relevance")
        return urlencode([*self.asked.parameters(), *sort])

    def but(self, **changes: Any) -> str:
        return f"/search?{Address(replace(self.asked, **changes))}"

    def switched(self, title: str) -> str:
        """With one of the lexicon's translations off, or on again."""
        off = self.asked.without
        return self.but(
            without=tuple(t for t in off if t != title) if title in off else (*off, title)
        )

    def toggled(self, name: str, value: str) -> str:
        """A narrower date replaces a wider one; any other filter adds to the rest."""
        own = self.asked.filters
        kept = [each for each in own if each != (name, value) and not name == each[0] == "recorded"]
        return self.but(filters=(*kept, *[(name, value)] * ((name, value) not in own)))


def items_of(db: Session, viewer: Viewer, hits: list[Hit]) -> dict[str, Item]:
    query = readable_items(viewer).where(Item.id.in_([hit.item_id for hit in hits]))
    return {item.id: item for item in db.scalars(query.options(*WITH_DETAILS))}


@router.get("/search")
def search_page(
    request: Request,
    services: ServicesDep,
    viewer: ViewerDep,
    asked: SearchDep,
    page: PageNumber = 1,
) -> Response:
    as_of = pinned(asked).as_of_ms
    with services.archive.database.read() as db:
        try:
            searcher = Searcher(services.archive, db, viewer, asked, services.embed)
            found = searcher.results(HITS_PER_PAGE, (page - 1) * HITS_PER_PAGE, MOMENTS_PER_HIT)
            error = None
        except BadInputError as refusal:
            found, error = None, refusal
        return render(
            request,
            "search.html",
            422 if error else 200,
            found=found,
            error=error,
            items=items_of(db, viewer, found.hits if found else []),
            bars=bars(found.histogram if found else []),
            liked=liked_segment(db, viewer, asked.like) if asked.like else None,
            asked=asked,
            address=Address(asked),
            as_of=as_of,
            page=page,
            per_page=HITS_PER_PAGE,
        )


@router.get("/search/moments/{item_id}")
def every_moment(
    request: Request, services: ServicesDep, viewer: ViewerDep, asked: SearchDep, item_id: str
) -> Response:
    with services.archive.database.read() as db:
        item = readable_item(db, viewer, item_id)
        searcher = Searcher(services.archive, db, viewer, asked, services.embed)
        hits = searcher.among([item.id], many.EVERY_MOMENT)
        return render(request, "moments.html", hits=hits, item=item, address=Address(asked))


@router.get("/search/list")
def list_page(request: Request) -> Response:
    return render(request, "search_list.html", queries="", asked=Search(), answers=[], covered=None)


@router.post("/search/list")
def run_list(
    request: Request,
    services: ServicesDep,
    viewer: ViewerDep,
    queries: Annotated[str, Form()] = "",
    mode: Annotated[Mode, Form()] = "words",
    sounds_like: Annotated[bool, Form()] = False,
    as_csv: Annotated[bool, Form()] = False,
) -> Response:
    asked = pinned(Search(mode=mode, sounds_like=sounds_like))
    searches = many.each_of(asked, queries.splitlines())
    if as_csv:
        rows = many.rows_for(services, viewer, searches, str(request.base_url))
        return download("searches", "csv", csv_chunks(rows))
    with services.archive.database.read() as db:
        answers = [(Address(s), many.answer(services, db, viewer, s, 3, 0)) for s in searches]
        covered = coverage(services.archive.index, db, viewer)
    return render(
        request, "search_list.html", queries=queries, asked=asked, answers=answers, covered=covered
    )
