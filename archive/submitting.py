"""Submitting a draft makes an item, or adds an arrival to the one that has its bytes."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from archive import jobs
from archive.access import TEAM, Viewer, readable_items
from archive.database import take_turn
from archive.details import Details
from archive.drafts import (
    default_title,
    discard_folder,
    discarding_on_failure,
    find_duplicate,
    take_draft,
)
from archive.errors import BadInputError
from archive.media_info import MediaInfo
from archive.outbox import mark_changed
from archive.store import Archive
from archive.tables import Arrival, Draft, Item, Reader, Removal
from archive.users import reader_keys

Planner = Callable[[MediaInfo, bool], Sequence[jobs.JobPlan]]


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
        draft = take_draft(db, viewer, given) if isinstance(given, str) else given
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
