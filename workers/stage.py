"""What a stage is, and what the runner gives it."""

import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sqlalchemy.orm import Session

from archive import jobs
from archive.media_info import MediaInfo
from archive.outbox import mark_changed
from archive.store import Archive
from archive.streams.tape import Tape
from archive.tables import Item, Job
from decoder.client import LIVE_RANK, SAMPLES_PER_MS, DecoderClient
from workers.media.sound import Blocks, silent_outside, sound_blocks
from workers.media.tools import MediaFile

T = TypeVar("T")
MEDIA, SPEECH, LIVE = "media", "speech", "live"
# Jobs at once in one worker. The speech queue has every stage that waits for the decoder.
SLOTS = {MEDIA: max(3, (os.cpu_count() or 1) // 2), SPEECH: 4, LIVE: 4}
# By queue. Each has one more slot, which long items can't fill.
SHORT_LANES = {queue: jobs.short_lane(queue) for queue in (MEDIA, SPEECH)}
CHECK_EVERY_S = 0.25
# A long recording becomes searchable as it goes, without being indexed again for every window.
INDEX_EVERY_S = 30


@dataclass(frozen=True)
class Outcome:
    """`apply` runs in the transaction that ends the job. With `again_in_s`, it has not ended."""

    notice: str | None = None
    apply: Callable[[Item], None] = lambda item: None
    again_in_s: float | None = None


@dataclass(frozen=True)
class Stage:
    """It waits for `needs` to succeed, and for `after` to end in whatever way."""

    name: str
    queue: str
    work: Callable[["Task"], Outcome]
    needs: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    applies: Callable[[MediaInfo], bool] = lambda info: True

    @property
    def plan(self) -> jobs.JobPlan:
        """For one that is added to an item's others on demand."""
        return jobs.JobPlan(self.name, self.queue, self.needs, self.after)


@dataclass
class Task:
    """One run of a stage. It may follow one that was cut short: `checkpoint` is what that saved."""

    archive: Archive
    decoder: DecoderClient
    ffmpeg: Path
    lease: jobs.Lease
    item: Item
    checkpoint: dict[str, Any]
    progress: float
    stopped: threading.Event = field(default_factory=threading.Event)
    _timed_until: float = field(default_factory=time.monotonic)
    _indexed_at: float = -INDEX_EVERY_S

    @property
    def folder(self) -> Path:
        return self.archive.media.folder(self.item.id)

    @property
    def original(self) -> MediaFile:
        return MediaFile(self.archive.media.original(self.item.id), self.ffmpeg, self.check)

    def sound(self, channel: int | None) -> Blocks:
        if self.item.live_state:
            tape = Tape(self.folder)
            yield np.memmap(tape.sound, np.int16, "r", shape=tape.length_ms * SAMPLES_PER_MS)
        else:
            blocks = sound_blocks(self.original, self.item.info, channel)
            yield from silent_outside(blocks, self.item.own_from_ms, self.item.own_until_ms)

    def rank(self, window: int) -> int:
        """A window's standing at the decoder."""
        return LIVE_RANK if self.item.live_state else window

    def detect_speech(self, pcm: bytes) -> NDArray[np.float32]:
        return self.result(self.decoder.speech_activity(pcm))

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for this run alone. Any that a killed run left is cleared away."""
        for leftover in self.folder.glob(f"{self.lease.stage}.*.scratch"):
            shutil.rmtree(leftover, ignore_errors=True)
        folder = self.folder / f"{self.lease.stage}.{self.lease.secret}.scratch"
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def check(self) -> None:
        if self.stopped.is_set():
            raise jobs.LeaseLostError

    def report(self, progress: float) -> None:
        self.progress = min(max(progress, 0), 1)

    def result(self, future: Future[T]) -> T:
        """Wait for the decoder, but no longer than the job is wanted."""
        try:
            while not wait([future], CHECK_EVERY_S).done:
                self.check()
        finally:
            future.cancel()
        return future.result()

    @contextmanager
    def transaction(self) -> Iterator[tuple[Session, Item, Job]]:
        """Commits only while the lease is held."""
        with self.archive.database.write() as db:
            item, job = jobs.hold(db, self.lease)
            yield db, item, job
            now = time.monotonic()
            job.seconds = (job.seconds or 0) + now - self._timed_until
        self._timed_until = now

    @contextmanager
    def saving(self, model: str, **checkpoint: Any) -> Iterator[tuple[Session, Item]]:
        """Commit some results together with the place from which a later run would go on."""
        checkpoint = self.checkpoint | checkpoint
        with self.transaction() as (db, item, job):
            yield db, item
            job.checkpoint, job.model, job.progress, job.attempt = (
                checkpoint,
                model or None,
                self.progress,
                1,
            )
            if time.monotonic() - self._indexed_at > INDEX_EVERY_S:
                self._indexed_at = time.monotonic()
                mark_changed(db, item)
        self.checkpoint = checkpoint
