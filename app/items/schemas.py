"""Items as the API shows them: times in seconds."""

from datetime import UTC, datetime
from typing import Literal, Self

from pydantic import BaseModel

from app.context import API
from archive.jobs import ItemStatus, item_status
from archive.media_info import AudioTrack, MediaInfo, VideoTrack
from archive.tables import Item, JobState, Segment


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
    duration: float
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
        url = f"{API}/items/{item.id}"
        return cls(
            id=item.id,
            title=item.title,
            kind=item.kind,
            status=item_status(item),
            duration=item.duration_ms / 1000,
            language=next(iter(item.languages), None),
            languages=item.languages,
            source=next(iter(item.sources), None),
            keywords=item.keywords,
            recorded=item.recorded,
            ingested_at=datetime.fromtimestamp(item.ingested_at, UTC),
            size=item.size,
            sha256=item.sha256,
            media=MediaOut.of(item.info),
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
    """`page` is for documents. No stage tells speakers apart, so those fields say unknown."""

    id: int
    start: float
    end: float
    page: int | None = None
    language: str
    speaker: str | None = None
    voice: str | None = None
    gender: Literal["female", "male", "unknown"] = "unknown"
    text: str
    model: str
    english: str | None
    english_kind: str | None
    english_model: str | None
    words: list[WordOut]

    @classmethod
    def of(cls, segment: Segment) -> Self:
        return cls(
            id=segment.id,
            start=segment.start_ms / 1000,
            end=segment.end_ms / 1000,
            language=segment.language,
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
