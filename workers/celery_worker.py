"""The full stack's worker: `python -m workers.celery_worker QUEUE[,QUEUE] SLOTS`."""

import logging
import socket
import sys
import time
import warnings
from collections.abc import Mapping
from functools import cache
from typing import Any

from celery.signals import worker_ready
from sqlalchemy.exc import OperationalError

from archive.errors import OutageError
from archive.search.indexer import index_pending
from archive.settings import Settings
from archive.store import Archive
from workers.broker import INDEX, TASK, Doorbell, celery_queue, create_celery
from workers.children import step_aside
from workers.logs import configure_logging
from workers.runner import OUTAGE_PAUSE_S, Runner
from workers.stage import Stage
from workers.stages import STAGES

log = logging.getLogger("workers.celery_worker")


def run_worker(queues: str, slots: int, stages: Mapping[str, Stage] = STAGES) -> None:
    configure_logging()
    if queues != INDEX:
        step_aside()
    # Root is the operator's choice, and messages are JSON: no message can bring code with it.
    warnings.filterwarnings("ignore", message=".*superuser privileges")
    settings = Settings()
    celery = create_celery(settings)

    # Made on first use, and so in each forked slot: connections and threads don't survive a fork.
    @cache
    def tools() -> tuple[Runner, Doorbell]:
        runner = Runner(Archive(settings), stages)
        runner.exit_on_sigterm()
        return runner, Doorbell(runner.archive)

    def work(queue: str) -> None:
        runner, doorbell = tools()
        try:
            if index_pending(runner.archive) if queue == INDEX else runner.run_next(queue):
                doorbell.ring()
            elif queue != INDEX and runner.archive.media.trouble():
                # A paused worker must not swallow the messages meant for those that can work.
                time.sleep(OUTAGE_PAUSE_S)
        except (OperationalError, OutageError) as error:
            log.warning("The %s queue is waiting: %s", queue, getattr(error, "orig", error))
            time.sleep(OUTAGE_PAUSE_S)

    # Otherwise Celery asks its pool for this, and fails if a message comes while that is stopping.
    def state_slots(sender: Any, **_: object) -> None:
        sender.controller.max_concurrency = slots

    worker_ready.connect(state_slots, weak=False)
    celery.task(work, name=TASK)
    celery.worker_main(
        [
            *("--quiet", "worker", "--without-gossip", "--without-mingle", "--without-heartbeat"),
            f"--queues={','.join(map(celery_queue, queues.split(',')))}",
            f"--concurrency={slots}",
            f"--hostname={queues}@{socket.gethostname()}",
        ]
    )


if __name__ == "__main__":
    run_worker(sys.argv[1], int(sys.argv[2]))
