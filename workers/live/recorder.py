"""`python -m workers.live.recorder` records each stream that is due and that no other one holds."""

import logging
import secrets
import signal
import tempfile
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.exc import OperationalError

from archive import programs
from archive.database import Clock
from archive.errors import HaystackError
from archive.settings import Settings
from archive.store import Archive
from archive.streams.addresses import without_urls
from archive.streams.sources import is_wanted
from archive.streams.tape import Tape
from archive.tables import Item, LiveState, Stream
from workers.live.capture import Piece, capture
from workers.live.inputs import opened
from workers.live.take import Take, close, hour_end
from workers.logs import configure_logging
from workers.loops import Loop

log = logging.getLogger("workers.live.recorder")
LOOK_EVERY_S, LEASE_S = 1, 8
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.5, 8
# A source may send a burst, but a plain file must not be taken at the speed of the network.
MOST_AHEAD_S = 30
MICROPHONE_GONE_S = 60


class Recording(threading.Thread):
    """Connects to one stream again and again, until `ending` is set."""

    def __init__(self, archive: Archive, ffmpeg: Path, stream: Stream) -> None:
        super().__init__(name=f"stream {stream.id}", daemon=True)
        self._archive, self._ffmpeg = archive, ffmpeg
        self.stream, self.ending = stream, threading.Event()
        self.take: Take | None = None
        self.heard_at, self.error = stream.heard_at, stream.error

    def run(self) -> None:
        pause_s = 0.0
        while not self.ending.wait(pause_s):
            self.take = take = Take(self._archive, self._ffmpeg, self.stream)
            try:
                self._archive.media.check_usable()
                self._record(take)
            except Exception as error:  # noqa: BLE001 - whatever it was, the next take may work
                self._note(error)
            self.take, backed_off_s = None, min(max(2 * pause_s, FIRST_PAUSE_S), LONGEST_PAUSE_S)
            pause_s = max(FIRST_PAUSE_S, _ahead_s(take)) if take.heard_ms else backed_off_s

    def _record(self, take: Take) -> None:
        with (
            tempfile.TemporaryDirectory() as scratch,
            opened(self._archive, self.stream, Path(scratch), self.ending) as source,
            closing(capture(self._ffmpeg, source, Path(scratch), self.ending)) as events,
        ):
            try:
                for event in events:
                    if isinstance(event, Piece):
                        self._archive.media.check_usable()
                        take.add_piece(event)
                    elif event:
                        take.add_sound(event)
                        self.heard_at, self.error = time.time(), None
                        self.ending.wait(max(0, _ahead_s(take) - MOST_AHEAD_S))
            finally:
                take.finish()

    def _note(self, error: Exception) -> None:
        """With no traceback, whose messages could hold the source's password."""
        is_plain = isinstance(error, HaystackError | OSError)
        reason = without_urls(str(error)) if is_plain else f"A fault: {type(error).__name__}."
        if reason != self.error:
            log.warning("stream=%s will connect again. %s", self.stream.id, reason)
        self.error = reason


def _ahead_s(take: Take) -> float:
    return take.began_at + take.heard_ms / 1000 - time.time()


class Recorder:
    """Any number may run. Each stream is held by one, under a lease."""

    def __init__(self, archive: Archive) -> None:
        self._archive, self._secret = archive, secrets.token_hex(8)
        self._ffmpeg = programs.require(programs.FFMPEG, archive.settings)
        self._recordings: dict[str, Recording] = {}

    def look(self) -> None:
        # A microphone may have been stopped while no recorder ran.
        unread = {chunk.parent.name for chunk in self._archive.media.microphone("").glob("*/*.pcm")}
        with self._archive.database.read() as db:
            streams = db.scalars(
                select(Stream).where(Stream.is_enabled | Stream.id.in_(unread))
            ).all()
            items = db.scalars(select(Item).filter_by(live_state=LiveState.RECORDING)).all()
            held = set(db.scalars(select(Stream.id).where(Stream.lease_until > Clock())))
        wanted = {stream.id: stream for stream in streams if is_wanted(stream)}
        for stream_id in list(self._recordings):
            self._keep(self._recordings[stream_id], wanted.get(stream_id))
        for stream in (each for each in streams if each.id in wanted or each.id in unread):
            if stream.id not in held | self._recordings.keys() and self._lease(stream.id):
                self._recordings[stream.id] = Recording(self._archive, self._ffmpeg, stream)
                self._recordings[stream.id].start()
        for item in items:
            own = self._recordings.get(item.stream_id or "")
            is_fed = (own.take and own.take.item_id) if own else item.stream_id in held
            is_over = hour_end(self._archive, item.started_at or 0) < time.time()
            if not is_fed and (is_over or not (own or item.stream_id in wanted)):
                close(self._archive, item.id)

    def stop(self) -> None:
        """Its items stay open, and its streams go at once to the next recorder."""
        for recording in self._recordings.values():
            recording.ending.set()
        for recording in self._recordings.values():
            recording.join(3)
            with suppress(OperationalError):
                self._lease(recording.stream.id, for_s=0)

    def _keep(self, recording: Recording, wanted: Stream | None) -> None:
        stream, take = recording.stream, recording.take
        if not recording.is_alive():
            if stream.url is None and not wanted:
                with suppress(OSError):
                    self._archive.media.microphone(stream.id).rmdir()
            self._lease(stream.id, for_s=0)
            del self._recordings[stream.id]
            return
        state: dict[str, Any] = {"heard_at": recording.heard_at, "error": recording.error}
        if (
            not stream.url
            and time.time() - max(recording.heard_at, stream.created_at) > MICROPHONE_GONE_S
        ):
            state["is_enabled"] = False
        goes_on = self._lease(stream.id, **state) and wanted and wanted.url == stream.url
        if wanted:
            recording.stream = wanted
        if take and take.item_id:
            take.stream = recording.stream
            goes_on = self._grow(take.item_id) and goes_on
        if not goes_on:
            recording.ending.set()

    def _grow(self, item_id: str) -> bool:
        """False if somebody has deleted the item. Recording then goes on in a new one."""
        length_ms = max(1, Tape(self._archive.media.folder(item_id)).length_ms)
        with self._archive.database.write() as db:
            if (item := db.get(Item, item_id, with_for_update={"of": Item})) and item.live_state:
                item.duration_ms = length_ms
            return bool(item and not item.trashed_at)

    def _lease(self, stream_id: str, for_s: float = LEASE_S, **state: object) -> bool:
        is_free = (Stream.lease == self._secret) | (Stream.lease_until <= Clock())
        taken = update(Stream).where(Stream.id == stream_id, is_free).returning(Stream.id)
        with self._archive.database.write() as db:
            until = Clock() + for_s
            return bool(db.scalar(taken.values(lease=self._secret, lease_until=until, **state)))


def run_recorder(settings: Settings) -> None:
    recorder, ending = Recorder(Archive(settings)), threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: ending.set())
    with Loop("The recorder", recorder.look, LOOK_EVERY_S):
        ending.wait()
    recorder.stop()


if __name__ == "__main__":
    configure_logging()
    run_recorder(Settings())
