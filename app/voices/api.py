from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile
from sqlalchemy import func
from sqlalchemy.orm import Session

from app.context import API, Limit, Listing, Number, Offset, ServicesDep, ViewerDep
from app.uploads.api import as_media
from app.voices.schemas import Merging, Renaming, SpeakerChange, SpeakerOut, VoiceOut
from archive.access import Viewer, readable_item
from archive.editing import history
from archive.items import count
from archive.tables import Speaker, Voice
from archive.typed_text import required
from archive.voices import naming
from workers.voices.enrolment import sample_voiceprints

router = APIRouter(prefix=API, tags=["Voices"])


def described(db: Session, viewer: Viewer, voices: Sequence[Voice]) -> list[VoiceOut]:
    keys = Speaker.voice_id, Speaker.is_confirmed
    heard = naming.appearances(viewer).where(Speaker.voice_id.in_([voice.id for voice in voices]))
    rows = db.execute(heard.with_only_columns(*keys, func.count()).group_by(*keys))
    counts = {(voice_id, is_confirmed): number for voice_id, is_confirmed, number in rows}
    return [
        VoiceOut(
            id=voice.id,
            name=voice.name,
            confirmed=counts.get((voice.id, True), 0),
            suggested=counts.get((voice.id, False), 0),
        )
        for voice in voices
    ]


@router.get("/voices")
def list_voices(
    services: ServicesDep, viewer: ViewerDep, limit: Limit = 1000, offset: Offset = 0
) -> Listing[VoiceOut]:
    """By name."""
    with services.archive.database.read() as db:
        query = naming.visible_voices(viewer)
        page = db.scalars(query.limit(limit).offset(offset)).all()
        return Listing(total=count(db, query), results=described(db, viewer, page))


@router.post("/voices", status_code=201, responses={200: {"description": "One more sample"}})
def enrol_voice(
    services: ServicesDep,
    viewer: ViewerDep,
    response: Response,
    file: list[UploadFile],
    name: Annotated[str, Form()],
) -> VoiceOut:
    """From a sample of one person's speech. Only its voiceprint is kept."""
    name = required("name", name)
    with as_media(services, file) as media:
        prints = sample_voiceprints(services.archive.settings, media)
    with services.archive.database.write() as db:
        voice, is_new = naming.enrol(db, viewer, name, prints)
    services.announce()
    response.status_code = 201 if is_new else 200
    return get_voice(services, viewer, voice.id)


@router.get("/voices/{voice_id}")
def get_voice(services: ServicesDep, viewer: ViewerDep, voice_id: Number) -> VoiceOut:
    """With how often it is heard."""
    with services.archive.database.read() as db:
        return described(db, viewer, [naming.visible_voice(db, viewer, voice_id)])[0]


@router.get("/voices/{voice_id}/appearances")
def list_appearances(
    services: ServicesDep,
    viewer: ViewerDep,
    voice_id: Number,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Listing[SpeakerOut]:
    """Those still to be judged come first."""
    with services.archive.database.read() as db:
        query = naming.appearances_of(viewer, naming.visible_voice(db, viewer, voice_id))
        page = db.scalars(query.limit(limit).offset(offset))
        return Listing(total=count(db, query), results=[SpeakerOut.of(each) for each in page])


@router.patch("/voices/{voice_id}")
def rename_voice(
    services: ServicesDep, viewer: ViewerDep, voice_id: Number, to: Renaming
) -> VoiceOut:
    """In every item that it is heard in."""
    with services.archive.database.write() as db:
        naming.rename(db, viewer, voice_id, to.name)
    services.announce()
    return get_voice(services, viewer, voice_id)


@router.post("/voices/{voice_id}/merge")
def merge_voice(
    services: ServicesDep, viewer: ViewerDep, voice_id: Number, how: Merging
) -> VoiceOut:
    """Its samples and appearances go to the other."""
    with services.archive.database.write() as db:
        naming.merge(db, viewer, voice_id, how.into)
    services.announce()
    return get_voice(services, viewer, how.into)


@router.delete("/voices/{voice_id}", status_code=204)
def delete_voice(services: ServicesDep, viewer: ViewerDep, voice_id: Number) -> None:
    """Its name and its voiceprint go; its speakers are nameless again."""
    with services.archive.database.write() as db:
        naming.forget(db, viewer, voice_id)
    services.announce()


@router.get("/items/{item_id}/speakers")
def list_speakers(services: ServicesDep, viewer: ViewerDep, item_id: str) -> Listing[SpeakerOut]:
    """With their turns."""
    with services.archive.database.read() as db:
        found = [SpeakerOut.of(each) for each in readable_item(db, viewer, item_id).speakers]
    return Listing(total=len(found), results=found)


@router.patch("/items/{item_id}/speakers/{number}")
def change_speaker(
    services: ServicesDep, viewer: ViewerDep, item_id: str, number: Number, change: SpeakerChange
) -> SpeakerOut:
    """Name or confirm their voice, or correct its gender."""
    with services.archive.database.write() as db:
        speaker = naming.changeable_speaker(db, viewer, item_id, number)
        history.check_version(db, speaker.item, speaker, change.version)
        if change.gender:
            history.change(db, viewer, speaker.item, speaker, corrected_gender=change.gender)
        if change.name is not None:
            naming.name_speaker(db, viewer, speaker, change.name)
        changed = SpeakerOut.of(speaker)
    services.announce()
    return changed


@router.post("/items/{item_id}/speakers/{number}/reject")
def reject_name(
    services: ServicesDep, viewer: ViewerDep, item_id: str, number: Number
) -> SpeakerOut:
    """Take the name off the speaker. It is never suggested for them again."""
    with services.archive.database.write() as db:
        naming.reject(db, speaker := naming.changeable_speaker(db, viewer, item_id, number))
        db.refresh(speaker)
        changed = SpeakerOut.of(speaker)
    services.announce()
    return changed
