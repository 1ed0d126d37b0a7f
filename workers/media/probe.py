"""Describes a recording, or says why it can't be used."""

import json
from fractions import Fraction
from typing import Any

import filetype

from archive.dates import iso_date
from archive.errors import BadInputError, TooLargeError, UnsupportedError
from archive.media_info import AudioTrack, MediaInfo, SubtitleTrack, VideoTrack
from workers.media.scan import scan
from workers.media.tools import MediaError, MediaFile

Json = dict[str, Any]
HEADER_LIMIT_S = 60
MAX_PIXELS = 8192 * 8192
DATE_TAGS = ("com.apple.quicktime.creationdate", "creation_time", "origination_date", "date")
# What devices with no clock write.
EPOCH_DAYS = ("1904-01-01", "1970-01-01", "0001-01-01", "1601-01-01")
ESTIMATED = "Estimating duration from bitrate"
SUPPORTED = (
    "Haystack takes video and audio in nearly any format, pictures, and PDF, DOCX, ODT, PPTX, "
    "XLSX, RTF, HTML, EML, TXT, SRT and VTT documents."
)


def probe(file: MediaFile, max_duration_hours: float) -> MediaInfo:
    run = file.ffprobe(["-show_format", "-show_streams", "-of", "json"], HEADER_LIMIT_S)
    try:
        found = json.loads(b"".join(run).decode(errors="replace"))
    except MediaError as error:
        raise _refusal(file, error) from error
    info = _describe(found["format"], found["streams"], ESTIMATED not in run.log)
    is_picture = filetype.is_image(file.path)
    if is_picture or not (info.video or info.audio):
        raise _refusal(file, None)
    if info.video and info.video.width * info.video.height > MAX_PIXELS:
        size = f"{info.video.width} x {info.video.height}"
        raise TooLargeError(f"The picture is {size}; the limit is 8192 x 8192.")
    if not info.duration_ms or info.duration_ms > max_duration_hours * 3_600_000:
        info.duration_ms = scan(file, info, max_duration_hours).duration_ms
        info.duration_is_declared = False
    check_duration(info.duration_ms, max_duration_hours)
    return info


def check_duration(duration_ms: int, max_hours: float) -> None:
    if duration_ms <= 0:
        raise BadInputError("The file has a header but no sound or picture. It may be cut off.")
    if duration_ms > max_hours * 3_600_000:
        raise TooLargeError(
            f"The recording is longer than the limit of {max_hours:g} hours. "
            "An administrator can raise it with HAYSTACK_MAX_DURATION_HOURS."
        )


def _refusal(file: MediaFile, error: MediaError | None) -> BadInputError:
    if error and "moov atom not found" in error.log:
        return BadInputError(
            "This MP4 or MOV file is cut off before its index (the moov atom), "
            "so none of it can be read. Copy or export it again."
        )
    kind = filetype.guess(file.path)
    if kind is None:
        return UnsupportedError(f"The file is not in a video or audio format. {SUPPORTED}")
    name = kind.extension.upper()
    if name == "ZIP":
        return UnsupportedError("A ZIP file holds many files, so send it as a batch.")
    if not kind.mime.startswith(("audio/", "video/")) or (error and "whitelist" in error.log):
        return UnsupportedError(f"{name} files are not supported. {SUPPORTED}")
    return BadInputError(
        f"This {name} file is damaged or cut off: no readable sound or picture was found in it."
    )


def _describe(container: Json, streams: list[Json], declared: bool) -> MediaInfo:
    known = [stream for stream in streams if stream.get("codec_name") not in (None, "unknown")]
    # The file's default track comes first.
    known.sort(key=lambda stream: -stream["disposition"]["default"])
    sounds = [s for s in known if s["codec_type"] == "audio" and s.get("channels")]
    pictures = [s for s in known if s.get("width") and s["codec_type"] == "video"]
    moving = [s for s in pictures if not s["disposition"]["attached_pic"]]
    return MediaInfo(
        container=container["format_name"].partition(",")[0],
        duration_ms=round(float(container.get("duration", 0)) * 1000),
        duration_is_declared=declared,
        start_ms=round(float(container.get("start_time", 0)) * 1000),
        bit_rate=container.get("bit_rate"),
        video=_video_track(moving[0]) if moving else None,
        audio=_audio_track(sounds[0]) if sounds else None,
        audio_tracks=len(sounds),
        subtitles=[
            SubtitleTrack(
                index=s["index"], codec=s["codec_name"], language=s.get("tags", {}).get("language")
            )
            for s in known
            if s["codec_type"] == "subtitle"
        ],
        recorded=_recorded([container, *sounds, *moving]),
    )


def _video_track(stream: Json) -> VideoTrack:
    display: Json = next((d for d in stream.get("side_data_list", []) if "displaymatrix" in d), {})
    rows = [line.split()[1:] for line in display.get("displaymatrix", "").strip().splitlines()]
    (a, b), (c, d) = [(int(row[0]), int(row[1])) for row in rows[:2]] or [(1, 0), (0, 1)]
    width, height = stream["width"], stream["height"]
    if abs(b) > abs(a):
        width, height = height, width
    rate = stream.get("avg_frame_rate", "0/0")
    return VideoTrack(
        index=stream["index"],
        codec=stream["codec_name"],
        pixel_format=stream.get("pix_fmt"),
        width=width,
        height=height,
        frame_rate=None if rate.endswith("/0") else round(float(Fraction(rate)), 3),
        bit_rate=stream.get("bit_rate"),
        mirrored=a * d - b * c < 0,
        interlaced=stream.get("field_order") in ("tt", "bb", "tb", "bt"),
    )


def _audio_track(stream: Json) -> AudioTrack:
    return AudioTrack(
        index=stream["index"],
        codec=stream["codec_name"],
        channels=stream["channels"],
        sample_rate=stream["sample_rate"],
        bit_rate=stream.get("bit_rate"),
    )


def _recorded(parts: list[Json]) -> str | None:
    tags = [{name.lower(): text for name, text in part.get("tags", {}).items()} for part in parts]
    dates = (iso_date(each.get(name, "")) for name in DATE_TAGS for each in tags)
    return next((date for date in dates if date and not date.startswith(EPOCH_DAYS)), None)
