"""How the jobs are doing, for the operations page and the metrics."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import Row, func, select
from sqlalchemy.orm import Session

from archive.access import Viewer, readable_items
from archive.tables import Item, Job, JobState

SPEED_OVER_S = 86_400
FAILURES_SHOWN = 20


@dataclass
class StageLoad:
    """The real-time factor is seconds of work for each second of a recording, over the last day."""

    queue: str
    jobs: dict[str, int] = field(default_factory=lambda: dict.fromkeys(JobState, 0))
    queued_media_s: float = 0
    real_time_factor: float | None = None


def stage_loads(db: Session, queues: dict[str, str]) -> dict[str, StageLoad]:
    """`queues` gives each stage's queue."""
    loads = {stage: StageLoad(queue) for stage, queue in queues.items()}
    by_stage = select(Job.stage).where(Job.stage.in_(queues)).group_by(Job.stage)
    counted = by_stage.add_columns(Job.state, func.count()).group_by(Job.state)
    for stage, state, count in db.execute(counted):
        loads[stage].jobs[state] = count
    with_media = by_stage.join(Item).add_columns(func.sum(Item.duration_ms))
    for stage, total_ms in db.execute(with_media.where(Job.state == JobState.QUEUED)):
        loads[stage].queued_media_s = float(total_ms) / 1000
    is_recent = Job.state == JobState.DONE, Job.finished_at > time.time() - SPEED_OVER_S
    timed = with_media.where(*is_recent, Item.duration_ms > 0).add_columns(func.sum(Job.seconds))
    for stage, total_ms, seconds in db.execute(timed):
        loads[stage].real_time_factor = (seconds or 0) * 1000 / float(total_ms)
    return loads


def latest_failures(db: Session, viewer: Viewer) -> Sequence[Row[Item, Job]]:
    failed = readable_items(viewer).add_columns(Job).join(Job).where(Job.state == JobState.FAILED)
    return db.execute(failed.order_by(Job.finished_at.desc()).limit(FAILURES_SHOWN)).all()
