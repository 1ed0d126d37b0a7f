from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from app.context import API, Id, instant
from app.editing.sentences import Place
from app.items.schemas import ENGLISH_KINDS, seconds
from archive.tables import Clip, Collection


class NewCollection(BaseModel, extra="forbid"):
    name: str
    description: str = ""
    shared: bool = Field(False, description="The team may read it, and analysts add to it")


class CollectionChange(BaseModel, extra="forbid"):
    name: str | None = None
    description: str | None = None
    shared: bool | None = None


class CollectionOut(BaseModel):
    id: int
    name: str
    description: str
    shared: bool
    owner: str
    clips: int = Field(description="Only those whose items you may open")

    @classmethod
    def of(cls, found: Collection, clips: int) -> Self:
        named = {"name": found.name, "description": found.description, "owner": found.owner.name}
        return cls(id=found.id, shared=found.is_shared, clips=clips, **named)


class NewClip(Place):
    """With no times, page or sentences, it is the whole item."""

    item_id: str
    segment_ids: list[Id] = Field([], max_length=2000, description="To quote just these")
    comment: str = ""


class ClipChange(BaseModel, extra="forbid"):
    comment: str


class Quoted(BaseModel):
    segment_id: int
    kind: str
    start: float | None
    page: int | None
    speaker: str | None
    language: str
    text: str
    english: str | None
    english_kind: str | None = Field(description=ENGLISH_KINDS)
    english_stale: bool


class ClipOut(BaseModel):
    id: int
    item_id: str
    title: str
    sha256: str
    in_trash: bool
    start: float | None
    end: float | None
    page: int | None
    keyframe_url: str | None
    quote: list[Quoted] = Field(description="As it was worded when the clip was made")
    comment: str
    author: str
    added_at: datetime

    @classmethod
    def of(cls, clip: Clip) -> Self:
        item = clip.item
        has_frame = item.kind == "video" and item.has_poster and not item.trashed_at
        return cls(
            id=clip.id,
            item_id=item.id,
            title=item.title,
            sha256=item.sha256,
            in_trash=bool(item.trashed_at),
            start=seconds(clip.start_ms),
            end=seconds(clip.end_ms),
            page=clip.page,
            keyframe_url=f"{API}/items/{item.id}/keyframes/{clip.shown_ms}" if has_frame else None,
            quote=[Quoted(**line) for line in clip.quote],
            comment=clip.comment,
            author=clip.author,
            added_at=instant(clip.added_at),
        )
