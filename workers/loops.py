"""Background threads that outlast any error."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Self

from sqlalchemy.exc import OperationalError

from archive.errors import OutageError

log = logging.getLogger(__name__)
PAUSE_AFTER_ERROR_S = 2


class Loop(threading.Thread):
    """Calls `step` again at once if it returns true, and otherwise after a pause or a `wake`."""

    def __init__(self, name: str, step: Callable[[], object], pause_s: float) -> None:
        super().__init__(name=name, daemon=True)
        self._step, self._pause_s = step, pause_s
        self._woken = threading.Event()
        self._ending = False

    def wake(self) -> None:
        self._woken.set()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._ending = True
        self.wake()
        self.join(timeout=10)

    def run(self) -> None:
        while not self._ending:
            self._woken.clear()
            try:
                if not self._step():
                    self._woken.wait(self._pause_s)
            except (OperationalError, OutageError) as error:
                log.warning("%s is waiting: %s", self.name, getattr(error, "orig", error))
                time.sleep(PAUSE_AFTER_ERROR_S)
            except Exception:
                log.exception("%s failed, and will try again", self.name)
                time.sleep(PAUSE_AFTER_ERROR_S)
