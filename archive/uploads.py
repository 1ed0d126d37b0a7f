"""Files that are sent in pieces, so that a dropped connection loses nothing."""

import fcntl
import io
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from archive import drafts
from archive.access import Viewer
from archive.details import Details
from archive.errors import BadInputError, ConflictError, NotFoundError, TooLargeError
from archive.media_folder import sha256_of
from archive.store import Archive
from archive.submitting import Planner, submit_draft
from archive.tables import Item, Removal, Upload
from archive.typed_text import clean_filename
from archive.users import reader_keys

GONE = "There is no such upload. It may have expired."


def begin(archive: Archive, viewer: Viewer, length: int, described: dict[str, str]) -> Upload:
    if length > archive.settings.max_upload_size:
        raise drafts.too_large(archive.settings)
    if not length:
        raise BadInputError("The file is empty.")
    with archive.database.read() as db:
        reader_keys(db, viewer, _details(described).readers)
    archive.media.check_usable(length)
    upload_id, expires_at = drafts.reserve_folder(archive), drafts.expiry(archive.settings)
    archive.media.store_original(upload_id, io.BytesIO())
    upload = Upload(id=upload_id, owner_id=viewer.id, length=length, described=described)
    upload.expires_at = expires_at
    with archive.database.write() as db:
        db.add(upload)
    return upload


def own_upload(archive: Archive, viewer: Viewer, upload_id: str) -> Upload:
    with archive.database.read() as db:
        upload = db.get(Upload, upload_id)
    if upload is None or upload.owner_id != viewer.id or upload.expires_at < time.time():
        raise NotFoundError(GONE)
    return upload


def filename_of(upload: Upload) -> str:
    return clean_filename(upload.described.get("filename") or upload.described.get("name"))


def received(archive: Archive, upload: Upload) -> int:
    if upload.is_whole:
        return upload.length
    with _locked(archive, upload) as file:
        return file.tell()


def keep_alive(archive: Archive, upload: Upload) -> None:
    if upload.is_whole:
        return
    upload.expires_at = until = drafts.expiry(archive.settings)
    with archive.database.write() as db:
        db.execute(update(Upload).filter_by(id=upload.id).values(expires_at=until))
        db.execute(update(Removal).filter_by(folder=upload.id).values(due_at=until))


def append(archive: Archive, upload: Upload, offset: int, data: bytes) -> None:
    """No lock is held between pieces: a connection that died unnoticed must not block the next."""
    if offset + len(data) > upload.length:
        raise TooLargeError("More was sent than the upload's stated length.")
    archive.media.check_usable()
    with _locked(archive, upload) as file:
        if file.tell() != offset:
            raise ConflictError(f"The upload is at byte {file.tell()}, not {offset}.")
        file.write(data)


def settle(
    archive: Archive, viewer: Viewer, upload: Upload, probe: drafts.Probe, plan: Planner
) -> Upload:
    """Once every byte is here, make it a draft, and then an item unless it asked to stay one."""
    if upload.item_id or (upload.is_whole and upload.described.get("draft")):
        return upload
    with _locked(archive, upload) as file:
        os.fsync(file.fileno())
        if file.tell() < upload.length:
            return upload
        upload = own_upload(archive, viewer, upload.id)
        if not upload.is_whole:
            _make_draft(archive, viewer, upload, probe)
        if not upload.item_id and not upload.described.get("draft"):

            def note(db: Session, item: Item) -> None:
                db.get_one(Upload, upload.id).item_id = item.id

            details = _details(upload.described)
            submit_draft(archive, viewer, upload.id, details, plan, also=note)
    return own_upload(archive, viewer, upload.id)


def abandon(archive: Archive, upload: Upload) -> None:
    """What it has become stays."""
    with archive.database.write() as db:
        unfinished = delete(Upload).filter_by(id=upload.id).returning(~Upload.is_whole)
        was_unfinished = db.scalar(unfinished)
    if was_unfinished:
        drafts.discard_folder(archive, upload.id)


def forget_expired(db: Session) -> None:
    db.execute(delete(Upload).where(Upload.expires_at < time.time()))


def _make_draft(archive: Archive, viewer: Viewer, upload: Upload, probe: drafts.Probe) -> None:
    path = archive.media.original(upload.id)
    try:
        draft = drafts.describe_stored(
            archive, viewer, upload.id, filename_of(upload), upload.length, sha256_of(path), probe
        )
    except BadInputError:
        abandon(archive, upload)
        raise
    with archive.database.write() as db:
        if (current := db.get(Upload, upload.id, with_for_update=True)) is None:
            raise NotFoundError(GONE)
        current.is_whole = True
        db.add(draft)


def _details(described: dict[str, Any]) -> Details:
    texts = ("title", "source", "language", "recorded", "profile", "two_passes")
    single = {name: described.get(name, "") for name in texts}
    lists = {name: [described.get(name, "")] for name in ("keywords", "readers", "glossary")}
    return Details.from_text(**single, **lists)  # type: ignore[arg-type]


@contextmanager
def _locked(archive: Archive, upload: Upload) -> Iterator[BinaryIO]:
    """Open at its end."""
    archive.media.check_mounted()
    if not (path := archive.media.original(upload.id)).exists():
        raise NotFoundError(GONE)
    with path.open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0, os.SEEK_END)
        yield file
