"""The embedded default's pool, which `haystack serve` starts. It polls the database for jobs."""

import multiprocessing
import signal
import threading
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache

from archive import jobs
from archive.settings import Settings
from archive.store import Archive
from workers.children import step_aside
from workers.logs import configure_logging
from workers.loops import Loop
from workers.runner import Runner
from workers.stage import SHORT_LANES, SLOTS

POLL_S = 0.25
FORKS = multiprocessing.get_context("forkserver")


@cache
def _runner() -> Runner:
    configure_logging()
    runner = Runner(Archive(Settings()))
    runner.exit_on_sigterm()
    return runner


def _run_next(queue: str) -> bool:
    return _runner().run_next(queue)


class Slot:
    """A process that runs one job at a time, so that a file which kills it takes no other along."""

    def __init__(self) -> None:
        self._process = ProcessPoolExecutor(1, FORKS)
        self._job: Future[bool] | None = None

    @property
    def is_free(self) -> bool:
        return self._job is None or self._job.done()

    def run_next(self, queue: str) -> Future[bool]:
        try:
            self._job = self._process.submit(_run_next, queue)
        except BrokenProcessPool:
            self._process = ProcessPoolExecutor(1, FORKS)
            self._job = self._process.submit(_run_next, queue)
        return self._job


class LocalPool(Loop):
    def __init__(self, archive: Archive) -> None:
        super().__init__("The pool", self._dispatch, POLL_S)
        self._archive = archive
        lanes = SLOTS | dict.fromkeys(SHORT_LANES.values(), 1)
        self._slots = {lane: [Slot() for _ in range(count)] for lane, count in lanes.items()}

    def _dispatch(self) -> None:
        with self._archive.database.read() as db:
            runnable = jobs.runnable_counts(db)
        for queue, count in runnable.items():
            for slot in [slot for slot in self._slots.get(queue, []) if slot.is_free][:count]:
                slot.run_next(queue).add_done_callback(self._after_job)

    def _after_job(self, job: Future[bool]) -> None:
        if job.exception() or job.result():
            self.wake()


def main() -> None:
    configure_logging()
    step_aside()
    FORKS.set_forkserver_preload(["workers.runner"])
    archive, ending = Archive(Settings()), threading.Event()
    with archive.database.write() as db:
        # This is the only pool, so whatever counts as running died with the one before.
        jobs.requeue_abandoned(db, everything=True)
    signal.signal(signal.SIGTERM, lambda *_: ending.set())
    with LocalPool(archive):
        ending.wait()
    for process in multiprocessing.active_children():
        process.terminate()


if __name__ == "__main__":
    main()
