"""What probing found out about a file."""

from typing import Literal

from pydantic import BaseModel

Kind = Literal["video", "audio", "document"]


class VideoTrack(BaseModel):
    index: int
    codec: str
    pixel_format: str | None
    width: int
    height: int
    frame_rate: float | None
    bit_rate: int | None
    mirrored: bool
    interlaced: bool


class AudioTrack(BaseModel):
    index: int
    codec: str
    channels: int
    sample_rate: int
    bit_rate: int | None


class SubtitleTrack(BaseModel):
    index: int
    codec: str
    language: str | None


class MediaInfo(BaseModel):
    """Sizes are as displayed, after rotation. A document's `container` is its format."""

    container: str
    duration_ms: int = 0
    duration_is_declared: bool = False
    start_ms: int = 0
    bit_rate: int | None = None
    video: VideoTrack | None = None
    audio: AudioTrack | None = None
    audio_tracks: int = 0
    subtitles: list[SubtitleTrack] = []
    recorded: str | None = None
    # Known once the probe stage has read every packet.
    intact: bool = True
    audio_is_continuous: bool = True
    # Where two parties are on separate channels, how loud each one's speech is.
    party_levels: list[float] = []
    # Those that the extract stage has read so far, and which of them it read by OCR.
    pages: int | None = None
    scanned_pages: list[int] = []

    @property
    def kind(self) -> Kind:
        return "video" if self.video else "audio" if self.audio else "document"

    @property
    def speech_channels(self) -> list[int | None]:
        """Those that are listened to in turn. None is all of them mixed."""
        return [*range(len(self.party_levels))] or [None]

    @property
    def is_document(self) -> bool:
        return self.kind == "document"
