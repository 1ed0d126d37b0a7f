from typing import Annotated, Literal, Self

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from app.context import API, Limit, Listing, Offset, ServicesDep, ViewerDep
from archive.languages import find_language
from archive.search.results import Hit, Moment, Search, search

router = APIRouter(prefix=API, tags=["Search"])


class MomentOut(BaseModel):
    start: float | None = Field(description="Null for a match in the title or another detail")
    page: int | None = None
    field: str
    snippet: str = Field(description="Plain text")
    highlights: list[tuple[int, int]] = Field(description="Ranges of the snippet's code points")
    segment_id: int | None
    language: str | None = Field(description="The language that was spoken")
    english_kind: str | None = Field(description="For a match in the English: machine or gist")

    @classmethod
    def of(cls, moment: Moment) -> Self:
        segment = moment.segment
        return cls(
            start=None if moment.start_ms is None else moment.start_ms / 1000,
            field=moment.field,
            snippet=moment.text,
            highlights=moment.highlights,
            segment_id=segment.id if segment else None,
            language=segment.language if segment else None,
            english_kind=segment.english_kind if segment and moment.field == "english" else None,
        )


class HitOut(BaseModel):
    item_id: str
    title: str
    kind: str
    duration: float
    moments: list[MomentOut]
    moments_total: int = Field(description="How many timed moments the item has for this query")

    @classmethod
    def of(cls, hit: Hit) -> Self:
        return cls(
            item_id=hit.item.id,
            title=hit.item.title,
            kind=hit.item.kind,
            duration=hit.item.duration_ms / 1000,
            moments=[MomentOut.of(moment) for moment in hit.moments],
            moments_total=hit.timed_total,
        )


class FacetValue(BaseModel):
    value: str
    count: int


class SearchOut(Listing[HitOut]):
    facets: dict[str, list[FacetValue]]


async def _filters(kind: str = "", language: str = "", source: str = "") -> dict[str, str]:
    given = {"kind": kind, "language": find_language(language) or language, "source": source}
    return {name: value for name, value in given.items() if value}


FiltersDep = Annotated[dict[str, str], Depends(_filters)]


@router.get("/search")
def search_items(
    services: ServicesDep,
    viewer: ViewerDep,
    filters: FiltersDep,
    q: str = "",
    mode: Literal["words"] = "words",
    limit: Limit = 20,
    offset: Offset = 0,
    moments: Annotated[int, Query(ge=0, le=1000, description="At most, for each hit")] = 20,
) -> SearchOut:
    with services.archive.database.read() as db:
        found = search(services.archive, db, viewer, Search(q, filters, limit, offset, moments))
        return SearchOut(
            total=found.total,
            results=[HitOut.of(hit) for hit in found.hits],
            facets={
                name: [FacetValue(value=value, count=count) for value, count in values]
                for name, values in found.facets.items()
            },
        )
