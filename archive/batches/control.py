"""Pausing, hurrying, cancelling and retrying a batch. Each acts only on the items that it added."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session, selectinload

from archive import jobs
from archive.access import Viewer, readable_items
from archive.batches.progress import progress_of
from archive.batches.records import item_ids, own_batch, set_turns
from archive.database import Database
from archive.errors import ConflictError
from archive.tables import Item, Job

Action = Literal["pause", "resume", "move-up", "cancel", "retry"]
# Few enough that no lease's renewal waits long.
ITEMS_PER_COMMIT = 100
ON_EACH_ITEM: dict[Action, Callable[[Session, Item], None]] = {
    "pause": lambda _, item: jobs.set_paused(item, True),
    "resume": lambda _, item: jobs.set_paused(item, False),
    "cancel": jobs.cancel,
    "retry": jobs.retry,
}


def act(database: Database, viewer: Viewer, batch_id: str, action: Action) -> None:
    own = readable_items(viewer).where(Item.id.in_(item_ids(batch_id, "added"))).order_by(Item.id)
    with database.write() as db:
        batch = own_batch(db, viewer, batch_id)
        if action == "move-up":
            _move_up(db, batch_id)
            return
        batch.is_paused = action == "pause"
        batch.is_open &= action != "cancel"
        ids = db.scalars(own.with_only_columns(Item.id)).all()
    for first in range(0, len(ids), ITEMS_PER_COMMIT):
        some = readable_items(viewer).where(Item.id.in_(ids[first : first + ITEMS_PER_COMMIT]))
        locked = some.order_by(Item.id).options(selectinload(Item.jobs)).with_for_update(of=Item)
        with database.write() as db:
            for item in db.scalars(locked).all():
                item.is_paused = batch.is_paused
                with suppress(ConflictError):
                    ON_EACH_ITEM[action](db, item)
    with database.write() as db:
        progress = progress_of(db, batch := own_batch(db, viewer, batch_id))
        batch.timed_from, batch.progress_then = time.time(), progress.done
        batch.awaits_announcement |= progress.is_busy


def _move_up(db: Session, batch_id: str) -> None:
    """Ahead of all that waits now, with its own order kept."""
    is_own = Job.item_id.in_(item_ids(batch_id, "added"))
    first = db.scalar(select(func.min(Job.turn)).where(Job.state.in_(jobs.ACTIVE), ~is_own))
    lead = (db.scalar(select(func.max(Job.turn)).where(is_own)) or 0) + 1
    lead -= min(first or time.time(), time.time())
    set_turns(db, is_own, Job.turn - max(lead, 0))
