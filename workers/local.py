"""The embedded default's pool, which `haystack serve` starts. It polls the database for jobs."""

import logging
import os
import signal
import threading
from collections import Counter

from sqlalchemy.exc import OperationalError

from archive import jobs
from archive.settings import Settings
from archive.store import Archive
from workers.logs import configure_logging
from workers.loops import Loop
from workers.runner import Runner
from workers.stage import MEDIA, SPEECH

log = logging.getLogger(__name__)
POLL_S = 0.25
# Speech jobs mostly wait for the decoder, which batches their windows together.
SLOTS = {MEDIA: max(3, (os.cpu_count() or 1) // 2), SPEECH: 6}


class LocalPool(Loop):
    def __init__(self, runner: Runner) -> None:
        super().__init__("pool", self._dispatch, POLL_S)
        self._runner = runner
        self._busy: Counter[str] = Counter()
        self._counting = threading.Lock()

    def _dispatch(self) -> None:
        with self._runner.archive.database.read() as db:
            runnable = jobs.runnable_counts(db)
        with self._counting:
            for queue, count in runnable.items():
                for _ in range(min(count, SLOTS[queue] - self._busy[queue])):
                    self._busy[queue] += 1
                    threading.Thread(target=self._work, args=(queue,), daemon=True).start()

    def _work(self, queue: str) -> None:
        ran = False
        try:
            ran = self._runner.run_next(queue)
        except OperationalError as error:
            log.warning("The database is not answering: %s", error.orig)
        finally:
            with self._counting:
                self._busy[queue] -= 1
        if ran:
            self.wake()


def main() -> None:
    configure_logging()
    archive = Archive(Settings())
    with archive.database.write() as db:
        # This is the only pool, so whatever counts as running died with the one before.
        jobs.requeue_abandoned(db, everything=True)
    runner, ending = Runner(archive), threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: ending.set())
    pool = LocalPool(runner)
    pool.start()
    ending.wait()
    pool.stop()
    runner.close()


if __name__ == "__main__":
    main()
