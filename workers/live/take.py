"""Shares one connection's sound and pieces among the stream's items."""

import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sqlalchemy import delete

from archive import drafts
from archive.errors import BadInputError, OutageError
from archive.media_info import MediaInfo
from archive.outbox import mark_changed
from archive.store import Archive
from archive.streams.items import close_item, live_items, open_item
from archive.streams.tape import BYTES_PER_MS, LEAST_GAP_MS, Tape
from archive.tables import Item, LiveState, Removal, Stream
from workers.live.capture import Piece
from workers.media.probe import probe
from workers.media.tools import MediaFile
from workers.stages import ASSEMBLE
from workers.stages.live import LIVE_TRANSCRIBE

# An item ends in a pause, so that no word is cut. The longer none comes, the less it has to be.
FRAME_MS, PAUSE_FRAMES, RECENT_FRAMES = 50, 4, 200
PAUSE_WITHIN_MS = 20_000
SHORTEST_ITEM_S = 10
FIRST_PIECE_WITHIN_MS = 60_000


@dataclass
class _Open:
    """`shift_ms` turns the take's times into the item's. Its words end at `sound_end_ms`."""

    id: str
    tape: Tape
    started_at: float
    shift_ms: int
    take_ms: int
    sound_end_ms: int | None = None


def hour_end(archive: Archive, started_at: float) -> float:
    period_s = archive.settings.stream_item_minutes * 60
    return ((started_at + SHORTEST_ITEM_S) // period_s + 1) * period_s


class Take:
    def __init__(self, archive: Archive, ffmpeg: Path, stream: Stream) -> None:
        self._archive, self._ffmpeg, self.stream = archive, ffmpeg, stream
        self.heard_bytes, self._pieces_end_ms, self.began_at = 0, 0, 0.0
        # What came before the first piece, which says what kind of item this is.
        self._early = bytearray()
        self._info: MediaInfo | None = None
        self._items: list[_Open] = []
        self._unframed = b""
        self._levels = deque[float](maxlen=RECENT_FRAMES)

    @property
    def heard_ms(self) -> int:
        return self.heard_bytes // BYTES_PER_MS

    @property
    def item_id(self) -> str | None:
        return self._items[-1].id if self._items else None

    def add_sound(self, pcm: bytes) -> None:
        self.began_at = self.began_at or (time.time() if pcm else 0)
        if self._items:
            self._unframed += pcm
        else:
            self._early += pcm
            if len(self._early) > FIRST_PIECE_WITHIN_MS * BYTES_PER_MS:
                raise OutageError("The source's picture has had no key frame for a minute.")
        size = FRAME_MS * BYTES_PER_MS
        while len(self._unframed) >= size:
            frame, self._unframed = self._unframed[:size], self._unframed[size:]
            self._write(frame)
            self._levels.append(float(np.frombuffer(frame, np.int16).std()))
            if self._is_time_to_turn():
                self._items[-1].sound_end_ms = self.heard_ms
                started_at = time.time() - (self.heard_ms - self._pieces_end_ms) / 1000
                self._items.append(self._new_item(started_at, -self._pieces_end_ms))

    def add_piece(self, piece: Piece) -> None:
        """The piece in which one item ends and the next begins is in both."""
        if not self._items:
            self._begin(piece)
        data, start_ms = piece.file.read_bytes(), self._pieces_end_ms
        piece.file.unlink()
        self._pieces_end_ms = end_ms = max(piece.end_ms, start_ms + 1)
        for item in list(self._items):
            item.tape.add_piece(
                item.take_ms, start_ms + item.shift_ms, end_ms + item.shift_ms, data
            )
            if item.sound_end_ms is not None and end_ms >= item.sound_end_ms:
                self._items.remove(item)
                close(self._archive, item.id)

    def finish(self) -> None:
        """The newest item stays open, for the next take to go on with."""
        if self._items:
            self._write(self._unframed)
        for item in self._items[:-1]:
            close(self._archive, item.id)

    def _write(self, pcm: bytes) -> None:
        item = self._items[-1]
        item.tape.write_sound(self.heard_bytes + item.shift_ms * BYTES_PER_MS, pcm)
        self.heard_bytes += len(pcm)

    def _is_time_to_turn(self) -> bool:
        item = self._items[-1]
        overdue_ms = (time.time() - hour_end(self._archive, item.started_at)) * 1000
        if overdue_ms < 0 or self._pieces_end_ms > self.heard_ms:
            return False
        loudest = max(list(self._levels)[-PAUSE_FRAMES:])
        low, high = np.percentile(self._levels, [5, 90])
        return bool(loudest <= low + (high - low) * (0.05 + (overdue_ms / PAUSE_WITHIN_MS) ** 2))

    def _begin(self, first: Piece) -> None:
        try:
            self._info = info = probe(MediaFile(first.file, self._ffmpeg), 1)
        except BadInputError as error:
            raise OutageError(f"What the source sends can't be recorded. {error}") from None
        now = time.time()
        started_at = min(self.began_at or now, now - len(self._early) / BYTES_PER_MS / 1000)
        with self._archive.database.read() as db:
            is_open = Item.live_state == LiveState.RECORDING
            earlier = db.scalars(live_items(self.stream.id).where(is_open)).all()
        resumed = next(
            (each for each in earlier[:1] if self._goes_on(each, info, started_at)), None
        )
        for item in earlier[bool(resumed) :]:
            close(self._archive, item.id)
        self._items = [
            self._resume(resumed, started_at) if resumed else self._new_item(started_at, 0)
        ]
        self.add_sound(bytes(self._early))
        self._early.clear()

    def _goes_on(self, item: Item, info: MediaInfo, now: float) -> bool:
        looks = [(v.codec, v.width, v.height) if v else None for v in (item.info.video, info.video)]
        is_in_hour = now < hour_end(self._archive, item.started_at or 0)
        has_start = bool(Tape(self._archive.media.folder(item.id)).pieces())
        return is_in_hour and has_start and looks[0] == looks[1] and not item.trashed_at

    def _resume(self, item: Item, now: float) -> _Open:
        tape, started_at = Tape(self._archive.media.folder(item.id)), item.started_at or 0
        end_ms = max([tape.length_ms, *(piece.end_ms for piece in tape.pieces()[-1:])])
        take_ms = max(end_ms + 1, round((now - started_at) * 1000))
        if take_ms - end_ms >= LEAST_GAP_MS:
            with self._archive.database.write() as db:
                if held := db.get(Item, item.id, with_for_update={"of": Item}):
                    held.gaps, held.duration_ms = [*held.gaps, [end_ms, take_ms]], take_ms
                    mark_changed(db, held)
        return _Open(item.id, tape, started_at, take_ms, take_ms)

    def _new_item(self, started_at: float, shift_ms: int) -> _Open:
        assert self._info
        folder = self._archive.media.folder(item_id := drafts.reserve_folder(self._archive))
        folder.mkdir(parents=True)
        (tape := Tape(folder)).write_sound(0, b"")
        with self._archive.database.write() as db:
            own_from_ms, plan = self.heard_ms + shift_ms, LIVE_TRANSCRIBE.plan
            open_item(db, self.stream, item_id, started_at, own_from_ms, self._info, plan)
            db.execute(delete(Removal).filter_by(folder=item_id))
        return _Open(item_id, tape, started_at, shift_ms, 0)


def close(archive: Archive, item_id: str) -> None:
    with archive.database.write() as db:
        if item := db.get(Item, item_id, with_for_update={"of": Item}):
            close_item(db, item, Tape(archive.media.folder(item_id)).length_ms, ASSEMBLE.plan)
