"""A recording's sound as mono samples on the player's clock."""

from collections.abc import Generator

import ffmpeg
import numpy as np
from numpy.typing import NDArray

from archive.media_info import MediaInfo
from decoder.client import ACTIVITY_FRAME_SAMPLES, SAMPLE_RATE
from workers.media.tools import MediaError, MediaFile, source, time_limit_s

BLOCK_SAMPLES = 1024 * ACTIVITY_FRAME_SAMPLES
# Fills a late start and every gap with silence; without it, all later words would come early.
KEEP_CLOCK = "aresample=async=1:first_pts=0"


def sound_blocks(file: MediaFile, info: MediaInfo) -> Generator[NDArray[np.int16], None, None]:
    """Half a minute at a time. A file that ffmpeg gives up on near its end is read that far."""
    assert info.audio
    channels, media = min(info.audio.channels, 2), source()
    outputs = [
        media[str(info.audio.index)].output(
            "pipe:", f="s16le", ac=channels, ar=SAMPLE_RATE, af=KEEP_CLOCK
        )
    ]
    if info.video:
        # In MPEG-TS the clock starts at the first track in use, so the picture has to be in use.
        outputs.append(media[str(info.video.index)].output("-", c="copy", f="null"))
    block_bytes = BLOCK_SAMPLES * channels * 2
    # Broken timestamps can make the filter pad without end.
    bytes_left = (info.duration_ms // 1000 + 60) * SAMPLE_RATE * channels * 2
    buffer = bytearray()
    try:
        for chunk in file.ffmpeg(ffmpeg.merge_outputs(*outputs), time_limit_s(info.duration_ms, 1)):
            buffer += chunk
            bytes_left -= len(chunk)
            while len(buffer) >= block_bytes:
                yield _mono(bytes(buffer[:block_bytes]), channels)
                del buffer[:block_bytes]
            if bytes_left < 0:
                break
    except MediaError:
        if info.intact:
            raise
    if len(buffer) >= channels * 2:
        yield _mono(bytes(buffer[: len(buffer) - len(buffer) % (channels * 2)]), channels)


def _mono(pcm: bytes, channels: int) -> NDArray[np.int16]:
    samples = np.frombuffer(pcm, np.int16)
    if channels == 1:
        return samples
    left, right = samples[::2].astype(np.float32), samples[1::2].astype(np.float32)
    # Channels wired in opposite phase would cancel in a plain sum.
    total, difference = left + right, left - right
    is_inverted = np.abs(difference).sum() > 2 * np.abs(total).sum()
    return np.asarray((difference if is_inverted else total) / 2).astype(np.int16)
