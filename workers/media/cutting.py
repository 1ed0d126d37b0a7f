"""A stretch of a recording as a file of its own."""

from pathlib import Path

import ffmpeg

from archive.media_info import MediaInfo
from workers.media.tools import MediaFile, source, time_limit_s


def write_clip(
    played: MediaFile, info: MediaInfo, start_ms: int, end_ms: int, target: Path
) -> None:
    """From the file that the player plays, whose clock it shares. A copy could only start at a
    key frame, so it is encoded again."""
    media = source(ss=start_ms / 1000)
    tracks = [media["v:0"]] * bool(info.video) + [media["a:0"]] * bool(info.audio)
    options = {"f": "mp4", "movflags": "+faststart", "map_metadata": -1, "acodec": "aac"}
    if info.video:
        options |= {"vcodec": "libx264", "preset": "veryfast", "crf": 20, "pix_fmt": "yuv420p"}
    graph = ffmpeg.output(*tracks, f"file:{target}", t=(end_ms - start_ms) / 1000, **options)
    b"".join(played.ffmpeg(graph, time_limit_s(end_ms - start_ms, 30)))
