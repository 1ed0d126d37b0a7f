from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from app.context import API, Limit, Listing, Offset, ServicesDep
from app.rendering import render
from archive.glossary import archive_terms, change_terms

router = APIRouter(tags=["Glossary"])


class GlossaryChange(BaseModel, extra="forbid"):
    add: list[str] = Field([], description="Terms; an entry may hold several, one on each line")
    remove: list[str] = []


@router.get(f"{API}/glossary")
def list_glossary(services: ServicesDep, limit: Limit = 1000, offset: Offset = 0) -> Listing[str]:
    """The names and jargon that every transcription listens for."""
    with services.archive.database.read() as db:
        terms = archive_terms(db)
    return Listing(total=len(terms), results=terms[offset : offset + limit])


@router.patch(f"{API}/glossary")
def change_glossary(services: ServicesDep, change: GlossaryChange) -> Listing[str]:
    """It holds for what is transcribed from now on."""
    with services.archive.database.write() as db:
        change_terms(db, change.add, change.remove)
    return list_glossary(services)


@router.get("/glossary", include_in_schema=False)
def glossary_page(request: Request, services: ServicesDep) -> Response:
    with services.archive.database.read() as db:
        return render(request, "glossary.html", terms=archive_terms(db))
