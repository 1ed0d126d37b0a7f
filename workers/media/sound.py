"""A recording's sound as mono samples on the player's clock."""

import sys
from collections.abc import Generator
from contextlib import closing

import ffmpeg
import numpy as np
from numpy.typing import NDArray

from archive.media_info import MediaInfo
from decoder.client import ACTIVITY_FRAME_SAMPLES, SAMPLE_RATE, SAMPLES_PER_MS
from workers.media.parties import one_party, party_levels
from workers.media.tools import MediaError, MediaFile, source, time_limit_s

Blocks = Generator[NDArray[np.int16], None, None]
BLOCK_SAMPLES = 1024 * ACTIVITY_FRAME_SAMPLES
# Fills a late start and every gap with silence; without it, all later words would come early.
KEEP_CLOCK = "aresample=async=1:first_pts=0"


def sound_blocks(file: MediaFile, info: MediaInfo, channel: int | None = None) -> Blocks:
    """Half a minute at a time: the channels mixed, or one of `info.speech_channels`."""
    with closing(_channel_blocks(file, info)) as blocks:
        for block in blocks:
            yield _mono(block) if channel is None else one_party(block, channel, info.party_levels)


def silent_outside(blocks: Blocks, from_ms: int | None, until_ms: int | None) -> Blocks:
    """Where a time is None, that end is left as it is."""
    first, position = (from_ms or 0) * SAMPLES_PER_MS, 0
    end = sys.maxsize if until_ms is None else until_ms * SAMPLES_PER_MS
    with closing(blocks):
        for block in blocks:
            own = slice(max(0, first - position), max(0, end - position))
            (kept := np.zeros_like(block))[own] = block[own]
            position += len(block)
            yield kept


def find_parties(file: MediaFile, info: MediaInfo) -> list[float]:
    """The value for `info.party_levels`."""
    if not info.audio or info.audio.channels != 2:
        return []
    with closing(_channel_blocks(file, info)) as blocks:
        return party_levels(blocks)


def _channel_blocks(file: MediaFile, info: MediaInfo) -> Blocks:
    """Samples x channels. A file that ffmpeg gives up on near its end is read that far."""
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
                yield np.frombuffer(buffer[:block_bytes], np.int16).reshape(-1, channels)
                del buffer[:block_bytes]
            if bytes_left < 0:
                break
    except MediaError:
        if info.intact:
            raise
    if count := len(buffer) // (channels * 2):
        yield np.frombuffer(buffer, np.int16, count * channels).reshape(-1, channels)


def _mono(block: NDArray[np.int16]) -> NDArray[np.int16]:
    if block.shape[1] == 1:
        return block[:, 0]
    left, right = np.ascontiguousarray(block.T, np.float32)
    # Channels wired in opposite phase would cancel in a plain sum.
    total, difference = left + right, left - right
    is_inverted = np.abs(difference).sum() > 2 * np.abs(total).sum()
    return np.asarray((difference if is_inverted else total) / 2).astype(np.int16)
