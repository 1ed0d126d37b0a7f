"""Keeps one user's runaway script from taking the whole server."""

import math
import time

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from archive.access import Viewer


class RequestRate:
    """Each web process counts for itself."""

    def __init__(self, per_minute: int) -> None:
        self._allowance = RateLimitItemPerMinute(per_minute)
        self._counter = FixedWindowRateLimiter(MemoryStorage())
        self.refusal = (
            f"You have sent more than the limit of {per_minute:,} requests in a minute. "
            "An administrator can raise it with HAYSTACK_MAX_REQUESTS_PER_MINUTE."
        )

    def wait_s(self, viewer: Viewer) -> int:
        """Counts one request. 0 if it may go on."""
        if self._counter.hit(self._allowance, key := str(viewer.id)):
            return 0
        until = self._counter.get_window_stats(self._allowance, key).reset_time
        return max(1, math.ceil(until - time.time()))
