"""Background threads that outlast any error."""

import logging
import threading
from collections.abc import Callable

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

    def stop(self) -> None:
        self._ending = True
        self.wake()
        self.join(timeout=10)

    def run(self) -> None:
        while not self._ending:
            self._woken.clear()
            try:
                if not self._step():
                    self._woken.wait(self._pause_s)
            except Exception:
                log.exception("%s failed, and will try again", self.name)
                self._woken.wait(PAUSE_AFTER_ERROR_S)
