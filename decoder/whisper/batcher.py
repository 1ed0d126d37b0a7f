"""Shares one network among all requests.

Each request runs in a thread of its own and hands its network work to the batcher's thread. A row
that finishes is refilled at once, from any job, so the decoder's weights are read once for up to
fourteen windows.
"""

import heapq
import itertools
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

from decoder import cores
from decoder.speech.engine import Ticket
from decoder.whisper.network import ROWS, Memory, Network, Prediction
from decoder.whisper.search import Hypothesis, Search

T = TypeVar("T")
# How long it keeps the cores while other models wait. Theirs are shorter turns, so speech leads.
TURN_S = 1
# Partial captions have a model of their own, which must not wait long.
LIVE_TURN_S = 0.3
MAX_WINDOWS = 14
MAX_BEAM = 5
LIVE_ROWS = 8


@dataclass(eq=False)
class _Decoding:
    ticket: Ticket
    memory: Memory
    prompt: list[int]
    search: Search
    # The batch's row for each live hypothesis.
    rows: list[int] = field(default_factory=list)
    future: Future[Hypothesis] = field(default_factory=Future)


class Batcher:
    """Its thread lives only while there is work, so dropping the batcher frees the network."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._lock = threading.Lock()
        self._is_serving = False
        self._chores: list[tuple[object, int, Ticket, Callable[[int], Any], Future[Any]]] = []
        self._order = itertools.count()
        self._waiting: list[_Decoding] = []
        self._running: list[_Decoding] = []
        self._rows_used = 0

    def run(self, ticket: Ticket, chore: Callable[[int], T]) -> T:
        """Call `chore` alone on the network, passing it a row that it may use meanwhile."""
        future: Future[T] = Future()
        with self._lock:
            heapq.heappush(self._chores, (ticket.due, next(self._order), ticket, chore, future))
            self._wake()
        return future.result()

    def decode(self, ticket: Ticket, memory: Memory, prompt: list[int], beam: int) -> Hypothesis:
        spec = self._network.spec
        search = Search(min(beam, MAX_BEAM), spec.end_token, spec.max_tokens - len(prompt))
        decoding = _Decoding(ticket, memory, prompt, search)
        with self._lock:
            self._waiting.append(decoding)
            self._wake()
        return decoding.future.result()

    def _wake(self) -> None:
        if not self._is_serving:
            self._is_serving = True
            threading.Thread(target=self._serve, name="whisper", daemon=True).start()

    def _has_work(self) -> bool:
        return bool(self._running or self._waiting or self._chores)

    def _serve(self) -> None:
        while True:
            with self._lock:
                tickets = [each.ticket for each in (*self._running, *self._waiting)]
                is_live = any(each.is_live for each in [*tickets, *(c[2] for c in self._chores)])
            with cores.turn(is_live):
                until = time.monotonic() + (LIVE_TURN_S if is_live else TURN_S)
                while self._has_work() and time.monotonic() < until:
                    self._do_next()
            with self._lock:
                if not self._has_work():
                    self._is_serving = False
                    return

    def _do_next(self) -> None:
        try:
            with self._lock:
                waiting = min(self._waiting, key=lambda each: each.ticket.due, default=None)
                chore = self._chores[0][2] if self._chores else None
            if waiting and self._has_room_for(waiting.ticket):
                self._waiting.remove(waiting)
                self._admit(waiting)
            elif chore and self._has_room_for(chore):
                self._do_chore()
            else:
                self._step()
        except Exception as error:  # noqa: BLE001 - raised again in each waiting request
            self._rows_used = 0
            while self._running:
                self._running.pop().future.set_exception(error)

    def _has_room_for(self, ticket: Ticket) -> bool:
        """Each search is sure of its whole width, so that its result doesn't depend on the load.

        Live speech has rows of its own, and nothing else is begun while it is being decoded.
        """
        free = ROWS - sum(each.search.width for each in self._running)
        if ticket.is_live:
            return free >= MAX_BEAM
        has_live = any(each.ticket.is_live for each in self._running)
        return not has_live and len(self._running) < MAX_WINDOWS and free >= MAX_BEAM + LIVE_ROWS

    def _do_chore(self) -> None:
        with self._lock:
            _, _, ticket, chore, future = heapq.heappop(self._chores)
        if ticket.abandoned:
            future.set_exception(CancelledError())
            return
        try:
            future.set_result(chore(self._rows_used))
        except Exception as error:  # noqa: BLE001 - raised again in the waiting request
            future.set_exception(error)

    def _admit(self, decoding: _Decoding) -> None:
        row, decoding.rows = self._rows_used, [self._rows_used]
        self._rows_used += 1
        self._running.append(decoding)
        self._network.load(row, decoding.memory)
        prediction = self._network.feed(range(row, row + 1), [decoding.prompt])
        # An empty transcript is for the no-speech test to decide, not for the first token.
        prediction.text_logprobs[0, self._network.spec.end_token] = -1e4
        self._advance(decoding, prediction, row)
        self._close_gaps()

    def _step(self) -> None:
        fed = sorted(
            (row, hypothesis.tokens[-1:])
            for each in self._running
            for row, hypothesis in zip(each.rows, each.search.live, strict=True)
        )
        prediction = self._network.feed(range(len(fed)), [token for _, token in fed])
        for decoding in list(self._running):
            self._advance(decoding, prediction, 0)
        self._close_gaps()

    def _advance(self, decoding: _Decoding, prediction: Prediction, first_row: int) -> None:
        search, rows, before = decoding.search, decoding.rows, decoding.search.live
        parents = search.advance(
            [prediction.text_logprobs[row - first_row] for row in rows],
            [prediction.alignment_queries[row - first_row] for row in rows],
        )
        if search.result or decoding.ticket.abandoned:
            self._running.remove(decoding)
            if search.result:
                decoding.future.set_result(search.result)
            else:
                decoding.future.set_exception(CancelledError())
            return
        childless = [place for place in range(len(rows)) if place not in parents]
        decoding.rows = []
        for parent in parents:
            source = row = rows[parent]
            if source in decoding.rows and childless:
                shared = before[parent].shared_with(before[place := childless.pop()])
                self._network.copy_text(source, row := rows[place], len(decoding.prompt) + shared)
            elif source in decoding.rows:
                self._network.copy(source, row := self._rows_used)
                self._rows_used += 1
            decoding.rows.append(row)

    def _close_gaps(self) -> None:
        """The network is fed adjacent rows."""
        used = {row for each in self._running for row in each.rows}
        self._rows_used = len(used)
        gaps = [row for row in range(len(used)) if row not in used]
        for each in self._running:
            for place, row in enumerate(each.rows):
                if row >= len(used):
                    each.rows[place] = gaps.pop()
                    self._network.copy(row, each.rows[place])
