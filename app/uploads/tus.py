"""Resumable uploads, by the tus protocol 1.0."""

import base64
from contextlib import suppress
from email.utils import formatdate
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Header, HTTPException, Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from app.context import API, Services, ServicesDep, ViewerDep
from app.uploads.api import DraftOut
from archive import uploads
from archive.errors import BadInputError, ConflictError
from archive.tables import Draft, Upload
from workers.intake import prober
from workers.stages import plan_jobs

VERSION = "1.0.0"
PIECE_TYPE = "application/offset+octet-stream"
WRITE_BYTES = 2**20
ByteCount = Annotated[int, Header(ge=0, lt=2**63)]
router = APIRouter(prefix=f"{API}/uploads", tags=["Resumable uploads"])


class UploadOut(BaseModel):
    id: str
    length: int
    offset: int
    status: Literal["receiving", "whole"]
    item_id: str | None
    draft: DraftOut | None = Field(description="If its metadata had `draft`, and it is still one")


async def _speaks_tus(tus_resumable: Annotated[str, Header(examples=[VERSION])] = "") -> None:
    if tus_resumable != VERSION:
        raise HTTPException(412, f"Send Tus-Resumable: {VERSION}.", {"Tus-Version": VERSION})


TUS = [Depends(_speaks_tus)]


@router.options("", status_code=204)
def describe_protocol(services: ServicesDep) -> Response:
    """The version, the extensions and the largest size."""
    offered = {"Tus-Version": VERSION, "Tus-Extension": "creation,expiration,termination"}
    largest = {"Tus-Max-Size": str(int(services.archive.settings.max_upload_size))}
    return Response(None, 204, offered | largest | {"Tus-Resumable": VERSION})


@router.post("", status_code=201, dependencies=TUS, response_class=Response)
def begin_upload(
    services: ServicesDep,
    viewer: ViewerDep,
    upload_length: ByteCount,
    upload_metadata: Annotated[str, Header()] = "",
) -> Response:
    """The metadata can have `filename` and an upload's details. Its last byte makes the item."""
    upload = uploads.begin(services.archive, viewer, upload_length, _metadata(upload_metadata))
    return Response(None, 201, _headers(upload, 0) | {"Location": f"{API}/uploads/{upload.id}"})


@router.head("/{upload_id}", dependencies=TUS, response_class=Response)
def ask_offset(
    request: Request, services: ServicesDep, viewer: ViewerDep, upload_id: str
) -> Response:
    """How much has arrived."""
    # A client that hears "all of it" asks no more, so what a crash left undone is done here.
    return _settled(request, services, uploads.own_upload(services.archive, viewer, upload_id), 200)


@router.patch("/{upload_id}", status_code=204, dependencies=TUS)
async def send_piece(
    request: Request,
    services: ServicesDep,
    viewer: ViewerDep,
    upload_id: str,
    upload_offset: ByteCount,
) -> Response:
    """The body is `application/offset+octet-stream`. What arrives is kept, even if it is cut."""
    if request.headers.get("content-type") != PIECE_TYPE:
        raise HTTPException(415, f"Send the bytes as {PIECE_TYPE}.")
    archive, held = services.archive, bytearray()
    upload = await run_in_threadpool(uploads.own_upload, archive, viewer, upload_id)
    if (offset := await run_in_threadpool(uploads.received, archive, upload)) != upload_offset:
        raise ConflictError(f"The upload is at byte {offset}, not {upload_offset}.")
    await run_in_threadpool(uploads.keep_alive, archive, upload)
    with suppress(ClientDisconnect):
        async for chunk in request.stream():
            held += chunk
            if len(held) >= WRITE_BYTES:
                await run_in_threadpool(uploads.append, archive, upload, offset, bytes(held))
                offset, held = offset + len(held), bytearray()
    if held:
        await run_in_threadpool(uploads.append, archive, upload, offset, bytes(held))
    return await run_in_threadpool(_settled, request, services, upload, 204)


@router.get("/{upload_id}")
def get_upload(services: ServicesDep, viewer: ViewerDep, upload_id: str) -> UploadOut:
    """What has become of it. This is no part of tus."""
    upload = uploads.own_upload(services.archive, viewer, upload_id)
    with services.archive.database.read() as db:
        draft = db.get(Draft, upload.id)
        return UploadOut(
            id=upload.id,
            length=upload.length,
            offset=uploads.received(services.archive, upload),
            status="whole" if upload.is_whole else "receiving",
            item_id=upload.item_id,
            draft=DraftOut.of(db, viewer, draft) if draft else None,
        )


@router.delete("/{upload_id}", status_code=204, dependencies=TUS)
def abandon_upload(services: ServicesDep, viewer: ViewerDep, upload_id: str) -> Response:
    """An item that it has already become stays."""
    uploads.abandon(services.archive, uploads.own_upload(services.archive, viewer, upload_id))
    return Response(None, 204, {"Tus-Resumable": VERSION})


def _settled(request: Request, services: Services, upload: Upload, status: int) -> Response:
    archive, was_whole = services.archive, upload.is_whole
    probe = prober(archive.settings, services.ffmpeg, uploads.filename_of(upload))
    upload = uploads.settle(archive, request.state.viewer, upload, probe, plan_jobs)
    if upload.item_id and not was_whole:
        request.state.audited = f"{API}/items/{upload.item_id}"
        services.announce()
    return Response(None, status, _headers(upload, uploads.received(archive, upload)))


def _headers(upload: Upload, offset: int) -> dict[str, str]:
    return {
        "Tus-Resumable": VERSION,
        "Upload-Offset": str(offset),
        "Upload-Length": str(upload.length),
        "Upload-Expires": formatdate(upload.expires_at, usegmt=True),
        "Cache-Control": "no-store",
    } | ({"Haystack-Item": upload.item_id} if upload.item_id else {})


def _metadata(header: str) -> dict[str, str]:
    pairs = (pair.strip().partition(" ") for pair in header.split(",") if pair.strip())
    try:
        return {key: base64.b64decode(text).decode() for key, _, text in pairs}
    except ValueError:
        raise BadInputError("Upload-Metadata's values are to be UTF-8 in Base64.") from None
