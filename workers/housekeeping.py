"""The upkeep that runs on a timer."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import exists, func, select

from archive import accounts, jobs, reprocessing, trash, uploads, webhooks
from archive.batches.progress import announce_finished
from archive.languages import ENGLISH
from archive.search.indexer import queue_differences
from archive.store import Archive
from archive.streams.items import delete_expired
from archive.tables import Item, Job, Segment
from workers.loops import Loop
from workers.stages import LEXICON_PLAN, plan_jobs
from workers.stages.probe import PROBE
from workers.stages.waveform import WAVEFORM

log = logging.getLogger(__name__)
SWEEP_EVERY_S = 2
RETENTION_EVERY_S = 30
NIGHTLY_AT_HOUR = 3
LEXICON_JOBS = 20


def sweep(archive: Archive) -> None:
    with archive.database.write() as db:
        jobs.requeue_abandoned(db)
        accounts.forget_expired(db)
        uploads.forget_expired(db)
        webhooks.forget_old(db)
    announce_finished(archive.database)
    trash.remove_due_folders(archive)


def add_new_stages(archive: Archive) -> None:
    """Items that an earlier version processed get the stages that it did not have."""
    lacking = Item.jobs.any(Job.stage == PROBE.name) & ~Item.jobs.any(Job.stage == WAVEFORM.name)
    with archive.database.read() as db:
        ids = db.scalars(select(Item.id).where(lacking).order_by(Item.ingested_at.desc())).all()
    for item_id in ids:
        with archive.database.write() as db:
            if item := db.get(Item, item_id, with_for_update={"of": Item}):
                jobs.schedule(db, item, plan_jobs(item.info))


def follow_lexicon(archive: Archive) -> None:
    """A few items at a time, the newest first, so that uploads don't wait behind the archive."""
    due = (
        select(Item)
        .where(Item.awaits_lexicon)
        .order_by(Item.ingested_at.desc())
        .limit(LEXICON_JOBS)
    )
    under_way = select(func.count(Job.id)).join(Item).where(~Item.is_paused)
    with archive.database.read() as db:
        if db.scalar(due.with_only_columns(Item.id)) is None:
            return
        if db.scalar(under_way.where(Job.state.in_(jobs.ACTIVE), Job.stage == LEXICON_PLAN.stage)):
            return
    with archive.database.write() as db:
        for item in db.scalars(due.with_for_update(of=Item, skip_locked=True)).all():
            item.awaits_lexicon = False
            is_foreign = exists().where(Segment.item_id == item.id, Segment.language != ENGLISH)
            if db.scalar(select(is_foreign)):
                jobs.run_afresh(db, item, [LEXICON_PLAN])


class NightlyCheck:
    """Compares the index with the database at the start, and then once each night."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._checked_on: tuple[int, ...] | None = None

    def run_if_due(self, now: float) -> None:
        day = time.localtime(now - NIGHTLY_AT_HOUR * 3600)[:3]
        if day != self._checked_on:
            add_new_stages(self._archive)
            if count := queue_differences(self._archive):
                log.info("The index differed for %d items, which are being indexed again", count)
            self._checked_on = day


@contextmanager
def housekeeping(archive: Archive) -> Iterator[None]:
    nightly = NightlyCheck(archive)
    with (
        Loop("The sweeper", lambda: sweep(archive), SWEEP_EVERY_S),
        Loop("The lexicon's follower", lambda: follow_lexicon(archive), 1),
        Loop("The reprocessor", lambda: reprocessing.take_up_next(archive.database, plan_jobs), 1),
        Loop("Retention", lambda: delete_expired(archive), RETENTION_EVERY_S),
        Loop("The webhook sender", lambda: webhooks.deliver_next(archive.database), 1),
        Loop("The index check", lambda: nightly.run_if_due(time.time()), 60),
    ):
        yield
