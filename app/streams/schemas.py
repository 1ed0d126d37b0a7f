from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session, selectinload

from app.context import instant
from archive.access import Viewer, is_open_to
from archive.streams.addresses import shown_url
from archive.streams.items import live_items, transcribed_ms
from archive.streams.sources import StreamChange, StreamStatus, stream_status
from archive.tables import Item, Stream


class NewStream(StreamChange):
    url: str = Field(description="http, https (HLS and Icecast too), rtsp or srt")
    name: str


class NewMicrophone(BaseModel, extra="forbid"):
    name: str
    language: str = ""
    sample_rate: int = Field(ge=8000, le=192_000)


class StreamOut(BaseModel):
    id: str
    name: str
    url: str | None = Field(description="Only its host, and only for administrators")
    is_microphone: bool
    language: str | None
    schedule: str
    timezone: str
    retention_days: float | None
    enabled: bool
    status: StreamStatus
    error: str | None = Field(description="Why it is reconnecting, or not being transcribed")
    item_id: str | None = Field(description="The item that is growing now")
    lag: float = Field(description="Seconds of sound that wait for their transcript")

    @classmethod
    def of(cls, stream: Stream, viewer: Viewer, items: list[Item]) -> Self:
        """`items` are as `growing` gives them."""
        status = stream_status(stream)
        failure = next((job.error for item in items for job in item.jobs if job.error), None)
        return cls(
            id=stream.id,
            name=stream.name,
            url=shown_url(stream.url) if stream.url and viewer.is_administrator else None,
            is_microphone=stream.url is None,
            language=stream.language,
            schedule=stream.schedule,
            timezone=stream.timezone,
            retention_days=stream.retention_days,
            enabled=stream.is_enabled,
            status=status,
            error=stream.error if status == "reconnecting" else failure,
            item_id=items[0].id if items else None,
            lag=sum(max(0, item.duration_ms - transcribed_ms(item)) for item in items) / 1000,
        )


def growing(db: Session, viewer: Viewer, stream_id: str) -> list[Item]:
    own = live_items(stream_id).where(is_open_to(viewer.reader_keys))
    return list(db.scalars(own.options(selectinload(Item.jobs))))


class CaptionOut(BaseModel):
    item_id: str
    start: float = Field(description="Seconds into its item")
    end: float
    at: datetime
    kind: str = Field(description="speech; partial, which is soon replaced; or gap")
    language: str | None = None
    text: str = ""
    english: str | None = None
    english_kind: str | None = None

    @classmethod
    def of(cls, item: Item, kind: str, start_ms: int, end_ms: int, **said: str | None) -> Self:
        at = instant((item.started_at or 0) + start_ms / 1000)
        times = {"start": start_ms / 1000, "end": end_ms / 1000, "at": at}
        return cls.model_validate({"item_id": item.id, "kind": kind, **times, **said})


class CaptionsOut(BaseModel):
    stream: StreamOut
    captions: list[CaptionOut] = Field(description="The latest, in order")
