"""A real Celery worker whose stages are stand-ins, to time and to break the plumbing alone.

python -m benchmarks.stand_in SLOTS
"""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from archive.settings import Settings, as_environment, reveal
from workers.celery_worker import run_worker
from workers.children import Child
from workers.stage import MEDIA, Outcome, Stage, Task


def wait(task: Task) -> Outcome:
    """Waits for as long as the item lasts, and notes the run in the item's folder."""
    with (task.folder / "runs").open("a") as runs:
        runs.write(f"{os.getpid()}\n")
    time.sleep(task.item.duration_ms / 1000)
    return Outcome()


def die(task: Task) -> Outcome:
    os.kill(os.getpid(), signal.SIGKILL)
    return Outcome()


@contextmanager
def stand_in_workers(settings: Settings, workers: int, slots: int) -> Iterator[None]:
    """With a scheduler and an index worker, as in any full stack."""
    urls = {
        name: reveal(getattr(settings, name)) for name in ("database_url", "redis_url", "solr_url")
    }
    own = {"data_dir": str(settings.data_dir), "lease_seconds": str(settings.lease_seconds)}
    commands = [["workers.scheduler"], ["workers.celery_worker", "index", "1"]]
    commands += [["benchmarks.stand_in", str(slots)]] * workers
    with ExitStack() as running, (settings.data_dir / "workers.log").open("ab") as log:
        for command in commands:
            child = Child(
                [sys.executable, "-m", *command],
                signal.SIGQUIT if len(command) > 1 else signal.SIGTERM,
                env=as_environment(urls | own),
                cwd=Path(__file__).parent.parent,
                stderr=log,
            )
            running.enter_context(child)
        yield


if __name__ == "__main__":
    stages = {work.__name__: Stage(work.__name__, MEDIA, work) for work in (wait, die)}
    run_worker(MEDIA, int(sys.argv[1]), stages)
