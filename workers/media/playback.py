"""Which files browsers play and seek exactly, and a copy of those that they don't."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import ffmpeg

from archive.media_info import MediaInfo, VideoTrack
from workers.media.sound import KEEP_CLOCK
from workers.media.tools import MediaFile, source, time_limit_s

# By container, picture and sound. MP3 is absent: browsers seek in it by guessing from the bit rate.
PLAYABLE = {
    ("mov", "h264", "aac"): "video/mp4",
    ("mov", "h264", None): "video/mp4",
    ("mov", None, "aac"): "audio/mp4",
    ("wav", None, "pcm_s16le"): "audio/wav",
    ("flac", None, "flac"): "audio/flac",
    ("ogg", None, "opus"): "audio/ogg",
}
MAX_CLOCK_START_MS = 100
FIT_1080P = (
    "scale='trunc(iw*sar*min(1,1920/max(iw*sar,ih))/2)*2':"
    "'trunc(ih*min(1,1920/max(iw*sar,ih))/2)*2',setsar=1"
)
POSTER_WIDTH = 480
POSTER_LATEST_S = 30


def playable_type(info: MediaInfo) -> str | None:
    """The media type under which the original can be served as it is, if there is one."""
    is_plain = info.intact and info.audio_is_continuous and info.audio_tracks <= 1
    has_plain_clock = abs(info.start_ms) <= MAX_CLOCK_START_MS and info.duration_is_declared
    if not is_plain or not has_plain_clock or (info.video and not _picture_plays(info.video)):
        return None
    codecs = (track.codec if track else None for track in (info.video, info.audio))
    return PLAYABLE.get((info.container, *codecs))  # type: ignore[arg-type]


def _picture_plays(video: VideoTrack) -> bool:
    is_common = video.codec == "h264" and video.pixel_format in ("yuv420p", "yuvj420p")
    return is_common and not video.mirrored and not video.interlaced


def write_copy(
    file: MediaFile, info: MediaInfo, target: Path, report: Callable[[float], None]
) -> None:
    media, tracks = source(), []
    options: dict[str, Any] = {"f": "mp4", "movflags": "+faststart", "map_metadata": -1}
    if info.video:
        tracks.append(media[str(info.video.index)])
        options |= picture_options(info.video, info.container)
    if info.audio:
        tracks.append(media[str(info.audio.index)])
        channels = min(info.audio.channels, 2)
        rate = info.audio.sample_rate if info.audio.sample_rate in (16_000, 44_100) else 48_000
        rate = 16_000 if info.audio.sample_rate < 16_000 else rate
        options |= {"acodec": "aac", "aac_coder": "fast", "ac": channels, "ar": rate}
        options |= {"af": KEEP_CLOCK, "b:a": channels * min(4 * rate, 80_000)}
    graph = ffmpeg.output(*tracks, f"file:{target}", **options).global_args("-progress", "pipe:1")
    for line in file.ffmpeg(graph, time_limit_s(info.duration_ms, 30), background=True).lines():
        name, _, value = line.partition(b"=")
        if name == b"out_time_us" and value.isdigit():
            report(int(value) / 1000 / info.duration_ms)


def picture_options(video: VideoTrack, container: str) -> dict[str, Any]:
    # AVI and ASF keep no display times, which a copied H.264 stream needs.
    if _picture_plays(video) and container not in ("avi", "asf"):
        return {"vcodec": "copy"}
    return {
        "vcodec": "libx264",
        "preset": "superfast",
        "crf": 24,
        "pix_fmt": "yuv420p",
        "vf": f"yadif=deint=interlaced,{FIT_1080P}",
        "fps_mode": "vfr",
        "force_key_frames": "expr:gte(t,n_forced*4)",
    }


def write_poster(file: MediaFile, info: MediaInfo, target: Path) -> None:
    """The most typical of a few frames, taken a little way in to pass over a black opening."""
    assert info.video
    at_s = min(info.duration_ms / 1000 / 5, POSTER_LATEST_S)
    graph = source(ss=at_s)[str(info.video.index)].output(
        f"file:{target}",
        f="mjpeg",
        vf=f"scale={POSTER_WIDTH}:'trunc({POSTER_WIDTH}/dar/2)*2',thumbnail=12",
        pix_fmt="yuvj420p",
        **{"frames:v": 1, "q:v": 4},
    )
    b"".join(file.ffmpeg(graph, time_limit_s(0, 0), background=True))
