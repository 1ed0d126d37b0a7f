"""A quick first pass over the speech that the transcript has not reached, for those watching."""

import threading
import time
from collections import defaultdict
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from archive.settings import reveal
from archive.store import Archive
from archive.streams.items import is_decoder_busy, transcribe_job, transcribed_ms
from archive.streams.tape import Tape
from archive.tables import Item
from decoder import client
from workers.speech.activity import FRAME_MS
from workers.speech.packing import live_windows

T = TypeVar("T")
MOST_MS = 14_000
ANSWER_WITHIN_S, GIVE_UP_AFTER_S = 2, 30
# It rests at least as long as it worked, so the transcripts keep their share of the decoder.
# Of two passes the quicker counts, as the other may only have waited.
LEAST_REST_S, BUSY_REST_S = 0.4, 3


@dataclass
class _Latest:
    item_id: str = ""
    words: list[client.Word] = field(default_factory=list)
    length_ms: int = 0
    due_at: float = 0
    took_s: float = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class QuickCaptions:
    """Everyone who watches a stream shares one pass. Nothing is stored."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._by_stream = defaultdict[str | None, _Latest](_Latest)

    @cached_property
    def _decoder(self) -> client.DecoderClient:
        settings = self._archive.settings
        return client.DecoderClient(settings.decoder_urls, reveal(settings.decoder_token))

    def words(self, item: Item) -> list[client.Word]:
        latest, from_ms = self._by_stream[item.stream_id], transcribed_ms(item)
        if latest.due_at < time.monotonic() and latest.lock.acquire(blocking=False):
            given = latest, item, from_ms, is_decoder_busy(transcribe_job(item).checkpoint)
            (work := threading.Thread(target=self._pass, args=given, daemon=True)).start()
            work.join(ANSWER_WITHIN_S)
        words = latest.words if latest.item_id == item.id else []
        return [word for word in words if word.start_ms + word.end_ms > 2 * from_ms]

    def _pass(self, latest: _Latest, item: Item, from_ms: int, is_busy: bool) -> None:
        """It may outlast the request, or a slow decoder would never give a caption."""
        began = time.monotonic()
        try:
            with suppress(client.DecoderError, TimeoutError, FileNotFoundError):
                self._renew(latest, item, from_ms)
        finally:
            before_s, latest.took_s = latest.took_s, time.monotonic() - began
            rest_s = max(LEAST_REST_S, min(before_s, latest.took_s))
            latest.due_at = time.monotonic() + max(rest_s, BUSY_REST_S * is_busy)
            latest.lock.release()

    def _renew(self, latest: _Latest, item: Item, from_ms: int) -> None:
        tape = Tape(self._archive.media.folder(item.id))
        if (item.id, length_ms := tape.length_ms) == (latest.item_id, latest.length_ms):
            return
        from_ms = max(from_ms, (length_ms - MOST_MS) // FRAME_MS * FRAME_MS)
        sound = np.frombuffer(tape.read_sound(from_ms, MOST_MS), np.int16)
        windows, _ = live_windows(
            sound, lambda pcm: _soon(self._decoder.speech_activity(pcm)), from_ms, is_all=True
        )
        how: dict[str, Any] = {"language": item.chosen_language, "heard_ms": item.language_amounts}
        requests = (
            client.TranscribeRequest(pieces=each, profile="fast", rank=client.LIVE_RANK, **how)
            for each in windows
        )
        passages = [p for each in requests for p in _soon(self._decoder.transcribe(each)).passages]
        words = [word for each in passages for sentence in each.sentences for word in sentence]
        latest.words = sorted(words, key=lambda word: word.start_ms)
        latest.item_id, latest.length_ms = item.id, length_ms


def _soon(asked: Future[T]) -> T:
    try:
        return asked.result(GIVE_UP_AFTER_S)
    finally:
        asked.cancel()
