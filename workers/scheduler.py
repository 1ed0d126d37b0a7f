"""The full stack's timer. It needs only the database, and a second one does no harm."""

import signal

from archive.settings import Settings
from archive.store import Archive
from workers.broker import Doorbell
from workers.housekeeping import housekeeping
from workers.logs import configure_logging
from workers.loops import Loop

# Live speech waits for this each time.
RING_EVERY_S = 0.4


def run_scheduler(settings: Settings) -> None:
    archive = Archive(settings)
    with housekeeping(archive), Loop("The scheduler", Doorbell(archive).ring, RING_EVERY_S):
        signal.pause()


if __name__ == "__main__":
    configure_logging()
    run_scheduler(Settings())
