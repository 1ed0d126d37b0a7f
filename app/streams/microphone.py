import secrets
from typing import Annotated

from fastapi import APIRouter, Body, Path

from app.context import API, ServicesDep, ViewerDep
from app.streams.schemas import NewMicrophone, StreamOut
from archive.errors import BadInputError, ConflictError, NotFoundError
from archive.streams import sources

router = APIRouter(prefix=f"{API}/microphones", tags=["Live streams"])


@router.post("", status_code=201)
def start_microphone(services: ServicesDep, viewer: ViewerDep, given: NewMicrophone) -> StreamOut:
    """A stream whose sound you send. It ends when it is disabled, or gets none for a minute."""
    described = sources.StreamChange(name=given.name, language=given.language)
    values = sources.checked(described, services.archive.settings)
    services.archive.media.check_usable()
    with services.archive.database.write() as db:
        stream = sources.add_stream(db, viewer, sample_rate=given.sample_rate, **values)
        services.archive.media.microphone(stream.id).mkdir(parents=True)
    return StreamOut.of(stream, viewer, [])


@router.put("/{stream_id}/sound/{number}", status_code=204)
def send_sound(
    services: ServicesDep,
    viewer: ViewerDep,
    stream_id: str,
    number: Annotated[int, Path(ge=0, lt=10**9)],
    sound: Annotated[bytes, Body(media_type="application/octet-stream")],
) -> None:
    """16-bit little-endian mono samples, numbered in order. Sending one again does no harm."""
    with services.archive.database.read() as db:
        stream = sources.one_stream(db, stream_id)
    if stream.url or stream.owner_id != viewer.id:
        raise NotFoundError("You have no such microphone.")
    if not stream.is_enabled:
        raise ConflictError("This recording has ended. Start a new one.")
    if len(sound) % 2:
        raise BadInputError("The sound ends in half a sample.")
    services.archive.media.check_usable()
    partial = services.archive.media.microphone(stream.id) / secrets.token_hex(8)
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.write_bytes(sound)
    partial.rename(partial.with_name(f"{number:09}.pcm"))
