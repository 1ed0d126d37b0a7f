"""Reads every packet of a file, without decoding, to learn what its header can't be trusted on."""

import os
import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from archive.media_info import MediaInfo
from workers.media.tools import MediaError, MediaFile, source

SCAN_BYTES_PER_S = 2 * 10**6
# Browsers play straight through a gap in the audio, and everything after it comes early.
GAP_S = 0.25
SHORTFALL_S = 1.0
ENDS_EARLY = re.compile(r"ended prematurely|partial file|Truncating packet")
CORRUPT = "Packet corrupt"
# A WAV that was written to a pipe always seems to end in the middle of a packet.
NO_STATED_END = "Ignoring maximum wav data size"
OGG_PAGE_BYTES = 65_536
OGG_LAST_PAGE = 4


@dataclass(frozen=True)
class Scan:
    duration_ms: int
    audio_is_continuous: bool
    cut_off: bool
    damaged: bool


def scan(file: MediaFile, info: MediaInfo, max_hours: float) -> Scan:
    """It stops just past `max_hours`, so that refusing a file takes no longer than reading one."""
    tracks = [source_track.index for source_track in (info.audio, info.video) if source_track]
    media = source()
    graph = media[str(tracks[0])].output(
        *(media[str(index)] for index in tracks[1:]), "pipe:", c="copy", f="framecrc"
    )
    run = file.ffmpeg(graph, 120 + file.path.stat().st_size / SCAN_BYTES_PER_S)
    ticks: list[float] = []
    end_s, last_audio_s, continuous, failed = 0.0, 0.0, True, False
    try:
        for line in run.lines():
            if line.startswith(b"#tb"):
                ticks.append(float(Fraction(line.split()[-1].decode())))
            elif not line.startswith(b"#"):
                track, _, start, length = map(int, line.split(b",", 4)[:4])
                end_s = max(end_s, (start + length) * ticks[track])
                if info.audio and track == 0:
                    continuous &= abs(start * ticks[0] - last_audio_s) < GAP_S
                    last_audio_s = start * ticks[0]
                if end_s > max_hours * 3600 + 1:
                    break
    except MediaError:
        if not end_s:
            raise
        failed = True
    shortfall_s = info.duration_ms / 1000 - end_s
    # The header's length may be that of another track, or include the clock's start.
    falls_short = info.duration_is_declared and shortfall_s > SHORTFALL_S + info.start_ms / 1000
    cut_off = (
        (falls_short and info.audio_tracks <= 1)
        or bool(ENDS_EARLY.search(run.log))
        or (info.container == "ogg" and not _ogg_has_ending(file.path))
    )
    damaged = failed or (CORRUPT in run.log and NO_STATED_END not in run.log)
    return Scan(round(end_s * 1000), continuous, cut_off, damaged)


def _ogg_has_ending(path: Path) -> bool:
    """Ogg states no length, so ffmpeg reads a cut-off file without complaint."""
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - OGG_PAGE_BYTES))
        _, found, page = file.read().rpartition(b"OggS\0")
    return bool(found and page and page[0] & OGG_LAST_PAGE)
