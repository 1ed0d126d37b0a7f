"""Holds each model from its first use until it has lain idle for a while."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from decoder.heap import give_back_freed_memory

T = TypeVar("T")
CHECKS_PER_IDLE_TIME = 10


class Shelf:
    """A model that is dropped in the middle of a request lives until that ends."""

    def __init__(self, idle_s: float) -> None:
        self._idle_s = idle_s
        self._held: dict[object, tuple[Any, float]] = {}
        # One each, so that a search needn't wait while a large speech model loads.
        self._locks = defaultdict[object, threading.Lock](threading.Lock)
        threading.Thread(target=self._drop_idle, name="shelf", daemon=True).start()

    def get(self, key: object, load: Callable[[], T]) -> T:
        with self._locks[key]:
            model: T = self._held[key][0] if key in self._held else load()
            self._held[key] = model, time.monotonic()
        return model

    def _drop_idle(self) -> None:
        while True:
            time.sleep(self._idle_s / CHECKS_PER_IDLE_TIME)
            if [key for key in list(self._held) if self._drop_if_idle(key)]:
                give_back_freed_memory()

    def _drop_if_idle(self, key: object) -> bool:
        with self._locks[key]:
            if is_idle := time.monotonic() - self._held[key][1] > self._idle_s:
                del self._held[key]
        return is_idle
