"""What route functions ask for by their parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Header, Query, Request
from fastapi import Path as PathParameter
from pydantic import BaseModel, Field

from archive.access import Viewer
from archive.errors import NotAllowedError
from archive.store import Archive
from workers.decoders import Embedder, MissingModels
from workers.live.captions import QuickCaptions

T = TypeVar("T")
API = "/api/v1"


@dataclass(frozen=True)
class Services:
    """`announce` is called after a commit that leaves work for the workers or the indexer."""

    archive: Archive
    ffmpeg: Path
    announce: Callable[[], None]

    @cached_property
    def embed(self) -> Embedder:
        return Embedder(self.archive.settings)

    @cached_property
    def quick_captions(self) -> QuickCaptions:
        return QuickCaptions(self.archive)

    @cached_property
    def missing_models(self) -> MissingModels:
        return MissingModels(self.archive.settings)


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _viewer(request: Request) -> Viewer:
    viewer: Viewer = request.state.viewer
    return viewer


async def _administrator(request: Request) -> Viewer:
    if not (viewer := await _viewer(request)).is_administrator:
        raise NotAllowedError("This is for administrators.")
    return viewer


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def instant(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


ADMINISTRATORS = [Depends(_administrator)]
ServicesDep = Annotated[Services, Depends(_services)]
ViewerDep = Annotated[Viewer, Depends(_viewer)]
Limit = Annotated[int, Query(ge=0, le=1000)]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Number = Annotated[int, PathParameter(ge=0, lt=2**63)]
Id = Annotated[int, Field(ge=0, lt=2**63)]
Seconds = Annotated[float, Field(ge=0, le=10**8, allow_inf_nan=False)]
RequestKey = Annotated[
    str | None,
    Header(alias="Idempotency-Key", max_length=255, description="Makes it safe to send again"),
]
PageNumber = Annotated[int, Query(ge=1, le=10**6)]


class Listing(BaseModel, Generic[T]):
    total: int
    results: list[T]
