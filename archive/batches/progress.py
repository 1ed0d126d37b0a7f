"""How far a batch has got."""

import time
from collections import Counter
from dataclasses import dataclass

from sqlalchemy import case, exists, func, select
from sqlalchemy.orm import Session

from archive.batches.records import close, item_ids
from archive.database import Database
from archive.item_status import ItemStatus
from archive.jobs import ACTIVE, MIN_COST_MS
from archive.tables import Batch, BatchEntry, Item, Job, JobState, OutboxEntry
from archive.webhooks import announce

# Rough shares of the work. Any other stage counts as 1.
WEIGHTS = {"transcribe": 30, "extract": 10, "translate": 10, "screen": 15, "shots": 10}
# A sender who promised more files and sent none for this long has gone away.
ABANDONED_AFTER_S = 6 * 3600
LEAST_TO_JUDGE_BY = 0.01


@dataclass(frozen=True)
class Progress:
    """`counts` has the files by outcome, and how many of their items have a stage that `failed`."""

    status: ItemStatus
    done: float
    seconds_left: float | None
    counts: dict[str, int]

    @property
    def is_busy(self) -> bool:
        return self.status in ("queued", "processing")


def progress_of(db: Session, batch: Batch) -> Progress:
    by_outcome = select(BatchEntry.outcome, func.count()).filter_by(batch_id=batch.id)
    counts = dict.fromkeys(("added", "duplicate", "refused", "skipped"), 0)
    counts |= dict(iter(db.execute(by_outcome.group_by(BatchEntry.outcome))))
    own = select(Item.id).where(Item.id.in_(item_ids(batch.id)), Item.trashed_at.is_(None))
    cost = (Item.duration_ms + MIN_COST_MS) * case(WEIGHTS, value=Job.stage, else_=1)
    sums = func.sum(cost), func.sum(cost * Job.progress), func.count(Job.item_id.distinct())
    states = select(Job.state, *sums).join(Item).where(Item.id.in_(own)).group_by(Job.state)
    total, done, items = 0.0, 0.0, Counter[str]()
    for state, state_cost, state_done, count in db.execute(states):
        is_to_do = state in (*ACTIVE, JobState.WAITING)
        total, done = (
            total + float(state_cost),
            done + float(state_done if is_to_do else state_cost),
        )
        items[state] = count
    is_indexing = db.scalar(select(exists().where(OutboxEntry.item_id.in_(own))))
    status = _status(batch, items, bool(is_indexing), counts["refused"])
    counts["failed"] = items[JobState.FAILED]
    if status not in ("queued", "processing"):
        return Progress(status, 1, 0, counts)
    share = done / total if total else 0
    gained, seconds = share - batch.progress_then, time.time() - batch.timed_from
    is_known = gained >= LEAST_TO_JUDGE_BY and not batch.is_paused and not batch.is_open
    return Progress(
        status, share, round(seconds * (1 - share) / gained) if is_known else None, counts
    )


def _status(batch: Batch, items: Counter[str], is_indexing: bool, refused: int) -> ItemStatus:
    """`items` counts those that have a job in each state."""
    if items.keys() <= {JobState.QUEUED, JobState.WAITING} and (items or batch.is_open):
        return "queued"
    if batch.is_open or is_indexing or items.keys() & set(ACTIVE):
        return "processing"
    if items[JobState.CANCELLED]:
        return "cancelled"
    if not items[JobState.DONE]:
        return "failed"
    return "partial" if refused or items[JobState.FAILED] else "ready"


def announce_finished(database: Database) -> None:
    is_working = exists().where(
        BatchEntry.batch_id == Batch.id, Job.item_id == BatchEntry.item_id, Item.id == Job.item_id
    )
    is_working = is_working.where(Job.state.in_(ACTIVE), Item.trashed_at.is_(None))
    long_ago = time.time() - ABANDONED_AFTER_S
    is_fed = exists().where(BatchEntry.batch_id == Batch.id, BatchEntry.received_at > long_ago)
    is_over = ~Batch.is_open | ((Batch.created_at < long_ago) & ~is_fed)
    due = select(Batch).where(Batch.awaits_announcement, is_over, ~is_working)
    with database.read() as db:
        if db.scalar(due.limit(1)) is None:
            return
    with database.write() as db:
        for batch in db.scalars(due.with_for_update(of=Batch, skip_locked=True)).all():
            if batch.is_open:
                close(db, batch)
            if not (progress := progress_of(db, batch)).is_busy:
                batch.awaits_announcement = False
                announce(
                    db, "batch.finished", id=batch.id, status=progress.status, **progress.counts
                )
