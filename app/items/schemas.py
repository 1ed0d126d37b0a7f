"""Items as the API shows them: times in seconds."""

from datetime import UTC, datetime
from typing import Self

from pydantic import BaseModel, Field

from app.context import API
from archive.jobs import ItemStatus, item_status
from archive.media_info import AudioTrack, MediaInfo, VideoTrack
from archive.tables import Item, JobState, Segment


def seconds(milliseconds: int | None) -> float | None:
    return None if milliseconds is None else milliseconds / 1000


class MediaOut(BaseModel):
    container: str
    bit_rate: int | None
    video: VideoTrack | None
    audio: AudioTrack | None

    @classmethod
    def of(cls, info: MediaInfo) -> Self:
        return cls.model_validate(info, from_attributes=True)


class StageOut(BaseModel):
    name: str
    status: JobState
    progress: float
    seconds: float | None
    model: str | None
    error: str | None
    notice: str | None


class ArrivalOut(BaseModel):
    filename: str
    title: str
    source: str | None
    keywords: list[str]
    recorded: str | None
    arrived_at: datetime
    sent_by: str


class ItemOut(BaseModel):
    id: str
    title: str
    kind: str
    status: ItemStatus
    duration: float | None
    pages: int | None
    language: str | None
    languages: list[str]
    source: str | None
    keywords: list[str]
    recorded: str | None
    ingested_at: datetime
    size: int
    sha256: str
    media: MediaOut
    notices: list[str]
    stages: list[StageOut]
    arrivals: list[ArrivalOut]
    original_url: str
    playback_url: str | None
    poster_url: str | None

    @classmethod
    def of(cls, item: Item) -> Self:
        url, info = f"{API}/items/{item.id}", item.info
        return cls(
            id=item.id,
            title=item.title,
            kind=item.kind,
            status=item_status(item),
            duration=None if info.is_document else item.duration_ms / 1000,
            pages=info.pages,
            language=next(iter(item.languages), None),
            languages=item.languages,
            source=next(iter(item.sources), None),
            keywords=item.keywords,
            recorded=item.recorded,
            ingested_at=datetime.fromtimestamp(item.ingested_at, UTC),
            size=item.size,
            sha256=item.sha256,
            media=MediaOut.of(info),
            notices=[job.notice for job in item.jobs if job.notice],
            stages=[
                StageOut(
                    name=job.stage,
                    status=JobState(job.state),
                    progress=round(job.progress, 3),
                    seconds=job.seconds and round(job.seconds, 3),
                    model=job.model,
                    error=job.error,
                    notice=job.notice,
                )
                for job in item.jobs
            ],
            arrivals=[
                ArrivalOut(
                    filename=arrival.filename,
                    title=arrival.title,
                    source=arrival.source,
                    keywords=arrival.keywords,
                    recorded=arrival.recorded,
                    arrived_at=datetime.fromtimestamp(arrival.arrived_at, UTC),
                    sent_by=arrival.user.name,
                )
                for arrival in item.arrivals
            ],
            original_url=f"{url}/original",
            playback_url=f"{url}/playback" if item.playback_file else None,
            poster_url=f"{url}/poster" if item.has_poster else None,
        )


class WordOut(BaseModel):
    text: str
    start: float
    end: float
    confidence: float


class SegmentOut(BaseModel):
    id: int
    kind: str
    start: float | None
    end: float | None
    page: int | None
    language: str
    speaker: str | None
    voice: str | None = Field(description="Only a suggestion unless `voice_confirmed`")
    voice_confirmed: bool
    voice_confidence: float | None
    gender: str = Field(description="female, male or unknown; an estimate unless corrected")
    text: str
    model: str
    english: str | None
    english_kind: str | None
    english_model: str | None
    words: list[WordOut]

    @classmethod
    def of(cls, segment: Segment) -> Self:
        speaker = segment.speaker
        return cls(
            id=segment.id,
            kind=segment.kind,
            start=seconds(segment.start_ms),
            end=seconds(segment.end_ms),
            page=segment.page,
            language=segment.language,
            speaker=speaker.label if speaker else None,
            voice=speaker.voice.name if speaker and speaker.voice else None,
            voice_confirmed=bool(speaker and speaker.is_confirmed),
            voice_confidence=speaker.confidence if speaker else None,
            gender=speaker.gender if speaker else "unknown",
            text=segment.text,
            model=segment.model,
            english=segment.english,
            english_kind=segment.english_kind,
            english_model=segment.english_model,
            words=[
                WordOut(text=segment.text[a:b], start=start / 1000, end=end / 1000, confidence=sure)
                for a, b, start, end, sure in segment.words
            ],
        )
