"""The way in: a file is stored and probed as a draft, and submitting it makes the item."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, BinaryIO

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from archive.access import Viewer, readable_items
from archive.errors import BadInputError, NotFoundError, TooLargeError
from archive.media_info import MediaInfo
from archive.settings import Settings
from archive.store import Archive
from archive.tables import Draft, Item, Removal

Probe = Callable[[Path], MediaInfo]


def create_draft(
    archive: Archive, viewer: Viewer, filename: str, content: BinaryIO, probe: Probe
) -> Draft:
    draft = store_file(archive, viewer, filename, content, probe)
    with discarding_on_failure(archive, draft.id), archive.database.write() as db:
        db.add(draft)
    return draft


def store_file(
    archive: Archive, viewer: Viewer, filename: str, content: IO[bytes], probe: Probe
) -> Draft:
    """A draft that is in no table, for a caller who submits it at once."""
    draft_id = reserve_folder(archive)
    with discarding_on_failure(archive, draft_id):
        size, sha256 = archive.media.store_original(draft_id, content)
        return describe_stored(archive, viewer, draft_id, filename, size, sha256, probe)


def reserve_folder(archive: Archive) -> str:
    """Its name. It is cleared away in time, unless it becomes an item's."""
    archive.media.check_mounted()
    with archive.database.write() as db:
        db.add(removal := Removal(folder=secrets.token_hex(8), due_at=expiry(archive.settings)))
    return removal.folder


def expiry(settings: Settings) -> float:
    return time.time() + settings.draft_hours * 3600


@contextmanager
def discarding_on_failure(archive: Archive, draft_id: str) -> Iterator[None]:
    try:
        yield
    except BaseException:
        discard_folder(archive, draft_id)
        raise


def describe_stored(
    archive: Archive,
    viewer: Viewer,
    draft_id: str,
    filename: str,
    size: int,
    sha256: str,
    probe: Probe,
) -> Draft:
    if size == 0:
        raise BadInputError("The file is empty.")
    if size > archive.settings.max_upload_size:
        raise too_large(archive.settings)
    with archive.database.read() as db:
        known = find_duplicate(db, viewer, sha256)
    info = known.info if known else probe(archive.media.original(draft_id))
    # It may yet become an item of its own, whose pages are all still to be read.
    media = info.model_copy(update={"pages": None, "scanned_pages": []}).model_dump()
    described = {"filename": filename, "size": size, "sha256": sha256, "media": media}
    return Draft(id=draft_id, owner_id=viewer.id, created_at=time.time(), **described)


def default_title(draft: Draft) -> str:
    return PurePath(draft.filename).stem or draft.filename


def too_large(settings: Settings) -> TooLargeError:
    limit = settings.max_upload_size.human_readable(decimal=True, separator=" ")
    return TooLargeError(
        f"The file is larger than the limit of {limit}. "
        "An administrator can raise it with HAYSTACK_MAX_UPLOAD_SIZE."
    )


def find_duplicate(
    db: Session, viewer: Viewer, sha256: str, readers: set[str] | None = None
) -> Item | None:
    """With `readers`, only one for just them, or what the sender says would reach others."""
    same = db.scalars(readable_items(viewer).filter_by(sha256=sha256).order_by(Item.ingested_at))
    fitting = (i for i in same.all() if not readers or {r.reader for r in i.readers} == readers)
    return next(fitting, None)


def list_drafts(db: Session, viewer: Viewer) -> Sequence[Draft]:
    query = select(Draft).where(Draft.owner_id == viewer.id)
    return db.scalars(query.order_by(Draft.created_at)).all()


def discard_draft(archive: Archive, viewer: Viewer, draft_id: str) -> None:
    with archive.database.write() as db:
        take_draft(db, viewer, draft_id)
    discard_folder(archive, draft_id)


def take_draft(db: Session, viewer: Viewer, draft_id: str) -> Draft:
    removal = db.get(Removal, draft_id, with_for_update=True)
    draft = db.get(Draft, draft_id)
    if not removal or not draft or draft.owner_id != viewer.id or removal.due_at < time.time():
        raise NotFoundError("This draft has expired or was already submitted.")
    db.delete(draft)
    db.flush()
    return draft


def discard_folder(archive: Archive, draft_id: str) -> None:
    if archive.media.remove(draft_id):
        with archive.database.write() as db:
            db.execute(delete(Removal).where(Removal.folder == draft_id))
