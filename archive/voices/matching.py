"""Suggests a name for each speaker whose voiceprint is close to a known voice's.

A voice's print is made only of its samples and its confirmed speakers, never of suggestions.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import delete, exists, func, or_, select, update
from sqlalchemy.orm import Session

from archive.access import TEAM, is_open_to
from archive.database import take_turn
from archive.outbox import mark_all_changed
from archive.tables import Reader, Rejection, Speaker, Voice, Voiceprint

Floats = NDArray[np.float32]


def hold_voices(db: Session) -> None:
    """Take this before any item's lock, as matching goes on to lock many."""
    take_turn(db, "voices")


def match_speakers(db: Session, item_id: str | None = None) -> None:
    """Bring the suggestions up to date, in one item or in all."""
    hold_voices(db)
    db.flush()
    is_open = ~Speaker.is_confirmed & (Speaker.item_id == item_id if item_id else True)
    speakers = db.execute(
        select(Speaker.id, Speaker.item_id, Speaker.voice_id, Speaker.confidence).where(is_open)
    ).all()
    best = _best_matches(db, is_open)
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


def _best_matches(db: Session, is_open: Any) -> dict[int, tuple[int, float]]:
    """A name that was given in a private item is suggested only to those who may open that."""
    readers = defaultdict(set)
    private = select(Reader.item_id, Reader.reader).where(Reader.reader != TEAM)
    is_heard = Reader.item_id.in_(select(Speaker.item_id).where(is_open | Speaker.is_confirmed))
    for item_id, reader in db.execute(private.where(is_heard)):
        readers[item_id].add(reader)
    is_shared = Speaker.item.has(is_open_to([TEAM]))
    best = _matches_among(db, is_open & is_shared, is_shared)
    for audience in set(map(frozenset, readers.values())):
        own = Speaker.item_id.in_([i for i, keys in readers.items() if keys == audience])
        known = Speaker.item_id.in_([i for i, keys in readers.items() if keys >= audience])
        best |= _matches_among(db, is_open & own, is_shared | known)
    return best


def _matches_among(db: Session, is_open: Any, is_known: Any) -> dict[int, tuple[int, float]]:
    """A voice and a confidence from 0.5 to 1, by speaker."""
    voices = _voice_prints(db, is_known)
    columns = {voice: n for n, voice in enumerate({v for ids, *_ in voices.values() for v in ids})}
    if not columns:
        return {}
    heard = select(Voiceprint.model, Speaker.id, Voiceprint.vector, Voiceprint.bar).join(Speaker)
    by_model: dict[str, list[list[Any]]] = defaultdict(list)
    for model, *row in db.execute(heard.where(is_open, Voiceprint.model.in_(voices))):
        by_model[model].append(row)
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


def _voice_prints(db: Session, is_known: Any) -> dict[str, tuple[list[int], Floats, Floats]]:
    """For each kind of print, the most telling first: the voices, their vectors and their bars."""
    owner = func.coalesce(Voiceprint.voice_id, Speaker.voice_id)
    known = (
        select(Voiceprint.model, owner, Voiceprint.vector, Voiceprint.bar, Voiceprint.rank)
        .outerjoin(Speaker)
        .where(or_(Voiceprint.voice_id.is_not(None), Speaker.is_confirmed & is_known))
    )
    grouped: dict[str, dict[int, list[tuple[bytes, float]]]] = {}
    for model, voice_id, vector, bar, _ in db.execute(known.order_by(Voiceprint.rank)):
        grouped.setdefault(model, {}).setdefault(voice_id, []).append((vector, bar))
    combined = {}
    for model, voices in grouped.items():
        sums = np.array([_matrix(v for v, _ in each).sum(axis=0) for each in voices.values()])
        bars = np.array([max(bar for _, bar in each) for each in voices.values()], np.float32)
        combined[model] = list(voices), sums / np.linalg.norm(sums, axis=1, keepdims=True), bars
    return combined


def _matrix(blobs: Iterable[bytes]) -> Floats:
    return np.array([np.frombuffer(blob, np.float16) for blob in blobs], np.float32)
