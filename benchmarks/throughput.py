"""Jobs a second against the number of workers. The stage is a stand-in that only waits.

Everything else is real: PostgreSQL, Redis, Celery, leases, and indexing in Solr after each job.
"""

import secrets
import tempfile
import time
from pathlib import Path

from sqlalchemy import func, select

from app.stack.private import private_servers
from archive.jobs import JobPlan, schedule
from archive.settings import Settings
from archive.store import Archive
from archive.tables import Item, Job, JobState, User
from benchmarks.machine import describe_cpu
from benchmarks.server import eventually
from benchmarks.stand_in import stand_in_workers
from workers.broker import Doorbell
from workers.stage import MEDIA

WAIT_MS = 2000
JOBS_PER_SLOT = 8
FARMS = ((1, 1), (1, 4), (2, 4), (4, 4), (8, 4), (8, 8))


def run_jobs(archive: Archive, count: int) -> float:
    """Queue them all at once, and return the seconds until the last has ended."""
    with archive.database.write() as db:
        owner = db.scalars(select(User.id)).one()
        for _ in range(count):
            item = Item(id=secrets.token_hex(8), owner_id=owner, duration_ms=WAIT_MS, media={})
            item.sha256, item.title, item.kind, item.size = item.id, "stand-in", "audio", 0
            item.ingested_at = time.time()
            schedule(db, item, [JobPlan("wait", MEDIA, ())])
            db.add(item)
            archive.media.folder(item.id).mkdir(parents=True)
    began = time.time()
    Doorbell(archive).ring()

    def ended_at() -> float | None:
        with archive.database.read() as db:
            left = db.scalar(select(func.count()).where(Job.state != JobState.DONE))
            return None if left else db.scalar(select(func.max(Job.finished_at)))

    return eventually(ended_at, 600) - began


def main() -> None:
    print(describe_cpu())
    print(f"A stand-in stage that only waits for {WAIT_MS / 1000:g} s")
    print("workers  slots  jobs/s  of the ideal")
    with (
        tempfile.TemporaryDirectory() as folder,
        private_servers(Settings(data_dir=Path(folder))) as urls,
    ):
        archive = Archive(Settings.model_validate({"data_dir": folder, **urls}))
        archive.prepare()
        with archive.database.write() as db:
            db.add(User(name="bench", folded_name="bench", role="analyst", created_at=0))
        for workers, each in FARMS:
            slots = workers * each
            with stand_in_workers(archive.settings, workers, each):
                # Until every process has started and done a job.
                time.sleep(2 * workers)
                run_jobs(archive, 2 * slots)
                rate = JOBS_PER_SLOT * slots / run_jobs(archive, JOBS_PER_SLOT * slots)
            ideal = slots * 1000 / WAIT_MS
            print(f"{workers:7} {slots:6} {rate:7.2f} {rate / ideal:13.0%}", flush=True)


if __name__ == "__main__":
    main()
