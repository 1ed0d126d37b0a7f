"""Claims a job, keeps its lease alive, runs its stage, and records how that ended."""

import errno
import logging
import os
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from sqlalchemy.exc import OperationalError

from archive import jobs, programs
from archive.database import database_trouble
from archive.errors import BadInputError, OutageError
from archive.store import Archive
from decoder.client import DecoderClient, DecoderDiedError, DecoderError, DecoderUnavailableError
from workers.stage import Stage, Task
from workers.stages import STAGES

log = logging.getLogger(__name__)
# Also how soon a job notices that it was cancelled.
HEARTBEAT_S = 1
OUTAGE_PAUSE_S = 3
DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


class Runner:
    """It runs one job at a time."""

    def __init__(self, archive: Archive, stages: Mapping[str, Stage] = STAGES) -> None:
        settings = archive.settings
        self.archive = archive
        self._stages = stages
        self._decoder = DecoderClient(
            settings.decoder_urls, settings.decoder_token.get_secret_value()
        )
        self._ffmpeg = programs.require(programs.FFMPEG, settings)
        self._task: Task | None = None
        self._closed = False
        self._trouble: str | None = None

    def run_next(self, queue: str) -> bool:
        """Run the queue's next job, and say whether there was one."""
        try:
            return self._run_next(queue)
        except OperationalError as error:
            # Any job that was under way comes back when its lease runs out.
            log.warning("%s %s", database_trouble(error), error.orig)
            return False

    def _run_next(self, queue: str) -> bool:
        if self._closed or self._is_paused():
            return False
        with self.archive.database.write() as db:
            lease = jobs.claim(db, queue, self.archive.settings.lease_seconds)
            if lease is None:
                return False
            item, job = jobs.hold(db, lease)
        task = Task(
            self.archive, self._decoder, self._ffmpeg, lease, item, job.checkpoint, job.progress
        )
        with self._keeping_lease(task):
            try:
                self._run(task)
            except jobs.LeaseLostError:
                log.info("item=%s stage=%s stopped", item.id, lease.stage)
        return True

    def exit_on_sigterm(self) -> None:
        """The job under way is handed back, so that the next worker needn't wait for its lease."""
        # From another thread, because the interrupted one may be in the middle of a transaction.
        signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=self._exit).start())

    def _exit(self) -> None:
        self._closed = True
        if task := self._task:
            with suppress(jobs.LeaseLostError, OperationalError), task.transaction() as (_, _, job):
                jobs.postpone(job, 0, None)
        os._exit(0)

    def _is_paused(self) -> bool:
        """A worker that can't use the media folder leaves the jobs to those that can."""
        before, self._trouble = self._trouble, self.archive.media.trouble()
        if self._trouble and not before:
            log.warning("Work is paused. %s", self._trouble)
        return self._trouble is not None

    def _run(self, task: Task) -> None:
        began, name = time.monotonic(), f"item={task.item.id} stage={task.lease.stage}"
        try:
            outcome = self._stages[task.lease.stage].work(task)
            with task.transaction() as (db, item, job):
                if outcome.again_in_s is not None:
                    return jobs.postpone(job, outcome.again_in_s, None)
                outcome.apply(item)
                job.notice = outcome.notice
                jobs.finish(db, item, job)
        except jobs.LeaseLostError:
            raise
        except Exception as error:  # noqa: BLE001 - every kind is recorded on the job
            self._record(task, name, error)
        else:
            log.info("%s done in %.1f s", name, time.monotonic() - began)

    def _record(self, task: Task, name: str, error: Exception) -> None:
        with task.transaction() as (db, item, job):
            if reason := _outage(error) or self.archive.media.trouble():
                log.warning("%s paused: %s", name, reason)
                jobs.postpone(job, OUTAGE_PAUSE_S, reason)
            elif isinstance(error, DecoderDiedError):
                log.warning("%s interrupted: %s", name, error)
                jobs.count_crash(db, item, job, str(error))
            elif isinstance(error, BadInputError | DecoderError):
                log.warning("%s failed: %s", name, error)
                jobs.finish(db, item, job, str(error))
            else:
                log.error("%s failed", name, exc_info=error)
                message = f"Haystack hit a fault ({type(error).__name__}). Its log has the details."
                jobs.finish(db, item, job, message)

    @contextmanager
    def _keeping_lease(self, task: Task) -> Iterator[None]:
        def beat() -> None:
            lease_s = self.archive.settings.lease_seconds
            while not task.stopped.wait(HEARTBEAT_S):
                with suppress(OperationalError), self.archive.database.write() as db:
                    if not jobs.renew(db, task.lease, lease_s, task.progress):
                        task.stopped.set()

        self._task = task
        threading.Thread(target=beat, name="heartbeat", daemon=True).start()
        try:
            yield
        finally:
            task.stopped.set()
            self._task = None


def _outage(error: Exception) -> str | None:
    if isinstance(error, OutageError | DecoderUnavailableError):
        return str(error)
    if isinstance(error, OperationalError):
        return database_trouble(error)
    if isinstance(error, OSError) and error.errno in DISK_FULL:
        return "The disk is full."
    return None
