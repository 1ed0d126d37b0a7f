"""The upkeep that runs on a timer."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from archive import accounts, items, jobs
from archive.search.indexer import queue_differences
from archive.store import Archive
from workers.loops import Loop

log = logging.getLogger(__name__)
SWEEP_EVERY_S = 2
NIGHTLY_AT_HOUR = 3


def sweep(archive: Archive) -> None:
    with archive.database.write() as db:
        jobs.requeue_abandoned(db)
        accounts.forget_expired(db)
    items.remove_due_folders(archive)


class NightlyCheck:
    """Compares the index with the database at the start, and then once each night."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._checked_on: tuple[int, ...] | None = None

    def run_if_due(self, now: float) -> None:
        day = time.localtime(now - NIGHTLY_AT_HOUR * 3600)[:3]
        if day != self._checked_on:
            if count := queue_differences(self._archive):
                log.info("The index differed for %d items, which are being indexed again", count)
            self._checked_on = day


@contextmanager
def housekeeping(archive: Archive) -> Iterator[None]:
    nightly = NightlyCheck(archive)
    with (
        Loop("The sweeper", lambda: sweep(archive), SWEEP_EVERY_S),
        Loop("The index check", lambda: nightly.run_if_due(time.time()), 60),
    ):
        yield
