from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from app.batches.results import result_files
from app.batches.schemas import BatchOut, BatchSummary, entries_out, unused_rows
from app.batches.sending import FIRST_REQUEST, LATER_REQUEST, Sending, SendingDep
from app.context import API, Limit, Listing, Offset, Services, ServicesDep, ViewerDep
from app.exports.cues import Side
from app.exports.downloads import download, zip_chunks
from app.exports.formats import Format
from archive.access import Viewer
from archive.batches import control, records
from archive.errors import BadInputError
from archive.items import count
from archive.typed_text import limited
from archive.users import reader_keys
from workers.batches.manifest import Listed, read_manifest
from workers.batches.receiving import Receiver, zipped_manifest
from workers.batches.unpacking import Part

router = APIRouter(prefix=f"{API}/batches", tags=["Batches"])
SENT_BEFORE = {"model": BatchOut, "description": "This Idempotency-Key was sent before"}


@router.post("", status_code=201, responses={200: SENT_BEFORE}, openapi_extra=FIRST_REQUEST)
def create_batch(
    services: ServicesDep, viewer: ViewerDep, response: Response, sent: SendingDep
) -> BatchOut:
    """Each file gets its own outcome, so one bad file doesn't sink the rest."""
    shared, fingerprint = sent.shared(), sent.fingerprint()
    parts = sent.parts(services.archive.settings.max_upload_size)
    if not parts and not sent.has_more:
        raise BadInputError("The request has no `file`.")
    inner = None if sent.files("manifest") else zipped_manifest(parts)
    name = limited("name", sent.text("name")) or _default_name(sent)
    rows = _manifest(sent, inner)
    with services.archive.database.write() as db:
        reader_keys(db, viewer, shared.readers)
        batch, is_new = records.open_batch(db, viewer, (sent.key, fingerprint), name, shared, rows)
    _receiver(services, viewer).receive(batch.id, fingerprint, parts, inner, sent.has_more)
    response.status_code = 201 if is_new else 200
    response.headers["Location"] = f"{API}/batches/{batch.id}"
    return get_batch(services, viewer, batch.id)


@router.post("/{batch_id}/files", openapi_extra=LATER_REQUEST)
def add_files(
    services: ServicesDep, viewer: ViewerDep, batch_id: str, sent: SendingDep
) -> BatchSummary:
    """More files, under the same manifest and shared details."""
    fingerprint, parts = sent.fingerprint(), sent.parts(services.archive.settings.max_upload_size)
    if sent.files("manifest") or zipped_manifest(parts):
        raise BadInputError("A manifest has to come with a batch's first request.")
    _receiver(services, viewer).receive(batch_id, fingerprint, parts, None, sent.has_more)
    return _summary(services, viewer, batch_id)


@router.get("")
def list_batches(
    services: ServicesDep, viewer: ViewerDep, limit: Limit = 20, offset: Offset = 0
) -> Listing[BatchSummary]:
    """Your own, the newest first."""
    with services.archive.database.read() as db:
        query = records.own_batches(viewer)
        page = db.scalars(query.limit(limit).offset(offset)).all()
        return Listing(total=count(db, query), results=[BatchSummary.of(db, b) for b in page])


@router.get("/{batch_id}")
def get_batch(
    services: ServicesDep,
    viewer: ViewerDep,
    batch_id: str,
    limit: Limit = 1000,
    offset: Offset = 0,
    problems_first: bool = False,
) -> BatchOut:
    """Its progress, the time left, and each file's outcome: as sent, or `problems_first`."""
    with services.archive.database.read() as db:
        batch = records.own_batch(db, viewer, batch_id)
        return BatchOut(
            **BatchSummary.of(db, batch).model_dump(),
            items=entries_out(db, viewer, batch_id, limit, offset, problems_first),
            unused_rows=unused_rows(db, batch) if limit else [],
        )


@router.get("/{batch_id}/results", response_class=StreamingResponse)
def download_results(
    services: ServicesDep,
    viewer: ViewerDep,
    batch_id: str,
    format: Annotated[list[Format], Query()] = ["json", "txt", "srt"],  # noqa: B006 - never changed
    text: Side = "both",
) -> StreamingResponse:
    """A ZIP file with each item in each `format` that suits it, and `outcomes.csv`."""
    name = _summary(services, viewer, batch_id).name
    files = result_files(services.archive, viewer, batch_id, list(dict.fromkeys(format)), text)
    return download(f"{name} results", "zip", zip_chunks(files))


@router.post("/{batch_id}/{action}")
def control_batch(
    services: ServicesDep, viewer: ViewerDep, batch_id: str, action: control.Action
) -> BatchSummary:
    """`move-up` puts it ahead of all other work; `retry` goes on with what failed or stopped."""
    control.act(services.archive.database, viewer, batch_id, action)
    services.announce()
    return _summary(services, viewer, batch_id)


def _summary(services: Services, viewer: Viewer, batch_id: str) -> BatchSummary:
    with services.archive.database.read() as db:
        return BatchSummary.of(db, records.own_batch(db, viewer, batch_id))


def _receiver(services: Services, viewer: Viewer) -> Receiver:
    return Receiver(services.archive, services.ffmpeg, viewer, services.announce)


def _manifest(sent: Sending, inner: Part | None) -> list[Listed]:
    if len(given := sent.files("manifest")) > 1:
        raise BadInputError("A batch has one manifest at most.")
    if inner:
        with inner.open() as content:
            return read_manifest(content)
    return read_manifest(given[0].file) if given else []


def _default_name(sent: Sending) -> str:
    names = [limited("name", (each.filename or "")[:200]) for each in sent.files("file")]
    return f"{names[0]} and {len(names) - 1:,} more" if names[1:] else "".join(names) or "Batch"
