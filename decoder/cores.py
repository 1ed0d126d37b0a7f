"""Gives the processor to one model at a time.

Each model uses every core, and its threads spin while they wait for one another. Two at once
would take far longer than one after the other.
"""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

_changed = threading.Condition()
_line: deque[object] = deque()


@contextmanager
def turn() -> Iterator[None]:
    """First come, first served, which a plain lock does not promise."""
    place = object()
    with _changed:
        _line.append(place)
        _changed.wait_for(lambda: _line[0] is place)
    try:
        yield
    finally:
        with _changed:
            _line.popleft()
            _changed.notify_all()
