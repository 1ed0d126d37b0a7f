"""Gives the processor to one model at a time.

Each model uses every core, and its threads spin while they wait for one another. Two at once
would take far longer than one after the other.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Live speech passes those that have waited less than this, so that none is starved.
LIVE_LEAD_S = 4

_changed = threading.Condition()
_line: list[tuple[float, int]] = []
_holder: list[tuple[float, int]] = []


@contextmanager
def turn(is_live: bool = False) -> Iterator[None]:
    """First come, first served, which a plain lock does not promise."""
    place = time.monotonic() - LIVE_LEAD_S * is_live, threading.get_ident()
    with _changed:
        _line.append(place)
        _changed.wait_for(lambda: not _holder and min(_line) == place)
        _line.remove(place)
        _holder.append(place)
    try:
        yield
    finally:
        with _changed:
            _holder.clear()
            _changed.notify_all()
