from fastapi import APIRouter, Request, Response

from app.context import PageNumber, ServicesDep
from app.lexicon.api import LookupDep, list_dumps, list_own_pairs, look_up_title
from app.rendering import render
from archive.lexicon.keys import language_names

router = APIRouter(include_in_schema=False)
PER_PAGE = 100


@router.get("/lexicon")
def lexicon_page(
    request: Request, services: ServicesDep, asked: LookupDep, page: PageNumber = 1
) -> Response:
    offset = (page - 1) * PER_PAGE
    found = look_up_title(services, asked, PER_PAGE, offset) if asked.text.strip() else None
    is_empty = not list_dumps(services).total and not list_own_pairs(services, 0).total
    shown = {"asked": asked, "found": found, "is_empty": is_empty, "names": language_names()}
    return render(request, "lexicon.html", page=page, per_page=PER_PAGE, **shown)


@router.get("/lexicon/languages")
def languages_page(request: Request, services: ServicesDep, page: PageNumber = 1) -> Response:
    own = list_own_pairs(services, PER_PAGE, (page - 1) * PER_PAGE)
    shown = {"dumps": list_dumps(services).results, "own": own, "names": language_names()}
    return render(request, "lexicon_languages.html", page=page, per_page=PER_PAGE, **shown)
