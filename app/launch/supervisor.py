"""Keeps child processes running."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import httpx2

from archive.errors import HaystackError
from workers.children import Child

log = logging.getLogger(__name__)
READY_WITHIN_S = 180
LONGEST_PAUSE_S = 30
STEADY_AFTER_S = 20


def answers(url: str) -> bool:
    with suppress(httpx2.TransportError):
        return httpx2.get(url, timeout=1, trust_env=False).is_success
    return False


class Supervised:
    """Starts a child, and starts it again whenever it dies."""

    def __init__(self, name: str, start: Callable[[], Child]) -> None:
        self._name, self._start = name, start
        self._ending = threading.Event()
        self._replacing = threading.Lock()

    def __enter__(self) -> Self:
        self._first = self._child = self._start()
        threading.Thread(target=self._watch, name=self._name, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.ask_to_stop()
        self._child.wait()

    def ask_to_stop(self) -> None:
        with self._replacing:
            self._ending.set()
        self._child.ask_to_stop()

    def wait_until(self, is_ready: Callable[[], bool], see: str = "the lines above") -> None:
        deadline = time.monotonic() + READY_WITHIN_S
        while not is_ready():
            if self._first.returncode is not None or time.monotonic() > deadline:
                raise HaystackError(f"{self._name} did not start. For the cause, see {see}.")
            time.sleep(0.1)

    def _watch(self) -> None:
        pause_s = 0.0
        while True:
            began = time.monotonic()
            code = self._child.wait()
            is_steady = time.monotonic() - began > STEADY_AFTER_S
            pause_s = 0.2 if is_steady else min(max(2 * pause_s, 0.5), LONGEST_PAUSE_S)
            self._ending.wait(pause_s)
            with self._replacing:
                if self._ending.is_set():
                    return
                log.warning("%s stopped with status %d; starting it again", self._name, code)
                self._child.ask_to_stop()
                self._child = self._start()
