"""Saved searches, and the alerts that they raise for new items."""

import time
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from archive.access import Viewer, readable_items
from archive.details import limited
from archive.errors import BadInputError, NotFoundError
from archive.jobs import is_active
from archive.search.hits import Hit
from archive.search.request import Search
from archive.search.results import Searcher
from archive.search.vectors import Probe
from archive.store import Archive
from archive.tables import Alert, Item, SavedSearch
from archive.webhooks import announce

MAX_SAVED = 1000
# An alert interrupts someone, so it takes a closer passage than a search does.
ALERTING_FROM = 0.45


def saved_searches(viewer: Viewer) -> Select[SavedSearch]:
    return select(SavedSearch).filter_by(user_id=viewer.id).order_by(SavedSearch.id)


def own_search(db: Session, viewer: Viewer, search_id: int) -> SavedSearch:
    saved = db.scalar(saved_searches(viewer).filter_by(id=search_id))
    if saved is None:
        raise NotFoundError("There is no such saved search.")
    return saved


def save_search(
    db: Session, viewer: Viewer, name: str, asked: Search, probe: Probe | None
) -> SavedSearch:
    """Saving the same search again only renames it."""
    parameters = [list(pair) for pair in asked.parameters()]
    own = db.scalars(saved_searches(viewer)).all()
    saved = next((each for each in own if each.parameters == parameters), None)
    if saved is None:
        if len(own) >= MAX_SAVED:
            raise BadInputError(f"You have the limit of {MAX_SAVED:,} saved searches.")
        saved = SavedSearch(user_id=viewer.id, parameters=parameters, saved_at=time.time())
        db.add(saved)
    described = " ".join(
        value for key, value in asked.parameters() if key in ("q", *dict(asked.filters))
    )
    saved.name = limited("name", name) or limited("name", described[:200]) or "Every new item"
    saved.model, saved.vector = (probe.model, probe.vector.tobytes()) if probe else (None, None)
    db.flush()
    return saved


def inbox(viewer: Viewer) -> Select[Alert]:
    readable = readable_items(viewer).where(Item.id == Alert.item_id).exists()
    own = saved_searches(viewer).with_only_columns(SavedSearch.id).order_by(None)
    return select(Alert).where(Alert.search_id.in_(own), readable).order_by(Alert.id.desc())


def count_unread(db: Session, viewer: Viewer) -> int:
    unread = inbox(viewer).where(~Alert.is_read).with_only_columns(func.count(Alert.id))
    return db.scalar(unread.order_by(None)) or 0


def hits_of(
    archive: Archive, db: Session, saved: SavedSearch, item_ids: list[str], moments: int
) -> list[Hit]:
    owner = Viewer(saved.user.id, saved.user.name, saved.user.role)
    probe = Probe(saved.model or "", np.frombuffer(saved.vector or b"", np.int8))
    # One search that can no longer be run must not stop the index.
    with suppress(BadInputError, NotFoundError):
        asked = Search.from_parameters(saved.parameters)
        return Searcher(archive, db, owner, asked, lambda _: probe).among(
            item_ids, moments, ALERTING_FROM
        )
    return []


def raise_alerts(archive: Archive, indexed: Sequence[Item]) -> None:
    """An item is judged when its stages have ended: until then, what it lacks may yet come."""
    settled = [item for item in indexed if not is_active(item)]
    due = []
    with archive.database.read() as db:
        pairs = select(Alert.search_id, Alert.item_id).where(
            Alert.item_id.in_([item.id for item in settled])
        )
        raised = set(map(tuple, db.execute(pairs)))
        for saved in db.scalars(select(SavedSearch)).all() if settled else ():
            new = [i.id for i in settled if i.ingested_at > saved.saved_at]
            if new := [item_id for item_id in new if (saved.id, item_id) not in raised]:
                due += [(saved.id, hit.item_id) for hit in hits_of(archive, db, saved, new, 0)]
    if due:
        with archive.database.write() as db:
            for search_id, item_id in due:
                if (search := db.get(SavedSearch, search_id)) and db.get(Item, item_id):
                    ids = {"search_id": search_id, "item_id": item_id}
                    db.add(alert := Alert(**ids, raised_at=time.time()))
                    db.flush()
                    announce(db, "alert.raised", id=alert.id, user=search.user.name, **ids)
