from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from app.context import API, Id, Listing, ServicesDep, ViewerDep
from app.items.api import get_item
from app.items.schemas import ItemOut
from archive.access import changeable_item
from archive.details import chosen_profile
from archive.editing.describing import DetailsChange, describe
from archive.editing.history import check_version
from archive.editing.rerun import rerun
from archive.languages import chosen_language
from archive.search.indexer import wait_until_indexed
from archive.typed_text import one_line
from archive.voices.matching import hold_voices
from workers.stages import plan_jobs

router = APIRouter(prefix=f"{API}/items", tags=["Editing"])


class OneChange(DetailsChange):
    version: Id | None = Field(None, description="If given, a change since then is a 409")


class ManyChange(DetailsChange):
    ids: list[str] = Field(min_length=1, max_length=1000)


class Rerun(BaseModel, extra="forbid"):
    language: str = Field("", description="Empty to detect it")
    profile: str = Field("", description="fast, balanced or accurate; empty to keep its own")


@router.patch("/{item_id}")
def change_item(
    request: Request, services: ServicesDep, viewer: ViewerDep, item_id: str, change: OneChange
) -> ItemOut:
    """Its details. Only its owner or an administrator may change its `readers`."""
    with services.archive.database.write() as db:
        hold_voices(db)
        check_version(db, item := changeable_item(db, viewer, item_id), item, change.version)
        describe(db, viewer, item, change)
    request.state.audited = _readers(change)
    services.announce()
    wait_until_indexed(services.archive, item_id)
    return get_item(services, viewer, item_id)


@router.patch("")
def change_items(
    request: Request, services: ServicesDep, viewer: ViewerDep, change: ManyChange
) -> Listing[str]:
    """The same change to each of `ids`: to all of them, or if one is refused, to none."""
    ids = sorted({one_line(item_id) for item_id in change.ids})
    with services.archive.database.write() as db:
        hold_voices(db)
        for item_id in ids:
            describe(db, viewer, changeable_item(db, viewer, item_id), change)
    request.state.audited = " ".join([_readers(change), *ids])
    services.announce()
    return Listing(total=len(ids), results=ids)


@router.post("/{item_id}/rerun")
def rerun_item(services: ServicesDep, viewer: ViewerDep, item_id: str, how: Rerun) -> ItemOut:
    """Read its words again, in another language or profile. People's work stays."""
    with services.archive.database.write() as db:
        item = changeable_item(db, viewer, item_id)
        item.profile = chosen_profile(how.profile) or item.profile
        rerun(db, item, chosen_language(how.language), plan_jobs(item.info))
    services.announce()
    return get_item(services, viewer, item_id)


def _readers(change: DetailsChange) -> str:
    return "" if change.readers is None else f"readers: {', '.join(change.readers) or 'me'}"
