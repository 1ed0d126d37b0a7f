"""Suggests a name for each speaker whose voiceprint is close to a known voice's.

A voice's print is made only of its samples and its confirmed speakers, never of suggestions.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, delete, exists, func, or_, select, true, update
from sqlalchemy.orm import Session

from archive.access import TEAM, is_open_to
from archive.database import take_turn
from archive.outbox import mark_all_changed
from archive.tables import Item, Reader, Rejection, Speaker, Voice, Voiceprint

Floats = NDArray[np.float32]
# The voice that a print belongs to.
OWNER = func.coalesce(Voiceprint.voice_id, Speaker.voice_id)
# A database takes only so many values in a query. Beyond this, every speaker is judged again.
MOST_LISTED = 10_000


def hold_voices(db: Session) -> None:
    """Take this before any item's lock, as matching goes on to lock many."""
    take_turn(db, "voices")


def match_speakers(db: Session, item_id: str = "", changed_voices: Collection[int] = ()) -> None:
    """Bring the suggestions up to date: in that item, and wherever those voices bear on them."""
    hold_voices(db)
    db.flush()
    is_open: ColumnElement[bool] = ~Speaker.is_confirmed
    near = _best_matches(db, is_open, OWNER.in_(changed_voices)) if changed_voices else {}
    if len(near) <= MOST_LISTED:
        is_concerned = Speaker.id.in_(near) | Speaker.voice_id.in_(changed_voices)
        is_open &= is_concerned | (Speaker.item_id == item_id)
    speakers = db.execute(
        select(Speaker.id, Speaker.item_id, Speaker.voice_id, Speaker.confidence).where(is_open)
    ).all()
    best = _best_matches(db, is_open, true())
    changed = [row for row in speakers if best.get(row.id, (None, None)) != tuple(row[2:])]
    mark_all_changed(
        db, {row.item_id for row in changed if best.get(row.id, [None])[0] != row.voice_id}
    )
    for row in changed:
        voice_id, confidence = best.get(row.id, (None, None))
        values = {"voice_id": voice_id, "confidence": confidence}
        db.execute(update(Speaker).where(Speaker.id == row.id).values(values))
    is_sampled = exists().where(Voiceprint.voice_id == Voice.id)
    is_heard = exists().where(Speaker.voice_id == Voice.id)
    db.execute(delete(Voice).where(~or_(is_sampled, is_heard)))


def _best_matches(db: Session, is_open: Any, is_wanted: Any) -> dict[int, tuple[int, float]]:
    """A name that was given in a private item is suggested only to those who may open that."""
    readers = defaultdict(set)
    private = select(Reader.item_id, Reader.reader).where(Reader.reader != TEAM)
    is_heard = Reader.item_id.in_(select(Speaker.item_id).where(is_open | Speaker.is_confirmed))
    for item_id, reader in db.execute(private.where(is_heard)):
        readers[item_id].add(reader)
    asking = set(db.scalars(select(Speaker.item_id).where(is_open))) if readers else set()
    is_shared = Speaker.item.has(is_open_to([TEAM]))
    best = _matches_among(db, is_open & is_shared, is_shared, is_wanted)
    for audience in {frozenset(keys) for item_id, keys in readers.items() if item_id in asking}:
        own = Speaker.item_id.in_([i for i, keys in readers.items() if keys == audience])
        known = Speaker.item_id.in_([i for i, keys in readers.items() if keys >= audience])
        best |= _matches_among(db, is_open & own, is_shared | known, is_wanted)
    return best


def _matches_among(
    db: Session, is_open: Any, is_known: Any, is_wanted: Any
) -> dict[int, tuple[int, float]]:
    """A voice and a confidence from 0.5 to 1, by speaker."""
    heard = select(Voiceprint.model, Speaker.id, Voiceprint.vector, Voiceprint.bar).join(Speaker)
    by_model: dict[str, list[list[Any]]] = defaultdict(list)
    for model, *row in db.connection().execute(heard.where(is_open)):
        by_model[model].append(row)
    voices = _voice_prints(db, is_known, is_wanted) if by_model else {}
    columns = {voice: n for n, voice in enumerate({v for ids, *_ in voices.values() for v in ids})}
    if not columns:
        return {}
    rows = {s: n for n, s in enumerate({row[0] for prints in by_model.values() for row in prints})}
    sureness = np.zeros((len(rows), len(columns)), np.float32)
    # The most telling kind of print that both have has the last word.
    for model in reversed([model for model in voices if model in by_model]):
        voice_ids, vectors, bars = voices[model]
        speaker_ids, blobs, own_bars = zip(*by_model[model], strict=True)
        threshold = np.outer(np.array(own_bars, np.float32), bars)
        cells = np.ix_([rows[s] for s in speaker_ids], [columns[v] for v in voice_ids])
        sureness[cells] = 0.5 + (_matrix(blobs) @ vectors.T - threshold) / (2 - 2 * threshold)
    for speaker_id, voice_id in db.execute(select(Rejection.speaker_id, Rejection.voice_id)):
        if speaker_id in rows and voice_id in columns:
            sureness[rows[speaker_id], columns[voice_id]] = 0
    ids, tops = list(columns), zip(sureness.argmax(axis=1), sureness.max(axis=1), strict=True)
    return {
        speaker_id: (ids[column], min(round(float(sure), 2), 0.99))
        for speaker_id, (column, sure) in zip(rows, tops, strict=True)
        if sure >= 0.5
    }


def _voice_prints(
    db: Session, is_known: Any, is_wanted: Any
) -> dict[str, tuple[list[int], Floats, Floats]]:
    """For each kind of print, the most telling first: the voices, their vectors and their bars."""
    known = (
        select(Voiceprint.model, OWNER, Voiceprint.vector, Voiceprint.bar, Voiceprint.rank)
        .outerjoin(Speaker)
        .where(or_(Voiceprint.voice_id.is_not(None), Speaker.is_confirmed & is_known), is_wanted)
    )
    grouped: dict[str, dict[int, list[tuple[bytes, float]]]] = {}
    for model, voice_id, vector, bar, _ in db.connection().execute(known.order_by(Voiceprint.rank)):
        grouped.setdefault(model, {}).setdefault(voice_id, []).append((vector, bar))
    combined = {}
    for model, voices in grouped.items():
        sums = np.array([_matrix([v for v, _ in each]).sum(axis=0) for each in voices.values()])
        bars = np.array([max(bar for _, bar in each) for each in voices.values()], np.float32)
        combined[model] = list(voices), sums / np.linalg.norm(sums, axis=1, keepdims=True), bars
    return combined


def _matrix(blobs: Sequence[bytes]) -> Floats:
    return np.frombuffer(b"".join(blobs), np.float16).reshape(len(blobs), -1).astype(np.float32)


def voices_shaped_by(item: Item) -> set[int]:
    return {each.voice_id for each in item.speakers if each.is_confirmed and each.voice_id}
