"""Adding, changing and removing streams, and what each is doing."""

import secrets
import time
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, Field, field_validator
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from archive.access import Viewer
from archive.errors import BadInputError, NotAllowedError, NotFoundError, OutageError
from archive.languages import chosen_language
from archive.settings import Settings
from archive.streams.addresses import parsed, resolve
from archive.streams.schedule import is_due, known_timezone, spans_of
from archive.tables import Stream
from archive.typed_text import limited, required

StreamStatus = Literal["recording", "connecting", "reconnecting", "scheduled", "stopped"]
MAX_STREAMS = 200
# An HLS source sends nothing for as long as one of its segments lasts.
HEARD_WITHIN_S = 15


class StreamChange(BaseModel, extra="forbid"):
    """What is left out stays as it is."""

    url: str | None = Field(
        default=None, description="http, https (HLS and Icecast too), rtsp or srt"
    )
    name: str | None = None
    language: str | None = Field(default=None, description="Empty to detect it")
    schedule: str | None = Field(
        default=None, description="Like `Mon-Fri 06:00-09:00`; empty for always"
    )
    timezone: str | None = Field(
        default=None, description="The schedule's, like Asia/Kabul; UTC if empty"
    )
    retention_days: float | None = Field(
        default=None, gt=0, le=10**5, description="null keeps it all"
    )
    enabled: bool | None = None

    @field_validator("retention_days", mode="before")
    @classmethod
    def _empty_is_none(cls, given: object) -> object:
        return None if given == "" else given


def checked(change: StreamChange, settings: Settings) -> dict[str, object]:
    """The columns that it sets. This looks the host up, so it is kept out of transactions."""
    values: dict[str, object] = {}
    if change.url is not None:
        values["url"] = url = change.url.strip()
        # A host that is down now is tried, and checked, whenever it is connected to.
        with suppress(OutageError):
            resolve(parsed(url), settings.allow_private_urls)
    if change.name is not None:
        values["name"] = required("name", change.name, 200)
    if change.language is not None:
        values["language"] = chosen_language(change.language)
    if change.schedule is not None:
        values["schedule"] = schedule = limited("schedule", change.schedule.replace("\n", "; "))
        spans_of(schedule)
    if change.timezone is not None:
        values["timezone"] = known_timezone(change.timezone)
    if "retention_days" in change.model_fields_set:
        values["retention_days"] = change.retention_days
    if change.enabled is not None:
        values["is_enabled"] = change.enabled
    return values


def listed_streams() -> Select[Stream]:
    """A microphone is listed only while it records."""
    is_listed = Stream.url.is_not(None) | Stream.is_enabled
    return select(Stream).where(is_listed).order_by(Stream.created_at)


def add_stream(db: Session, viewer: Viewer, **values: object) -> Stream:
    if len(db.scalars(listed_streams()).all()) >= MAX_STREAMS:
        raise BadInputError(f"There is the limit of {MAX_STREAMS} streams already.")
    db.add(
        stream := Stream(
            id=secrets.token_hex(8), owner_id=viewer.id, created_at=time.time(), **values
        )
    )
    db.flush()
    return stream


def one_stream(db: Session, stream_id: str, lock: bool = False) -> Stream:
    if stream := db.get(Stream, stream_id, with_for_update=lock or None):
        return stream
    raise NotFoundError("There is no such stream.")


def managed_stream(db: Session, viewer: Viewer, stream_id: str) -> Stream:
    stream = one_stream(db, stream_id, lock=True)
    if not (viewer.is_administrator or (stream.url is None and stream.owner_id == viewer.id)):
        raise NotAllowedError("Only an administrator may change a stream.")
    return stream


def check_change(stream: Stream, change: StreamChange) -> None:
    if stream.url is None and (change.url is not None or change.enabled):
        raise BadInputError("A microphone's recording can only be stopped. Start a new one.")


def change_stream(stream: Stream, values: dict[str, object]) -> None:
    for name, value in values.items():
        setattr(stream, name, value)
    stream.error = None


def is_wanted(stream: Stream) -> bool:
    return stream.is_enabled and is_due(stream.schedule, stream.timezone, time.time())


def stream_status(stream: Stream) -> StreamStatus:
    if not is_wanted(stream):
        return "scheduled" if stream.is_enabled else "stopped"
    if stream.error:
        return "reconnecting"
    return "recording" if time.time() - stream.heard_at < HEARD_WITHIN_S else "connecting"
