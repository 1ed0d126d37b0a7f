"""What route functions ask for by their parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query, Request
from fastapi import Path as PathParameter
from pydantic import BaseModel

from archive.access import Viewer
from archive.store import Archive
from workers.decoders import Embedder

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


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _viewer(request: Request) -> Viewer:
    viewer: Viewer = request.state.viewer
    return viewer


ServicesDep = Annotated[Services, Depends(_services)]
ViewerDep = Annotated[Viewer, Depends(_viewer)]
Limit = Annotated[int, Query(ge=0, le=1000)]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Number = Annotated[int, PathParameter(ge=0, lt=2**63)]
PageNumber = Annotated[int, Query(ge=1, le=10**6)]


class Listing(BaseModel, Generic[T]):
    total: int
    results: list[T]
