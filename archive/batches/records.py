"""A batch, and what became of each of its files."""

import secrets
import time
from dataclasses import asdict
from typing import Any, Literal

from sqlalchemy import ColumnElement, Select, exists, func, select, update
from sqlalchemy.orm import Session

from archive.access import Viewer
from archive.database import take_turn
from archive.details import Details
from archive.errors import BadInputError, NotFoundError
from archive.tables import Batch, BatchEntry, Item, Job, JobState

Outcome = Literal["added", "duplicate", "refused", "skipped"]
# These give an item its words. The others wait until the whole batch has had them.
FIRST_STAGES = ("probe", "extract", "transcribe", "draft", "translate_draft")
UNTIL_CLOSED_S = 86_400


class AlreadyEnteredError(Exception):
    """The same request, sent twice at once, has got to this file first."""


def own_batches(viewer: Viewer) -> Select[Batch]:
    """Only its sender sees a batch, as it names files that others may not open."""
    return select(Batch).filter_by(owner_id=viewer.id).order_by(Batch.created_at.desc())


def own_batch(db: Session, viewer: Viewer, batch_id: str) -> Batch:
    batch = db.scalar(own_batches(viewer).filter_by(id=batch_id))
    if batch is None:
        raise NotFoundError("There is no such batch.")
    return batch


def entries_of(batch_id: str, problems_first: bool = False) -> Select[BatchEntry]:
    own = select(BatchEntry).filter_by(batch_id=batch_id)
    if problems_first:
        failed = exists().where(Job.item_id == BatchEntry.item_id, Job.state == JobState.FAILED)
        own = own.order_by(((BatchEntry.outcome == "refused") | failed).desc())
    return own.order_by(BatchEntry.received_at, BatchEntry.place)


def item_ids(batch_id: str, *outcomes: Outcome) -> Select[str | None]:
    own = select(BatchEntry.item_id).filter_by(batch_id=batch_id)
    return own.where(BatchEntry.outcome.in_(outcomes or ("added", "duplicate")))


def open_batch(
    db: Session,
    viewer: Viewer,
    request: tuple[str, str],
    name: str,
    shared: Details,
    manifest: list[dict[str, Any]],
) -> tuple[Batch, bool]:
    """`request` is its key and its fingerprint. Also says whether the batch is new."""
    key, fingerprint = request
    take_turn(db, f"batch {key}")
    if earlier := db.scalar(own_batches(viewer).filter_by(request_key=key)):
        if earlier.fingerprint != fingerprint:
            raise BadInputError("This Idempotency-Key was used for a different batch.")
        return earlier, False
    batch = Batch(
        id=secrets.token_hex(8),
        owner_id=viewer.id,
        name=name,
        request_key=key,
        fingerprint=fingerprint,
        shared=asdict(shared),
        manifest=manifest,
        created_at=time.time(),
        timed_from=time.time(),
    )
    batch.is_open = batch.awaits_announcement = True
    db.add(batch)
    return batch, True


def enter(db: Session, entry: BatchEntry, new_item: Item | None = None) -> None:
    batch = db.get_one(Batch, entry.batch_id, with_for_update=True)
    same = entries_of(batch.id).filter_by(request=entry.request, place=entry.place)
    if db.scalar(same):
        raise AlreadyEnteredError
    batch.is_open = batch.awaits_announcement = True
    db.add(entry)
    if new_item:
        new_item.is_paused = batch.is_paused
        for job in new_item.jobs:
            job.turn += UNTIL_CLOSED_S * (job.stage not in FIRST_STAGES)


def close(db: Session, batch: Batch) -> None:
    """No more files are coming, so the later stages can take their turns right after the first."""
    batch.is_open = False
    is_own = Job.item_id.in_(item_ids(batch.id, "added"))
    firsts = select(func.max(Job.turn)).where(is_own, Job.stage.in_(FIRST_STAGES))
    if (last := db.scalar(firsts)) is not None:
        # Among equal turns the older job goes first, so items finish in the order they came.
        set_turns(db, is_own & Job.stage.not_in(FIRST_STAGES), last + 1)


def set_turns(db: Session, which: ColumnElement[bool], turn: float | ColumnElement[float]) -> None:
    """It has no item's lock, so waiting for a job's could deadlock. Such a job keeps its turn."""
    free = select(Job.id).where(which).with_for_update(of=Job, skip_locked=True)
    changing = update(Job).where(Job.id.in_(free)).values(turn=turn)
    db.execute(changing.execution_options(synchronize_session=False))
