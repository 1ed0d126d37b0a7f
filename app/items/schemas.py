"""Items as the API shows them: times in seconds."""

from collections.abc import Sequence
from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from app.context import API, instant
from archive.item_status import ItemStatus, item_status
from archive.media_info import AudioTrack, MediaInfo, VideoTrack
from archive.speech_quality import Rating, speech_quality
from archive.tables import Item, JobState, Segment
from archive.users import reader_names

ENGLISH_KINDS = "verified by a person; or unverified and machine, gist, draft or typed"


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


class QualityOut(BaseModel):
    language: str
    model: str | None
    rating: Rating
    error_percent: int | None
    note: str


class ItemOut(BaseModel):
    id: str
    title: str
    kind: str
    status: ItemStatus
    duration: float | None
    pages: int | None
    language: str | None
    languages: list[str]
    profile: str
    quality: list[QualityOut] = Field(description="How good its speech model is known to be")
    source: str | None
    sources: list[str]
    keywords: list[str]
    extra: dict[str, str] = Field(description="Other details, such as a manifest's own columns")
    readers: list[str] = Field(description="team, or the names of those who may open it")
    version: int = Field(description="Of its details")
    paused: bool
    recorded: str | None
    stream_id: str | None
    started_at: datetime | None = Field(description="Of a stream's item: when second 0 was on air")
    gaps: list[tuple[float, float]] = Field(description="When its source sent nothing")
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
    def of_all(cls, db: Session, items: Sequence[Item]) -> list[Self]:
        readers = reader_names(db, items)
        return [cls._of(item, readers[item.id]) for item in items]

    @classmethod
    def _of(cls, item: Item, readers: list[str]) -> Self:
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
            profile=item.profile,
            quality=[QualityOut(**each._asdict()) for each in speech_quality(item)],
            source=next(iter(item.sources), None),
            sources=item.sources,
            keywords=item.keywords,
            extra=item.extra,
            readers=readers,
            version=item.version,
            paused=item.is_paused,
            recorded=item.recorded,
            stream_id=item.stream_id,
            started_at=instant(item.started_at) if item.started_at else None,
            gaps=[(start / 1000, end / 1000) for start, end in item.gaps],
            ingested_at=instant(item.ingested_at),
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
                    arrived_at=instant(arrival.arrived_at),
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
    english_kind: str | None = Field(description=ENGLISH_KINDS)
    english_stale: bool = Field(description="The text was corrected after its English was made")
    verified_by: str | None
    edited_by: str | None
    version: int = Field(description="A correction has to name it")
    speaker_number: int | None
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
            english_kind=segment.english_status,
            english_stale=segment.is_stale,
            verified_by=segment.verified_by,
            edited_by=segment.edited_by,
            version=segment.version,
            speaker_number=speaker.number if speaker else None,
            english_model=segment.english_model,
            words=[
                WordOut(text=segment.text[a:b], start=start / 1000, end=end / 1000, confidence=sure)
                for a, b, start, end, sure in segment.words
            ],
        )
