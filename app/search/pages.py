from fastapi import APIRouter, Request, Response

from app.context import PageNumber, ServicesDep, ViewerDep
from app.rendering import render
from app.search.api import FiltersDep
from archive.errors import BadInputError
from archive.items import count_unfinished
from archive.search.results import Results, Search, search

router = APIRouter(include_in_schema=False)
HITS_PER_PAGE = 15
MOMENTS_PER_HIT = 4


@router.get("/search")
def search_page(
    request: Request,
    services: ServicesDep,
    viewer: ViewerDep,
    filters: FiltersDep,
    q: str = "",
    page: PageNumber = 1,
) -> Response:
    asked = Search(q, filters, HITS_PER_PAGE, (page - 1) * HITS_PER_PAGE, MOMENTS_PER_HIT)
    with services.archive.database.read() as db:
        try:
            found, error = search(services.archive, db, viewer, asked), None
        except BadInputError as refusal:
            found, error = Results(0, [], {}), refusal
        return render(
            request,
            "search.html",
            422 if error else 200,
            found=found,
            error=error,
            asked=asked,
            page=page,
            unfinished=count_unfinished(db, viewer),
        )
