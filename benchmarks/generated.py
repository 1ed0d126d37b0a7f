"""A generated archive: half-hour recordings whose words have natural frequencies."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from sqlalchemy import func, select

from archive import tables
from archive.access import TEAM
from archive.database import advance_counter, bulk_insert
from archive.media_info import AudioTrack, MediaInfo
from archive.mentions import KINDS
from archive.search.indexer import index_pending
from archive.store import Archive
from decoder.catalog import MODELS
from decoder.settings import DecoderSettings
from decoder.store import ModelStore

VOCABULARY, NAMES, VOICES = 300_000, 50_000, 200
SENTENCES, SENTENCE_WORDS, WORD_MS = 300, 15, 400
DURATION_MS = SENTENCES * SENTENCE_WORDS * WORD_MS
# An item keeps coming back to a few words of its own.
TOPIC_WORDS, TOPIC_SHARE = 40, 0.08
MENTIONS, TURN_SENTENCES, ITEMS_PER_COMMIT = 24, 10, 50
MEDIA = MediaInfo(
    container="wav",
    duration_ms=DURATION_MS,
    audio=AudioTrack(index=0, codec="pcm_s16le", channels=1, sample_rate=16_000, bit_rate=None),
).model_dump_json()


@dataclass(frozen=True)
class Recording:
    id: str
    title: str
    recorded: str
    sentences: list[list[str]]
    labels: dict[str, list[str]]


def zipf(count: int) -> np.ndarray:
    """Cumulative shares: the commonest word has 5% or so, as "the" does, and the tail thins out."""
    ranks = np.arange(1, count + 1)
    shares = 1 / (ranks + 1) / (1 + ranks / 10_000)
    return np.asarray(np.cumsum(shares) / shares.sum())


class Generator:
    def __init__(self, sentences: int = SENTENCES, voices: int = VOICES) -> None:
        self.sentences, self.voices = sentences, voices
        # BERT's vocabulary is real English, roughly by frequency. The rare words are made up.
        folder = ModelStore(DecoderSettings().cache_dir).folder(MODELS["names"][0])
        known = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
        real = [w.lower() for w in sorted(known, key=known.get) if w.isascii() and w.isalpha()]
        syllables = [a + b for a, b in product("bcdfghjklmnprstvwz", ["a", "o", "u", "in", "ek"])]
        made_up = np.random.default_rng(0).permutation(
            ["".join(s) for s in product(syllables, repeat=3)]
        )
        words = dict.fromkeys([*(word for word in real if len(word) > 1), *made_up.tolist()])
        self.words = np.array(list(words)[:VOCABULARY], object)
        self._shares, self._name_shares = zipf(VOCABULARY), zipf(NAMES)

    def recording(self, number: int) -> Recording:
        chance, size = np.random.default_rng(number), (self.sentences, SENTENCE_WORDS)
        ranks = self._shares.searchsorted(chance.random(size))
        topic = self._shares.searchsorted(chance.uniform(0.6, 1, TOPIC_WORDS))
        ranks = np.where(chance.random(size) < TOPIC_SHARE, chance.choice(topic, size), ranks)
        names = self.words[-1 - self._name_shares.searchsorted(chance.random(MENTIONS))]
        labels = {kind: [name.title() for name in names[n::4]] for n, kind in enumerate(KINDS)}
        labels |= {"kind": ["audio"], "language": ["en"], "gender": ["female", "male"]}
        labels["source"] = [f"Station {chance.integers(40)}"]
        labels["speaker"] = [f"Voice {number % self.voices + 1}"]
        day = str(np.datetime64("2017-01-01") + int(chance.integers(3650)))
        title = " ".join(self.words[topic[:4]])
        return Recording(f"{number + 1:016x}", title, day, self.words[ranks].tolist(), labels)


def item_count(archive: Archive) -> int:
    with archive.database.read() as db:
        return db.scalar(select(func.count(tables.Item.id))) or 0


def grow(archive: Archive, generator: Generator, items: int) -> float:
    """Up to so many items. Return the seconds that indexing the new ones took."""
    for first in range(item_count(archive), items, ITEMS_PER_COMMIT):
        rows: dict[Any, list[dict[str, Any]]] = {}
        if not first:
            rows[tables.Voice] = [
                {
                    "id": n,
                    "name": f"Voice {n}",
                    "folded_name": f"voice {n}",
                    "owner_id": 1,
                    "named_at": 0,
                }
                for n in range(1, generator.voices + 1)
            ]
        for number in range(first, min(items, first + ITEMS_PER_COMMIT)):
            for table, row in _rows(number, generator):
                rows.setdefault(table, []).append(row)
        with archive.database.write() as db:
            for table, own in rows.items():
                values = (tuple(row.values()) for row in own)
                bulk_insert(db.connection(), table.__tablename__, list(own[0]), values)
                advance_counter(db, table.__table__)
    began = time.perf_counter()
    while index_pending(archive):
        pass
    return time.perf_counter() - began


def _rows(number: int, generator: Generator) -> Iterator[tuple[Any, dict[str, Any]]]:
    made = generator.recording(number)
    own, now = {"item_id": made.id}, time.time()
    described = {"title": made.title, "recorded": made.recorded}
    stored = {"id": made.id, "owner_id": 1, "sha256": made.id, "size": 1, "has_poster": False}
    stored["sources"] = json.dumps(made.labels["source"])
    facts = {"kind": "audio", "duration_ms": DURATION_MS, "media": MEDIA, "revision": 1}
    yield (
        tables.Item,
        stored | described | facts | {"ingested_at": now, "language_amounts": '{"en": 1}'},
    )
    sent = {"user_id": 1, "filename": f"{number}.wav", "keywords": "[]", "arrived_at": now}
    yield tables.Arrival, own | described | sent | {"source": made.labels["source"][0]}
    yield tables.Reader, own | {"reader": TEAM}
    yield tables.OutboxEntry, own | {"is_change": True}
    for n, gender in enumerate(made.labels["gender"]):
        heard = {
            "turns": "[[0, 1]]",
            "speech_ms": 1,
            "model": "generated",
            "estimated_gender": gender,
        }
        named = {"voice_id": None if n else number % generator.voices + 1, "is_confirmed": not n}
        yield tables.Speaker, own | heard | named | {"id": 2 * number + n + 1, "number": n + 1}
    lengths = np.char.str_len(np.array(made.sentences))
    ends = (lengths + 1).cumsum(axis=1) - 1
    times = np.arange(lengths.size).reshape(lengths.shape) * WORD_MS
    timed = np.stack(
        [ends - lengths, ends, times, times + WORD_MS, np.ones_like(ends)], -1
    ).tolist()
    said, first_id = own | {"language": "en", "model": "generated"}, number * SENTENCES + 1
    for n, (sentence, words) in enumerate(zip(made.sentences, timed, strict=True)):
        place = {"id": first_id + n, "start_ms": words[0][2], "end_ms": words[-1][3]}
        place["speaker_id"] = 2 * number + 1 + n // TURN_SENTENCES % 2
        yield tables.Segment, said | place | {"text": " ".join(sentence) + ".", "words": str(words)}
    for kind in KINDS:
        for n, name in enumerate(made.labels[kind]):
            place = {"segment_id": first_id + n, "start": 0, "end": 1, "start_ms": 0}
            yield tables.Mention, own | place | {"kind": kind, "name": name}
