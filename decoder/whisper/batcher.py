"""Shares one network among all requests.

Each request runs in a thread of its own and hands its network work to the batcher's thread. A row
that finishes is refilled at once, from any job, so the decoder's weights are read once for up to
sixteen windows.
"""

import heapq
import itertools
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

from decoder import cores
from decoder.whisper.network import BATCH_ROWS, Floats, Memory, Network, Prediction

T = TypeVar("T")
# A window's place in its job puts it back, so a short upload overtakes a long one's backlog.
DELAY_PER_RANK_S = 20
MAX_DELAY_S = 300
# How long it keeps the cores while other models wait. Theirs are shorter turns, so speech leads.
TURN_S = 1
LOOP_REPEATS = 4
LOOP_MIN_TOKENS = 24


@dataclass
class Ticket:
    """One request's place in the queue. Setting `abandoned` drops its remaining work."""

    rank: int = 0
    abandoned: bool = False
    arrived: float = field(default_factory=time.monotonic)

    @property
    def due(self) -> float:
        return self.arrived + min(self.rank * DELAY_PER_RANK_S, MAX_DELAY_S)


@dataclass
class Hypothesis:
    tokens: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    # One more than there are tokens: the last is the query that predicted the end.
    queries: list[Floats] = field(default_factory=list)
    complete: bool = True

    def cut_loop(self) -> bool:
        """If the tokens end in a phrase said over and over, keep its first saying alone."""
        tokens = self.tokens
        for period in range(1, len(tokens) // LOOP_REPEATS + 1):
            length = max(period * LOOP_REPEATS, LOOP_MIN_TOKENS)
            if length <= len(tokens) and tokens[-length:-period] == tokens[period - length :]:
                keep = len(tokens) - length + period
                del tokens[keep:], self.logprobs[keep:], self.queries[keep + 1 :]
                return True
        return False


@dataclass
class _Row:
    ticket: Ticket
    memory: Memory
    prompt: list[int]
    hypothesis: Hypothesis = field(default_factory=Hypothesis)
    future: Future[Hypothesis] = field(default_factory=Future)


class Batcher:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._wake = threading.Condition()
        self._chores: list[tuple[float, int, Ticket, Callable[[int], Any], Future[Any]]] = []
        self._order = itertools.count()
        self._waiting: deque[_Row] = deque()
        self._rows: list[_Row] = []
        threading.Thread(target=self._serve, name="whisper", daemon=True).start()

    def run(self, ticket: Ticket, chore: Callable[[int], T]) -> T:
        """Call `chore` alone on the network, passing it a row that it may use meanwhile."""
        future: Future[T] = Future()
        with self._wake:
            heapq.heappush(self._chores, (ticket.due, next(self._order), ticket, chore, future))
            self._wake.notify()
        return future.result()

    def decode(self, ticket: Ticket, memory: Memory, prompt: list[int]) -> Hypothesis:
        row = _Row(ticket, memory, prompt)
        with self._wake:
            self._waiting.append(row)
            self._wake.notify()
        return row.future.result()

    def _has_work(self) -> bool:
        return bool(self._rows or self._waiting or self._chores)

    def _serve(self) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(self._has_work)
            with cores.turn():
                until = time.monotonic() + TURN_S
                while self._has_work() and time.monotonic() < until:
                    self._do_next()

    def _do_next(self) -> None:
        has_room = len(self._rows) < BATCH_ROWS
        try:
            if has_room and self._waiting:
                self._admit(self._waiting.popleft())
            elif has_room and self._chores:
                self._do_chore()
            else:
                self._step()
        except Exception as error:  # noqa: BLE001 - raised again in each waiting request
            while self._rows:
                self._rows.pop().future.set_exception(error)

    def _do_chore(self) -> None:
        with self._wake:
            _, _, ticket, chore, future = heapq.heappop(self._chores)
        if ticket.abandoned:
            future.set_exception(CancelledError())
            return
        try:
            future.set_result(chore(len(self._rows)))
        except Exception as error:  # noqa: BLE001 - raised again in the waiting request
            future.set_exception(error)

    def _admit(self, row: _Row) -> None:
        index = len(self._rows)
        self._rows.append(row)
        self._network.load(index, row.memory)
        prediction = self._network.feed(range(index, index + 1), [row.prompt])
        # An empty transcript is for the no-speech test to decide, not for the first token.
        prediction.text_logprobs[0, -1, self._network.spec.end_token] = -1e4
        if self._advance(row, prediction, 0):
            self._release(index)

    def _step(self) -> None:
        tokens = [row.hypothesis.tokens[-1:] for row in self._rows]
        prediction = self._network.feed(range(len(tokens)), tokens)
        for index in reversed(range(len(tokens))):
            if self._advance(self._rows[index], prediction, index):
                self._release(index)

    def _advance(self, row: _Row, prediction: Prediction, index: int) -> bool:
        """Take the likeliest next token, and say whether the row is finished."""
        spec, hypothesis = self._network.spec, row.hypothesis
        logprobs = prediction.text_logprobs[index, -1]
        token = int(logprobs.argmax())
        hypothesis.queries.append(prediction.alignment_queries[index, -1].copy())
        if token == spec.end_token or row.ticket.abandoned:
            return True
        if len(row.prompt) + len(hypothesis.tokens) >= spec.max_tokens or hypothesis.cut_loop():
            hypothesis.complete = False
            return True
        hypothesis.tokens.append(token)
        hypothesis.logprobs.append(float(logprobs[token]))
        return False

    def _release(self, index: int) -> None:
        row, last = self._rows[index], self._rows.pop()
        if last is not row:
            self._network.move(len(self._rows), index)
            self._rows[index] = last
        if row.ticket.abandoned:
            row.future.set_exception(CancelledError())
        else:
            row.future.set_result(row.hypothesis)
