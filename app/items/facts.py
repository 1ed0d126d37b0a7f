"""A file's technical facts in words, for the upload form and the item page."""

from archive.clock_text import clock_text
from archive.media_info import MediaInfo

CHANNELS = {1: "mono", 2: "stereo"}
CONTAINERS = {"mov": "MP4 / MOV", "matroska": "Matroska / WebM", "mpegts": "MPEG-TS"}


def media_facts(info: MediaInfo) -> dict[str, str]:
    if info.is_document:
        name = "Picture" if info.container == "picture" else info.container.upper()
        scanned = f"{len(info.scanned_pages):,} read by OCR" if info.scanned_pages else None
        return {"Format": name} | (
            {"Pages": _joined(f"{info.pages:,}", scanned)} if info.pages else {}
        )
    container = CONTAINERS.get(info.container, info.container.upper())
    facts = {
        "Duration": clock_text(info.duration_ms + 500),
        "Format": _joined(container, _bit_rate(info.bit_rate)),
    }
    if video := info.video:
        rate = f"{video.frame_rate:.4g} fps" if video.frame_rate else None
        size = f"{video.width} × {video.height}"
        facts["Video"] = _joined(video.codec.upper(), size, rate, _bit_rate(video.bit_rate))
    if audio := info.audio:
        channels = CHANNELS.get(audio.channels, f"{audio.channels} channels")
        rate = f"{audio.sample_rate / 1000:g} kHz"
        facts["Audio"] = _joined(audio.codec.upper(), channels, rate, _bit_rate(audio.bit_rate))
    if info.subtitles:
        facts["Subtitles"] = _joined(*(each.language or each.codec for each in info.subtitles))
    return facts


def _bit_rate(bits_per_s: int | None) -> str | None:
    return f"{bits_per_s / 1000:,.0f} kbit/s" if bits_per_s else None


def _joined(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))
