"""Saved searches, and the alerts that they raise for new items."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from archive.access import Viewer, readable_items
from archive.errors import BadInputError, NotFoundError
from archive.jobs import is_active
from archive.search.hits import Hit
from archive.search.request import Search
from archive.search.results import Searcher
from archive.search.vectors import Probe
from archive.store import Archive
from archive.tables import Alert, Item, SavedSearch, SegmentKind
from archive.typed_text import limited
from archive.webhooks import announce

MAX_SAVED = 1000
EVERY_MOMENT = 10_000
# Live speech is heard twice, and the second time a sentence may start elsewhere.
SAME_BEFORE_MS, SAME_AFTER_MS = 4000, 12_000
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
    """An item is judged when its stages have ended: until then, what it lacks may yet come.

    Live speech can't wait for that, so there each sentence is judged as it comes.
    """
    settled = [item for item in indexed if not is_active(item)]
    live = {item.id: item for item in indexed if item.live_state}
    due: list[tuple[int, str, int | None]] = []
    with archive.database.read() as db:
        raised = defaultdict[tuple[int, str], list[int]](list)
        earlier = select(Alert.search_id, Alert.item_id, Alert.start_ms)
        for search_id, item_id, ms in db.execute(
            earlier.where(Alert.item_id.in_([i.id for i in indexed]))
        ):
            raised[search_id, item_id].append(ms or 0)
        for saved in db.scalars(select(SavedSearch)).all() if settled or live else ():
            new = [i.id for i in settled if i.ingested_at > saved.saved_at]
            if new := [item_id for item_id in new if (saved.id, item_id) not in raised]:
                due += [
                    (saved.id, hit.item_id, None) for hit in hits_of(archive, db, saved, new, 0)
                ]
            for hit in hits_of(archive, db, saved, list(live), EVERY_MOMENT) if live else ():
                saved_ms = (saved.saved_at - (live[hit.item_id].started_at or 0)) * 1000
                starts = _new_moments(hit, saved_ms, raised.get((saved.id, hit.item_id), []))
                due += [(saved.id, hit.item_id, start_ms) for start_ms in starts]
    if due:
        with archive.database.write() as db:
            for search_id, item_id, start_ms in due:
                if (search := db.get(SavedSearch, search_id)) and db.get(Item, item_id):
                    ids = {"search_id": search_id, "item_id": item_id}
                    db.add(alert := Alert(**ids, start_ms=start_ms, raised_at=time.time()))
                    db.flush()
                    at = {} if start_ms is None else {"start": start_ms / 1000}
                    announce(db, "alert.raised", id=alert.id, user=search.user.name, **ids, **at)


def _new_moments(hit: Hit, saved_ms: float, alerted_ms: list[int]) -> list[int]:
    """One for each sentence that was said since the search was saved, and has had no alert."""
    firsts: dict[int, int] = {}
    for moment in sorted(hit.moments, key=lambda each: each.start_ms or 0):
        if moment.sentence and moment.sentence.kind == SegmentKind.SPEECH:
            firsts.setdefault(moment.sentence.id, moment.start_ms or 0)
    new: list[int] = []
    for ms in firsts.values():
        is_known = any(ms - SAME_BEFORE_MS < at < ms + SAME_AFTER_MS for at in [*alerted_ms, *new])
        if ms >= saved_ms and not is_known:
            new.append(ms)
    return new


def hit_for(archive: Archive, db: Session, alert: Alert) -> Hit | None:
    """With its first moments; or if one sentence raised the alert, with that."""
    if (at_ms := alert.start_ms) is None:
        return next(iter(hits_of(archive, db, alert.search, [alert.item_id], 2)), None)
    for hit in hits_of(archive, db, alert.search, [alert.item_id], EVERY_MOMENT):
        timed = [m for m in hit.moments if m.sentence and m.start_ms is not None]
        return replace(hit, moments=sorted(timed, key=lambda m: abs((m.start_ms or 0) - at_ms))[:1])
    return None
