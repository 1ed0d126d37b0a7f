import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Self

from fastapi import APIRouter, Depends, File, Form, Response, UploadFile
from pydantic import BaseModel
from sqlalchemy.orm import Session

from app.context import API, Listing, RequestKey, Services, ServicesDep, ViewerDep
from app.items.api import get_item
from app.items.facts import media_facts
from app.items.schemas import ItemOut, MediaOut
from archive import drafts, submitting
from archive.access import Viewer
from archive.details import Details
from archive.errors import BadInputError
from archive.media_info import MediaInfo
from archive.tables import Draft, Item
from archive.training.captions import CaptionFile, attach
from archive.typed_text import clean_filename
from workers.intake import prober
from workers.media.tools import MediaFile
from workers.speech.captions import read_captions
from workers.stages import ALIGN_PLAN, plan_jobs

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
    readers: Annotated[list[str] | None, Form(description="team, me, or people's names")] = None,
    profile: Annotated[str, Form(description="fast, balanced or accurate")] = "",
    two_passes: Annotated[str, Form(description="true for a quick draft first")] = "",
    glossary: Annotated[list[str] | None, Form(description="Names and jargon")] = None,
) -> Details:
    described = title, source, language, keywords or [], recorded, readers or []
    return Details.from_text(*described, None, profile, two_passes, glossary or [])


def _captions(
    captions: Annotated[UploadFile | None, File(description="SRT, WebVTT or plain text")] = None,
) -> CaptionFile | None:
    """A browser sends a nameless, empty file for an input that was left alone."""
    return caption_file(captions) if captions and (captions.filename or captions.size) else None


def caption_file(upload: UploadFile) -> CaptionFile:
    return read_captions(clean_filename(upload.filename), upload.file)


DetailsDep = Annotated[Details, Depends(_details)]
CaptionsDep = Annotated[CaptionFile | None, Depends(_captions)]


@router.post("/items", status_code=201, responses=DUPLICATE)
def upload_item(
    services: ServicesDep,
    viewer: ViewerDep,
    response: Response,
    file: list[UploadFile],
    details: DetailsDep,
    captions: CaptionsDep,
    request_key: RequestKey = None,
) -> ItemOut:
    """Store one file and start on it at once."""
    draft = drafts.store_file(services.archive, viewer, *_received(services, file))
    return _submit(services, viewer, response, draft, details, captions, request_key)


@router.post("/drafts", status_code=201)
def upload_draft(services: ServicesDep, viewer: ViewerDep, file: list[UploadFile]) -> DraftOut:
    """Store and probe one file. Nothing else happens until it is submitted."""
    draft = drafts.create_draft(services.archive, viewer, *_received(services, file))
    with services.archive.database.read() as db:
        return DraftOut.of(db, viewer, draft)


@router.get("/drafts")
def list_drafts(services: ServicesDep, viewer: ViewerDep) -> Listing[DraftOut]:
    """Your own, the oldest first."""
    with services.archive.database.read() as db:
        own = [DraftOut.of(db, viewer, draft) for draft in drafts.list_drafts(db, viewer)]
    return Listing(total=len(own), results=own)


@router.delete("/drafts/{draft_id}", status_code=204)
def discard_draft(services: ServicesDep, viewer: ViewerDep, draft_id: str) -> None:
    """With its file."""
    drafts.discard_draft(services.archive, viewer, draft_id)


@router.post("/drafts/{draft_id}/submit", status_code=201, responses=DUPLICATE)
def submit_draft(
    services: ServicesDep,
    viewer: ViewerDep,
    response: Response,
    draft_id: str,
    details: DetailsDep,
    captions: CaptionsDep,
) -> ItemOut:
    """Make the item, with the details of an upload."""
    return _submit(services, viewer, response, draft_id, details, captions, None)


def _submit(
    services: Services,
    viewer: Viewer,
    response: Response,
    draft: str | Draft,
    details: Details,
    captions: CaptionFile | None,
    request_key: str | None,
) -> ItemOut:
    def with_captions(db: Session, item: Item) -> None:
        if captions:
            attach(db, item, captions, ALIGN_PLAN)

    item_id, is_new = submitting.submit_draft(
        services.archive, viewer, draft, details, plan_jobs, request_key, with_captions
    )
    services.announce()
    response.status_code = 201 if is_new else 200
    response.headers["Location"] = f"{API}/items/{item_id}"
    return get_item(services, viewer, item_id)


def only_file(files: list[UploadFile]) -> UploadFile:
    # Declared as a list because a single parameter would keep one file and drop the rest unsaid.
    if len(files) != 1:
        raise BadInputError(f"The request has {len(files)} files. Send one in each request.")
    return files[0]


@contextmanager
def as_media(services: Services, files: list[UploadFile]) -> Iterator[MediaFile]:
    """For a file that is only listened to, and not kept."""
    with tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(only_file(files).file, copy)
        copy.flush()
        yield MediaFile(Path(copy.name), services.ffmpeg)


def _received(services: Services, files: list[UploadFile]) -> tuple[str, BinaryIO, drafts.Probe]:
    upload = only_file(files)
    name = clean_filename(upload.filename)
    return name, upload.file, prober(services.archive.settings, services.ffmpeg, name)
