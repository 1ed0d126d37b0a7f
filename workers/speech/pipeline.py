"""Keeps enough windows at the decoder for its batch to stay full."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from typing import TypeVar

from workers.stage import Task

Work = TypeVar("Work")
Answer = TypeVar("Answer")
WINDOWS_PER_DECODER = 20


def in_order(
    task: Task,
    work: Iterable[Work],
    send: Callable[[int, Work], Future[Answer]],
    per_decoder: int = WINDOWS_PER_DECODER,
    may_run_ahead: Callable[[], bool] = lambda: True,
) -> Generator[tuple[Work, Answer], None, None]:
    depth = per_decoder * len(task.archive.settings.decoder_urls)
    return pipelined(work, send, task.result, lambda: depth if may_run_ahead() else 1)


def pipelined(
    work: Iterable[Work],
    send: Callable[[int, Work], Future[Answer]],
    result: Callable[[Future[Answer]], Answer],
    depth: Callable[[], int],
) -> Generator[tuple[Work, Answer], None, None]:
    """Reading `work` overlaps with decoding. What is still under way at an error is withdrawn."""
    flying: deque[tuple[Work, Future[Answer]]] = deque()
    try:
        for rank, each in enumerate(work):
            flying.append((each, send(rank, each)))
            while len(flying) >= depth():
                done, future = flying.popleft()
                yield done, result(future)
        while flying:
            done, future = flying.popleft()
            yield done, result(future)
    finally:
        for _, future in flying:
            future.cancel()
