"""Decodes a video once, for both the tiny frames that are compared and the stills that are kept."""

from collections.abc import Generator
from pathlib import Path

import ffmpeg
import numpy as np

from archive.media_info import MediaInfo
from workers.media.tools import MediaError, MediaFile, source, time_limit_s
from workers.video.boundaries import HEIGHT, WIDTH, Frames

FRAME_BYTES = WIDTH * HEIGHT * 3
BATCH_FRAMES = 250
STILL_EVERY_S = 0.5
STILL_SIDE = 1280
_FIT = f"min(1,{STILL_SIDE}/max(iw*sar,ih))"
FIT_STILL = f"scale='iw*sar*{_FIT}':'ih*{_FIT}':flags=bilinear,setsar=1"
# Picking pixels is nearly free, and enough are picked for their mean to be a fair one.
SHRINK = f"scale={4 * WIDTH}:{4 * HEIGHT}:flags=neighbor,scale={WIDTH}:{HEIGHT}:flags=area"
JPEG = {"vcodec": "mjpeg", "pix_fmt": "yuvj420p", "q:v": 4, "huffman": "default"}
TRUE_TIMES = {"fps_mode": "passthrough", "enc_time_base": "1/1000"}


def frame_batches(
    file: MediaFile, info: MediaInfo, stills: Path, from_ms: int
) -> Generator[Frames, None, None]:
    """Meanwhile, two stills a second appear in `stills`, named by their time after `from_ms`."""
    assert info.video
    media, times_file = source(ss=from_ms / 1000) if from_ms else source(), stills / "times"
    picture = media[str(info.video.index)]
    timing = {"stats_enc_pre": f"file:{times_file}", "stats_enc_pre_fmt": "{pts}"}
    spaced = f"select='isnan(prev_selected_t)+gte(t-prev_selected_t,{STILL_EVERY_S})'"
    naming = {"f": "image2", "frame_pts": 1, "atomic_writing": 1}
    outputs = [
        picture.output("pipe:", vf=SHRINK, f="rawvideo", pix_fmt="rgb24", **TRUE_TIMES, **timing),
        picture.output(
            f"file:{str(stills).replace('%', '%%')}/%d.jpg",
            vf=f"{spaced},{FIT_STILL}",
            **JPEG | TRUE_TIMES | naming,
        ),
    ]
    if info.audio:
        # In MPEG-TS the clock starts at the first track in use, so the sound has to be in use.
        outputs.append(media[str(info.audio.index)].output("-", c="copy", f="null"))
    graph = ffmpeg.merge_outputs(*outputs).global_args("-filter_threads", "1")
    times_file.touch()
    buffer, latest_ms = bytearray(), 0
    with times_file.open() as times:

        def take() -> Frames:
            nonlocal latest_ms
            count = len(buffer) // FRAME_BYTES
            pixels = np.frombuffer(bytes(buffer[: count * FRAME_BYTES]), np.uint8)
            del buffer[: count * FRAME_BYTES]
            # ffmpeg writes a frame's time before the frame.
            stamps = [latest_ms, *(from_ms + int(times.readline()) for _ in range(count))]
            times_ms = np.maximum.accumulate(stamps)[1:]
            latest_ms = int(times_ms[-1])
            return Frames(pixels.reshape(count, HEIGHT, WIDTH, 3), times_ms)

        try:
            for chunk in file.ffmpeg(graph, time_limit_s(info.duration_ms, 10), background=True):
                buffer += chunk
                if len(buffer) >= BATCH_FRAMES * FRAME_BYTES:
                    yield take()
        except MediaError:
            if info.intact:
                raise
        if len(buffer) >= FRAME_BYTES:
            yield take()


def write_still(file: MediaFile, info: MediaInfo, at_ms: int, target: Path) -> bool:
    """One frame, by seeking. Says whether there was one."""
    assert info.video
    graph = source(ss=max(0, at_ms - 1) / 1000)[str(info.video.index)].output(
        f"file:{target}", f="mjpeg", vf=FIT_STILL, **JPEG, **{"frames:v": 1}
    )
    try:
        b"".join(file.ffmpeg(graph, time_limit_s(0, 0), background=True))
    except MediaError:
        return False
    return target.exists() and target.stat().st_size > 0
