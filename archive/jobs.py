"""A job's life, as changes to its row.

Whoever changes the state of a job holds its item's lock, and takes that lock first.
"""

import random
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_, func, or_, select, true, update
from sqlalchemy.orm import Session

from archive.database import Clock
from archive.errors import ConflictError
from archive.outbox import mark_changed
from archive.tables import Item, Job, JobState, LiveState

ACTIVE = (JobState.QUEUED, JobState.RUNNING)
MAX_ATTEMPTS = 4
CRASH_SPREAD_S = 3
# Even a tiny file takes a whole window of the decoder's time.
MIN_COST_MS = 30_000
SHORT_MS = 5 * 60_000
SHORT_DOCUMENT_BYTES = 10**6
SHORT_LANE = ".short"


class LeaseLostError(Exception):
    """The job was cancelled, deleted or given to another worker."""


@dataclass(frozen=True)
class JobPlan:
    stage: str
    queue: str
    needs: tuple[str, ...]
    after: tuple[str, ...] = ()


@dataclass(frozen=True)
class Lease:
    job_id: int
    item_id: str
    stage: str
    secret: str


def schedule(db: Session, item: Item, plans: Sequence[JobPlan]) -> None:
    """Add the jobs that the item doesn't have yet."""
    turn = _turn(db, item)
    known = {job.stage: job.state for job in item.jobs}
    item.jobs += [
        Job(
            stage=plan.stage,
            queue=plan.queue,
            needs=list(plan.needs),
            after=list(plan.after),
            state=JobState.CANCELLED if JobState.CANCELLED in known.values() else JobState.WAITING,
            turn=turn,
        )
        for plan in plans
        if plan.stage not in known
    ]
    _queue_unblocked(item)


def _turn(db: Session, item: Item) -> float:
    """What was on the air goes ahead of uploads."""
    return 0 if item.live_state else time.time() + _backlog_ms(db, item) / 1000


def _backlog_ms(db: Session, item: Item) -> int:
    """An item waits for its owner's unfinished items that are no longer than it, and for itself.

    So a short file, or a colleague's, overtakes a batch; and the batch still gets its turn.
    """
    unfinished = select(Job.item_id).where(Job.state.in_(ACTIVE))
    count, total_ms = db.execute(
        select(func.count(), func.coalesce(func.sum(Item.duration_ms), 0)).where(
            Item.id.in_(unfinished),
            Item.owner_id == item.owner_id,
            ~Item.is_paused,
            Item.live_state.is_(None),
            Item.duration_ms <= item.duration_ms,
        )
    ).one()
    return int(total_ms) + count * MIN_COST_MS + item.duration_ms


def _runnable() -> ColumnElement[bool]:
    return and_(Job.state == JobState.QUEUED, Job.not_before <= Clock(), ~Item.is_paused)


def _is_short() -> ColumnElement[bool]:
    is_small = or_(Item.kind != "document", Item.size <= SHORT_DOCUMENT_BYTES)
    return and_(Item.duration_ms <= SHORT_MS, is_small)


def short_lane(queue: str) -> str:
    """A view of the queue with only its short items, for a slot that long ones can't fill."""
    return queue + SHORT_LANE


def runnable_counts(db: Session) -> dict[str, int]:
    """By queue, and by short lane."""
    counts = select(Job.queue, func.count(), func.count().filter(_is_short()))
    rows = db.execute(counts.join(Item).where(_runnable()).group_by(Job.queue)).all()
    return {queue: n for queue, n, _ in rows} | {short_lane(queue): n for queue, _, n in rows}


def claim(db: Session, queue: str, lease_s: float) -> Lease | None:
    fits = _is_short() if queue.endswith(SHORT_LANE) else true()
    job = db.scalar(
        select(Job)
        .join(Item)
        .where(_runnable(), Job.queue == queue.removesuffix(SHORT_LANE), fits)
        .order_by(Job.turn, Job.id)
        .limit(1)
        .with_for_update(skip_locked=True)
    )
    if job is None:
        return None
    job.state, job.lease, job.lease_until = (
        JobState.RUNNING,
        secrets.token_hex(8),
        Clock() + lease_s,
    )
    job.attempt += 1
    job.error = None
    return Lease(job.id, job.item_id, job.stage, job.lease)


def renew(db: Session, lease: Lease, lease_s: float, progress: float) -> bool:
    renewed = db.scalar(
        update(Job)
        .where(Job.id == lease.job_id, Job.lease == lease.secret)
        .values(lease_until=Clock() + lease_s, progress=progress)
        .returning(Job.id)
    )
    return renewed is not None


def hold(db: Session, lease: Lease) -> tuple[Item, Job]:
    """Lock the item and the job, so that this transaction commits only under the lease."""
    item = db.get(Item, lease.item_id, with_for_update={"of": Item})
    job = db.get(Job, lease.job_id, with_for_update=True)
    if item is None or job is None or job.lease != lease.secret:
        raise LeaseLostError
    return item, job


def finish(db: Session, item: Item, job: Job, error: str | None = None) -> None:
    _release(job, JobState.FAILED if error else JobState.DONE)
    job.error, job.finished_at = error, time.time()
    if not error:
        job.progress = 1
    _queue_unblocked(item)
    mark_changed(db, item)


def postpone(job: Job, delay_s: float, reason: str | None) -> None:
    """Put the job back through no fault of its own, so the try doesn't count."""
    _release(job, JobState.QUEUED)
    job.attempt, job.not_before, job.error = max(0, job.attempt - 1), Clock() + delay_s, reason


def count_crash(db: Session, item: Item, job: Job, what_happened: str) -> None:
    if job.attempt < MAX_ATTEMPTS:
        _release(job, JobState.QUEUED)
        # Jobs that died together start apart, so that one bad file can't take the others with it.
        job.not_before = Clock() + random.uniform(0, CRASH_SPREAD_S * (job.attempt - 1))
    else:
        finish(db, item, job, f"{what_happened} That happened {MAX_ATTEMPTS} times in a row.")


def requeue_abandoned(db: Session, everything: bool = False) -> None:
    """Take back jobs whose lease ran out, or all running jobs when no worker can be alive."""
    abandoned = select(Job, Item).join(Item).where(Job.state == JobState.RUNNING)
    if not everything:
        abandoned = abandoned.where(Job.lease_until < Clock())
    for job, item in db.execute(abandoned.with_for_update(skip_locked=True, of=[Job, Item])).all():
        count_crash(db, item, job, "The worker stopped while processing this file.")


def cancel(db: Session, item: Item) -> None:
    check_is_whole(item)
    if not is_active(item):
        raise ConflictError("Nothing is being processed for this item.")
    for job in item.jobs:
        if job.state in (*ACTIVE, JobState.WAITING):
            _release(job, JobState.CANCELLED)
            job.error = None
    mark_changed(db, item)


def retry(db: Session, item: Item) -> None:
    """Go on with every failed or cancelled stage, from where it stopped."""
    stopped = [job for job in item.jobs if job.state in (JobState.FAILED, JobState.CANCELLED)]
    if not stopped:
        raise ConflictError("No stage of this item has failed or been cancelled.")
    for job in item.jobs:
        # What went ahead without a stage runs again, on what that adds.
        if job.state == JobState.DONE and any(
            each.stage in job.after + job.needs for each in stopped
        ):
            job.checkpoint, job.progress = {}, 0
            stopped.append(job)
    for job in stopped:
        job.state, job.attempt, job.not_before, job.error = JobState.WAITING, 0, 0, None
    item.awaits_announcement = True
    _queue_unblocked(item)
    mark_changed(db, item)


def run_afresh(db: Session, item: Item, plans: Sequence[JobPlan]) -> None:
    """From the start, stopping any run that is under way."""
    schedule(db, item, plans)
    run_again(db, item, [plan.stage for plan in plans])


def run_again(db: Session, item: Item, stages: Sequence[str], also_after: str = "") -> None:
    """Afresh, those of the stages that the item has."""
    turn = _turn(db, item)
    for job in item.jobs:
        if job.stage in stages:
            _release(job, JobState.WAITING)
            job.checkpoint, job.progress, job.attempt, job.not_before = {}, 0, 0, 0
            job.turn, job.error, job.notice, job.seconds = turn, None, None, None
            job.after = list(dict.fromkeys(filter(None, [*job.after, also_after])))
    _queue_unblocked(item)
    mark_changed(db, item)


def set_paused(item: Item, is_paused: bool) -> None:
    """A stage that is running stops, and later goes on from what it saved."""
    item.is_paused = is_paused
    for job in item.jobs:
        if is_paused and job.state == JobState.RUNNING:
            postpone(job, 0, None)


def check_is_whole(item: Item) -> None:
    if item.live_state:
        raise ConflictError(
            "This item is still being recorded. Wait for its hour's end, or stop its stream."
        )


def is_active(item: Item) -> bool:
    return item.live_state == LiveState.RECORDING or any(job.state in ACTIVE for job in item.jobs)


def _release(job: Job, state: JobState) -> None:
    job.state, job.lease, job.lease_until = state, None, None


def _queue_unblocked(item: Item) -> None:
    done = {job.stage for job in item.jobs if job.state == JobState.DONE}
    stuck = {job.stage for job in item.jobs if job.state == JobState.FAILED}
    waiting = [job for job in item.jobs if job.state == JobState.WAITING]
    # A job is listed after those that it needs, but not always after those that it comes after.
    for job in waiting:
        if stuck.intersection(job.needs):
            stuck.add(job.stage)
    for job in waiting:
        if done.issuperset(job.needs) and (done | stuck).issuperset(job.after):
            job.state = JobState.QUEUED
