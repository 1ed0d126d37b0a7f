"""The way in: a file is stored and probed as a draft, and submitting it makes the item."""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path, PurePath
from typing import IO, BinaryIO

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
from archive.users import reader_keys

Probe = Callable[[Path], MediaInfo]
Planner = Callable[[MediaInfo, bool], Sequence[jobs.JobPlan]]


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
        _take_draft(db, viewer, draft_id)
    discard_folder(archive, draft_id)


def submit_draft(
    archive: Archive,
    viewer: Viewer,
    given: str | Draft,
    details: Details,
    plan: Planner,
    request_key: str | None = None,
    also: Callable[[Session, Item], None] = lambda db, item: None,
) -> tuple[str, bool]:
    """Return the item's id, and whether it is new. `also` runs in the same transaction."""
    draft_id = given if isinstance(given, str) else given.id
    cleanup = nullcontext() if isinstance(given, str) else discarding_on_failure(archive, draft_id)
    with cleanup, archive.database.write() as db:
        draft = _take_draft(db, viewer, given) if isinstance(given, str) else given
        info = MediaInfo.model_validate(draft.media)
        readers = reader_keys(db, viewer, details.readers) if details.readers else None
        arrival = Arrival(
            user_id=viewer.id,
            filename=draft.filename,
            title=details.title or default_title(draft),
            source=details.source,
            keywords=list(details.keywords),
            recorded=details.recorded or info.recorded,
            arrived_at=time.time(),
            request_key=request_key,
        )
        take_turn(db, draft.sha256)
        earlier = request_key and _sent_before(db, viewer, draft, request_key)
        known = earlier or find_duplicate(db, viewer, draft.sha256, readers)
        item = known and db.get(
            Item, known.id, with_for_update={"of": Item}, populate_existing=True
        )
        if not item:
            item = _new_item(draft, info, arrival, details, readers or {TEAM})
            jobs.schedule(db, item, plan(info, bool(details.two_passes)))
            db.add(item)
            db.execute(delete(Removal).filter_by(folder=draft_id))
        if not earlier:
            _arrive(item, arrival, details)
            mark_changed(db, item)
        also(db, item)
    if item.id != draft_id:
        discard_folder(archive, draft_id)
    return item.id, item.id == draft_id


def _sent_before(db: Session, viewer: Viewer, draft: Draft, request_key: str) -> Item | None:
    sent = select(Arrival.item_id).filter_by(user_id=viewer.id, request_key=request_key)
    item = db.scalar(readable_items(viewer).where(Item.id.in_(sent)))
    if item and item.sha256 != draft.sha256:
        raise BadInputError("This Idempotency-Key was used for another file.")
    return item


def _arrive(item: Item, arrival: Arrival, details: Details) -> None:
    item.arrivals.append(arrival)
    item.recorded = item.recorded or arrival.recorded
    item.sources = list(dict.fromkeys(filter(None, [*item.sources, arrival.source])))
    item.keywords = list(dict.fromkeys([*item.keywords, *arrival.keywords]))
    for name, text in details.extra.items():
        had = item.extra.get(name)
        if f"; {text}; " not in f"; {had}; ":
            item.extra = item.extra | {name: f"{had}; {text}" if had else text}


def _new_item(
    draft: Draft, info: MediaInfo, arrival: Arrival, details: Details, readers: set[str]
) -> Item:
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
        chosen_language=details.language,
        profile=details.profile or "balanced",
        glossary=list(details.glossary),
        awaits_announcement=True,
        readers=[Reader(reader=key) for key in readers],
        arrivals=[],
        sources=[],
        keywords=[],
        extra={},
    )


def _take_draft(db: Session, viewer: Viewer, draft_id: str) -> Draft:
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
