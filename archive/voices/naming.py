"""What people do with speakers and voices. Each change is followed by fresh suggestions."""

import time
from collections.abc import Sequence

from sqlalchemy import Select, delete, exists, or_, select, update
from sqlalchemy.orm import Session

from archive.access import Viewer, changeable_item, check_manages, readable_items
from archive.errors import BadInputError, ConflictError, NotFoundError
from archive.outbox import mark_all_changed, mark_changed
from archive.tables import Item, Rejection, Speaker, Voice, Voiceprint
from archive.typed_text import required
from archive.voices.matching import hold_voices, match_speakers


def appearances(viewer: Viewer) -> Select[Speaker]:
    is_readable = readable_items(viewer).where(Item.id == Speaker.item_id).exists()
    return select(Speaker).where(is_readable, Speaker.speech_ms > 0)


def appearances_of(viewer: Viewer, voice: Voice) -> Select[Speaker]:
    """Those still to be judged come first, the likeliest at the top."""
    order = Speaker.is_confirmed, Speaker.confidence.desc(), Speaker.id.desc()
    return appearances(viewer).filter_by(voice_id=voice.id).order_by(*order)


def visible_voices(viewer: Viewer) -> Select[Voice]:
    """Those that were enrolled from a sample, or that are heard in an item open to the viewer."""
    is_sampled = exists().where(Voiceprint.voice_id == Voice.id)
    is_heard = appearances(viewer).where(Speaker.voice_id == Voice.id).exists()
    return select(Voice).where(or_(is_sampled, is_heard)).order_by(Voice.folded_name)


def visible_voice(db: Session, viewer: Viewer, voice_id: int) -> Voice:
    voice = db.scalar(visible_voices(viewer).where(Voice.id == voice_id))
    if voice is None:
        raise NotFoundError("There is no such voice. It may have been merged or deleted.")
    return voice


def enrol(
    db: Session, viewer: Viewer, name: str, prints: Sequence[Voiceprint]
) -> tuple[Voice, bool]:
    """A name that is already known gets one more sample. Also says whether the voice is new."""
    hold_voices(db)
    voice, is_new = _voice_named(db, viewer, name)
    for voiceprint in prints:
        voiceprint.voice_id = voice.id
    db.add_all(prints)
    match_speakers(db, changed_voices=[voice.id])
    return voice, is_new


def changeable_speaker(db: Session, viewer: Viewer, item_id: str, number: int) -> Speaker:
    hold_voices(db)
    item = changeable_item(db, viewer, item_id)
    speaker = next((each for each in item.speakers if each.number == number), None)
    if speaker is None:
        raise NotFoundError("The item has no such speaker.")
    mark_changed(db, item)
    return speaker


def name_speaker(db: Session, viewer: Viewer, speaker: Speaker, name: str) -> None:
    """Giving another name than the one that it had is a rejection of that one."""
    voice, _ = _voice_named(db, viewer, name)
    changed = {voice.id, speaker.voice_id or voice.id}
    if speaker.voice_id not in (None, voice.id):
        db.merge(Rejection(speaker_id=speaker.id, voice_id=speaker.voice_id))
    db.execute(delete(Rejection).filter_by(speaker_id=speaker.id, voice_id=voice.id))
    speaker.voice, speaker.is_confirmed, speaker.confidence = voice, True, None
    speaker.version += 1
    match_speakers(db, changed_voices=changed)


def reject(db: Session, speaker: Speaker) -> None:
    if speaker.voice_id is None:
        raise ConflictError("This speaker has no name to reject.")
    # A mere suggestion had no part in the voice's print.
    changed = [speaker.voice_id] * speaker.is_confirmed
    db.merge(Rejection(speaker_id=speaker.id, voice_id=speaker.voice_id))
    speaker.voice, speaker.is_confirmed, speaker.confidence = None, False, None
    speaker.version += 1
    match_speakers(db, speaker.item_id, changed)


def rename(db: Session, viewer: Viewer, voice_id: int, name: str) -> None:
    voice, name = _changeable_voice(db, viewer, voice_id), required("name", name)
    namesakes = Voice.folded_name == name.casefold(), Voice.id != voice.id
    if db.scalar(visible_voices(viewer).where(*namesakes)):
        raise ConflictError(f"Another voice is named {name}. If they are the same, merge them.")
    # A refusal would tell of a name in an item that the viewer may not open.
    if hidden := db.scalar(select(Voice).where(*namesakes)):
        _mark_appearances(db, hidden)
        _join(db, hidden, voice)
    voice.name, voice.folded_name = name, name.casefold()


def merge(db: Session, viewer: Viewer, voice_id: int, into_id: int) -> None:
    voice, into = (_changeable_voice(db, viewer, each) for each in (voice_id, into_id))
    if voice is into:
        raise BadInputError("A voice can't be merged into itself.")
    _join(db, voice, into)


def _join(db: Session, voice: Voice, into: Voice) -> None:
    for table in (Voiceprint, Speaker):
        db.execute(update(table).where(table.voice_id == voice.id).values(voice_id=into.id))
    for speaker_id in db.scalars(select(Rejection.speaker_id).filter_by(voice_id=voice.id)).all():
        db.merge(Rejection(speaker_id=speaker_id, voice_id=into.id))
    match_speakers(db, changed_voices=[into.id])


def forget(db: Session, viewer: Viewer, voice_id: int) -> None:
    """Its samples go, and its speakers are nameless again."""
    voice = _changeable_voice(db, viewer, voice_id)
    db.execute(update(Speaker).filter_by(voice_id=voice.id).values(is_confirmed=False))
    db.execute(delete(Voiceprint).filter_by(voice_id=voice.id))
    # With nothing left to shape it, it is taken off its speakers, and then deleted.
    match_speakers(db, changed_voices=[voice.id])


def _changeable_voice(db: Session, viewer: Viewer, voice_id: int) -> Voice:
    """The index holds its name, so its items are noted as changed."""
    hold_voices(db)
    voice = visible_voice(db, viewer, voice_id)
    check_manages(viewer, voice)
    _mark_appearances(db, voice)
    return voice


def _mark_appearances(db: Session, voice: Voice) -> None:
    mark_all_changed(db, set(db.scalars(select(Speaker.item_id).filter_by(voice_id=voice.id))))


def _voice_named(db: Session, viewer: Viewer, name: str) -> tuple[Voice, bool]:
    name = required("name", name)
    if known := db.scalar(select(Voice).where(Voice.folded_name == name.casefold())):
        return known, db.scalar(visible_voices(viewer).filter_by(id=known.id)) is None
    voice = Voice(name=name, folded_name=name.casefold(), owner_id=viewer.id, named_at=time.time())
    db.add(voice)
    db.flush()
    return voice, True
