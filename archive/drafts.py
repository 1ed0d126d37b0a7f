"""The way in: a file is stored and probed as a draft, and submitting it makes the item."""

import secrets
import time
from collections.abc import Callable, Sequence
from pathlib import Path, PurePath
from typing import BinaryIO

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from archive import jobs
from archive.access import TEAM, Viewer, readable_items
from archive.database import take_turn
from archive.details import Details
from archive.errors import BadInputError, NotFoundError, TooLargeError
from archive.media_info import MediaInfo
from archive.outbox import mark_changed
from archive.settings import Settings
from archive.store import Archive
from archive.tables import Arrival, Draft, Item, Reader, Removal

Probe = Callable[[Path], MediaInfo]
Planner = Callable[[MediaInfo], Sequence[jobs.JobPlan]]


def create_draft(
    archive: Archive, viewer: Viewer, filename: str, content: BinaryIO, probe: Probe
) -> Draft:
    draft_id, settings = secrets.token_hex(8), archive.settings
    archive.media.check_mounted()
    with archive.database.write() as db:
        db.add(Removal(folder=draft_id, due_at=time.time() + settings.draft_hours * 3600))
    try:
        size, sha256 = archive.media.store_original(draft_id, content)
        if size == 0:
            raise BadInputError("The file is empty.")
        if size > settings.max_upload_size:
            raise too_large(settings)
        with archive.database.read() as db:
            known = find_duplicate(db, viewer, sha256)
        draft = Draft(
            id=draft_id,
            owner_id=viewer.id,
            filename=filename,
            size=size,
            sha256=sha256,
            media=known.media if known else probe(archive.media.original(draft_id)).model_dump(),
            created_at=time.time(),
        )
        with archive.database.write() as db:
            db.add(draft)
    except BaseException:
        _discard(archive, draft_id)
        raise
    return draft


def default_title(draft: Draft) -> str:
    return PurePath(draft.filename).stem or draft.filename


def too_large(settings: Settings) -> TooLargeError:
    limit = settings.max_upload_size.human_readable(decimal=True, separator=" ")
    return TooLargeError(
        f"The file is larger than the limit of {limit}. "
        "An administrator can raise it with HAYSTACK_MAX_UPLOAD_SIZE."
    )


def find_duplicate(db: Session, viewer: Viewer, sha256: str) -> Item | None:
    query = readable_items(viewer).where(Item.sha256 == sha256)
    return db.scalar(query.order_by(Item.ingested_at).limit(1))


def list_drafts(db: Session, viewer: Viewer) -> Sequence[Draft]:
    query = select(Draft).where(Draft.owner_id == viewer.id)
    return db.scalars(query.order_by(Draft.created_at)).all()


def discard_draft(archive: Archive, viewer: Viewer, draft_id: str) -> None:
    with archive.database.write() as db:
        db.delete(_own_draft(db, viewer, draft_id)[0])
    _discard(archive, draft_id)


def submit_draft(
    archive: Archive, viewer: Viewer, draft_id: str, details: Details, plan: Planner
) -> tuple[str, bool]:
    """Return the item's id, and whether it is new rather than a duplicate."""
    with archive.database.write() as db:
        draft, removal = _own_draft(db, viewer, draft_id)
        info = MediaInfo.model_validate(draft.media)
        arrival = Arrival(
            user_id=viewer.id,
            filename=draft.filename,
            title=details.title or default_title(draft),
            source=details.source,
            keywords=list(details.keywords),
            recorded=details.recorded or info.recorded,
            arrived_at=time.time(),
        )
        take_turn(db, draft.sha256)
        known = find_duplicate(db, viewer, draft.sha256)
        item = known and db.get(
            Item, known.id, with_for_update={"of": Item}, populate_existing=True
        )
        db.delete(draft)
        db.flush()
        if item is None:
            item = _new_item(draft, info, arrival, details.language)
            jobs.schedule(db, item, plan(info))
            db.add(item)
            db.delete(removal)
        item.arrivals.append(arrival)
        item.recorded = item.recorded or arrival.recorded
        mark_changed(db, item)
    if item.id != draft_id:
        _discard(archive, draft_id)
    return item.id, item.id == draft_id


def _new_item(draft: Draft, info: MediaInfo, arrival: Arrival, language: str | None) -> Item:
    return Item(
        id=draft.id,
        owner_id=draft.owner_id,
        sha256=draft.sha256,
        size=draft.size,
        kind=info.kind,
        title=arrival.title,
        ingested_at=arrival.arrived_at,
        duration_ms=info.duration_ms,
        media=draft.media,
        chosen_language=language,
        readers=[Reader(reader=TEAM)],
        arrivals=[],
    )


def _own_draft(db: Session, viewer: Viewer, draft_id: str) -> tuple[Draft, Removal]:
    removal = db.get(Removal, draft_id, with_for_update=True)
    draft = db.get(Draft, draft_id)
    if not removal or not draft or draft.owner_id != viewer.id or removal.due_at < time.time():
        raise NotFoundError("This draft has expired or was already submitted.")
    return draft, removal


def _discard(archive: Archive, draft_id: str) -> None:
    if archive.media.remove(draft_id):
        with archive.database.write() as db:
            db.execute(delete(Removal).where(Removal.folder == draft_id))
