from fastapi import APIRouter, UploadFile

from app.context import API, ServicesDep, ViewerDep
from app.items.api import get_item
from app.items.schemas import ItemOut
from app.uploads.api import caption_file, only_file
from archive.access import changeable_item
from archive.training.captions import attach
from workers.stages import ALIGN_PLAN

router = APIRouter(prefix=f"{API}/items", tags=["Editing"])


@router.post("/{item_id}/captions")
def add_captions(
    services: ServicesDep, viewer: ViewerDep, item_id: str, file: list[UploadFile]
) -> ItemOut:
    """SRT, WebVTT or plain text, which is aligned to the sound. It replaces any sent before."""
    given = caption_file(only_file(file))
    with services.archive.database.write() as db:
        attach(db, changeable_item(db, viewer, item_id), given, ALIGN_PLAN)
    services.announce()
    return get_item(services, viewer, item_id)
