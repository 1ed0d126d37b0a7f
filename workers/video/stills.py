"""Which of the stills that decoding leaves are kept: as key frames, and to be read for text."""

import shutil
from bisect import bisect_left
from pathlib import Path

from PIL import Image

from archive.media_folder import STILLS, key_frame_name, sync
from archive.media_info import MediaInfo
from workers.media.tools import MediaFile
from workers.video.frames import write_still
from workers.video.shots import FoundShot

KEY_FRAME_SIDE = 480
# A caption is seldom shown for less.
READ_EVERY_MS = 2000


class Stills:
    def __init__(self, file: MediaFile, info: MediaInfo, scratch: Path, from_ms: int) -> None:
        self._file, self._info, self._scratch, self._from_ms = file, info, scratch, from_ms
        self._kept = file.path.parent / STILLS
        self._kept.mkdir(exist_ok=True)
        self._at_hand: dict[int, Path] = {}
        self._read_ms: list[int] = []
        self._last_ms = from_ms - READ_EVERY_MS

    def gather(self, until_ms: int) -> None:
        """Set one still aside for every two seconds, of those that are there by now."""
        fresh = {self._from_ms + int(path.stem): path for path in self._scratch.glob("[0-9]*.jpg")}
        for time_ms in sorted(fresh):
            self._at_hand[time_ms] = fresh[time_ms]
            if self._last_ms + READ_EVERY_MS <= time_ms < until_ms:
                self._keep(time_ms)
                self._last_ms = time_ms

    def finish(self, shot: FoundShot) -> tuple[int | None, list[int]]:
        """Save its key frame. Return that frame's time, and the times of those to be read."""
        inside = sorted(t for t in self._at_hand if shot.start_ms <= t < shot.end_ms)
        key_ms = _choose(shot.ranked_ms, inside)
        if key_ms is None:
            key_ms = shot.ranked_ms[0]
            self._at_hand[key_ms] = self._scratch / "sought"
            self._at_hand[key_ms].unlink(missing_ok=True)
            if not write_still(self._file, self._info, key_ms, self._at_hand[key_ms]):
                return None, []
        with Image.open(self._at_hand[key_ms]) as still:
            still.thumbnail((KEY_FRAME_SIDE, KEY_FRAME_SIDE), Image.Resampling.BILINEAR, 1)
            still.save(target := self._kept.parent / key_frame_name(shot.start_ms), quality=80)
        sync(target)
        if not any(abs(t - key_ms) < READ_EVERY_MS / 2 for t in self._read_ms if t in inside):
            self._keep(key_ms)
        read_ms = sorted(t for t in self._read_ms if t < shot.end_ms)
        self._read_ms = [t for t in self._read_ms if t >= shot.end_ms]
        return key_ms, read_ms

    def drop_before(self, time_ms: int) -> None:
        """Those that were set aside remain, as key frames for a shot that goes on."""
        for old_ms in [t for t in self._at_hand if t < time_ms]:
            if self._at_hand[old_ms].parent == self._scratch:
                self._at_hand.pop(old_ms).unlink(missing_ok=True)
        self._at_hand = {t: path for t, path in self._at_hand.items() if t >= time_ms}
        self._at_hand |= {t: still_path(self._kept.parent, t) for t in self._read_ms}

    def _keep(self, time_ms: int) -> None:
        shutil.copyfile(self._at_hand[time_ms], still_path(self._kept.parent, time_ms))
        self._read_ms.append(time_ms)


def still_path(item_folder: Path, time_ms: int) -> Path:
    return item_folder / STILLS / f"{time_ms}.jpg"


def _choose(ranked_ms: list[int], available_ms: list[int]) -> int | None:
    """The still of the best frame that has one. In a long shot, one near it does as well."""
    if not available_ms:
        return None
    spacing_ms = (max(ranked_ms) - min(ranked_ms)) / len(ranked_ms)
    for time_ms in ranked_ms:
        place = bisect_left(available_ms, time_ms - spacing_ms / 2)
        if place < len(available_ms) and available_ms[place] <= time_ms + spacing_ms / 2:
            return available_ms[place]
    return available_ms[len(available_ms) // 2]
