"""The upkeep that runs on a timer."""

from archive import accounts, items, jobs
from archive.store import Archive

SWEEP_EVERY_S = 5


def sweep(archive: Archive) -> None:
    with archive.database.write() as db:
        jobs.requeue_abandoned(db)
        accounts.forget_expired(db)
    items.remove_due_folders(archive)
