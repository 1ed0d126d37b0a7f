from typing import Annotated, Any, Self

from fastapi import APIRouter, Depends, Form, Response, UploadFile
from pydantic import BaseModel
from sqlalchemy.orm import Session

from app.context import API, Listing, Services, ServicesDep, ViewerDep
from app.items.api import get_item
from app.items.facts import media_facts
from app.items.schemas import ItemOut, MediaOut
from archive import drafts
from archive.access import Viewer
from archive.details import Details, clean_filename
from archive.errors import BadInputError
from archive.media_info import MediaInfo
from archive.tables import Draft
from workers.intake import describe_upload
from workers.media.tools import MediaFile
from workers.stages import plan_jobs

router = APIRouter(prefix=API, tags=["Uploads"])
Text = Annotated[str, Form()]
DUPLICATE: dict[int | str, dict[str, Any]] = {
    200: {"model": ItemOut, "description": "The same bytes were already here"}
}


class DraftOut(BaseModel):
    id: str
    filename: str
    title: str
    size: int
    kind: str
    duration: float | None
    recorded: str | None
    media: MediaOut
    facts: dict[str, str]
    duplicate_of: str | None

    @classmethod
    def of(cls, db: Session, viewer: Viewer, draft: Draft) -> Self:
        info = MediaInfo.model_validate(draft.media)
        duplicate = drafts.find_duplicate(db, viewer, draft.sha256)
        return cls(
            id=draft.id,
            filename=draft.filename,
            title=drafts.default_title(draft),
            size=draft.size,
            kind=info.kind,
            duration=None if info.is_document else info.duration_ms / 1000,
            recorded=info.recorded,
            media=MediaOut.of(info),
            facts=media_facts(info),
            duplicate_of=duplicate.id if duplicate else None,
        )


async def _details(
    title: Text = "",
    source: Text = "",
    language: Text = "",
    keywords: Annotated[list[str] | None, Form()] = None,
    recorded: Text = "",
) -> Details:
    return Details.from_text(title, source, language, keywords or [], recorded)


DetailsDep = Annotated[Details, Depends(_details)]


@router.post("/items", status_code=201, responses=DUPLICATE)
def upload_item(
    services: ServicesDep,
    viewer: ViewerDep,
    response: Response,
    file: list[UploadFile],
    details: DetailsDep,
) -> ItemOut:
    """Store one file and start on it at once."""
    draft = _receive(services, viewer, file)
    return submit_draft(services, viewer, response, draft.id, details)


@router.post("/drafts", status_code=201)
def upload_draft(services: ServicesDep, viewer: ViewerDep, file: list[UploadFile]) -> DraftOut:
    """Store and probe one file. Nothing else happens until it is submitted."""
    draft = _receive(services, viewer, file)
    with services.archive.database.read() as db:
        return DraftOut.of(db, viewer, draft)


@router.get("/drafts")
def list_drafts(services: ServicesDep, viewer: ViewerDep) -> Listing[DraftOut]:
    with services.archive.database.read() as db:
        own = [DraftOut.of(db, viewer, draft) for draft in drafts.list_drafts(db, viewer)]
    return Listing(total=len(own), results=own)


@router.delete("/drafts/{draft_id}", status_code=204)
def discard_draft(services: ServicesDep, viewer: ViewerDep, draft_id: str) -> None:
    drafts.discard_draft(services.archive, viewer, draft_id)


@router.post("/drafts/{draft_id}/submit", status_code=201, responses=DUPLICATE)
def submit_draft(
    services: ServicesDep, viewer: ViewerDep, response: Response, draft_id: str, details: DetailsDep
) -> ItemOut:
    item_id, is_new = drafts.submit_draft(services.archive, viewer, draft_id, details, plan_jobs)
    services.announce()
    response.status_code = 201 if is_new else 200
    response.headers["Location"] = f"{API}/items/{item_id}"
    return get_item(services, viewer, item_id)


def only_file(files: list[UploadFile]) -> UploadFile:
    # Declared as a list because a single parameter would keep one file and drop the rest unsaid.
    if len(files) != 1:
        raise BadInputError(f"The request has {len(files)} files. Send one in each request.")
    return files[0]


def _receive(services: Services, viewer: Viewer, files: list[UploadFile]) -> Draft:
    upload, max_hours = only_file(files), services.archive.settings.max_duration_hours
    name = clean_filename(upload.filename)
    return drafts.create_draft(
        services.archive,
        viewer,
        name,
        upload.file,
        lambda path: describe_upload(MediaFile(path, services.ffmpeg), name, max_hours),
    )
