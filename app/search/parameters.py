"""A search as an address gives it."""

from typing import Annotated

from fastapi import Depends, Query, Request

from archive.search.request import FILTERS, Mode, Search, Sort, filters_in

# The filters are read straight from the address, and only described here.
FILTER_PARAMETERS = {
    "parameters": [
        {"name": name, "in": "query", "schema": {"type": "array", "items": {"type": "string"}}}
        for name in FILTERS
    ]
}


async def _search(
    request: Request,
    q: str = "",
    mode: Mode = "words",
    sounds_like: bool = False,
    like: Annotated[int, Query(ge=0, lt=2**63, description="A segment, to find more like it")] = 0,
    sort: Sort = "relevance",
    as_of: Annotated[int, Query(ge=0, lt=10**14, description="From the first page's reply")] = 0,
    lexicon: Annotated[bool, Query(description="Also look for the names' translations")] = True,
    without: Annotated[list[str] | None, Query(description="Translations to leave out")] = None,
) -> Search:
    filters = filters_in(request.query_params.multi_items())
    return Search(
        q,
        filters,
        mode,
        sounds_like,
        like or None,
        sort,
        as_of or None,
        lexicon,
        tuple(without or ()),
    )


SearchDep = Annotated[Search, Depends(_search)]
