from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from app.context import ADMINISTRATORS, API, ServicesDep
from archive import reprocessing
from archive.details import chosen_profile
from archive.languages import chosen_language

router = APIRouter(prefix=API, tags=["Operations"], dependencies=ADMINISTRATORS)


class Reprocess(BaseModel, extra="forbid"):
    model: str = Field("", description="Items that this model worked on, from its stage on")
    language: str = ""
    failed: bool = Field(False, description="Items with a failed stage")
    profile: str = Field("", description="For the new transcripts; empty to keep each item's")
    dry_run: bool = Field(False, description="Only count them")


class Reprocessing(BaseModel):
    items: int
    waiting: int = Field(description="Of this request and earlier ones")


@router.post("/reprocess", status_code=202)
def reprocess(request: Request, services: ServicesDep, asked: Reprocess) -> Reprocessing:
    """The items that meet all the conditions, a few at a time. Corrections stay."""
    wanted = reprocessing.Selection(
        asked.model.strip(), chosen_language(asked.language), asked.failed
    )
    profile = chosen_profile(asked.profile)
    with services.archive.database.write() as db:
        starts = reprocessing.select_items(db, wanted)
        reprocessing.mark(db, {} if asked.dry_run else starts, profile)
        request.state.audited = asked.model_dump_json(exclude_defaults=True)
        return Reprocessing(items=len(starts), waiting=reprocessing.count_waiting(db))
