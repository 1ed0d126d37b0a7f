"""What probing found out about a file."""

from typing import Literal

from pydantic import BaseModel

Kind = Literal["video", "audio"]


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


class MediaInfo(BaseModel):
    """Sizes are as displayed, after rotation."""

    container: str
    duration_ms: int
    duration_is_declared: bool
    start_ms: int
    bit_rate: int | None
    video: VideoTrack | None
    audio: AudioTrack | None
    audio_tracks: int
    recorded: str | None
    # Known once the probe stage has read every packet.
    intact: bool = True
    audio_is_continuous: bool = True

    @property
    def kind(self) -> Kind:
        return "video" if self.video else "audio"
