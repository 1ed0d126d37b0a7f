"""An item as the index holds it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np
from sqlalchemy.orm import Session

from archive.mentions import KINDS
from archive.search import analysis, fields
from archive.search.index import FILLER, Document
from archive.search.pieces import Contents, Piece, contents_of
from archive.search.ranges import recorded_ends
from archive.search.sounds import sound_key
from archive.search.term_map import map_terms
from archive.tables import Item, JobState

# A piece, its terms, and its words.
Analysed = tuple[Piece, list[str], list[str]]


def stamp_of(revision: int) -> str:
    return f"{analysis.VERSION}.{revision}"


def build_document(db: Session, item: Item) -> tuple[Document, bytes]:
    """With its term map."""
    contents = contents_of(db, item)
    mapped, vocabulary, stems = map_terms(contents.pieces)
    all_terms, all_words = (
        np.array(v, object)[mapped.entries].tolist() for v in (stems, vocabulary)
    )
    values: list[list[Analysed]] = []
    edges = pairwise([*mapped.pieces["first"].tolist(), len(all_terms)])
    for piece, (first, end) in zip(contents.pieces, edges, strict=True):
        if not piece.goes_on:
            values.append([])
        values[-1].append((piece, all_terms[first:end], all_words[first:end]))
    terms: dict[str, dict[str, None]] = defaultdict(dict)
    words: dict[str, set[str]] = defaultdict(set)
    for value in values:
        for field, text, own_words in _indexed(value):
            terms[field][text] = None
            words[field] |= own_words
    words[fields.CATCH_ALL] = set(vocabulary)
    words[fields.CATCH_ALL] |= {key + word for word in vocabulary if (key := sound_key(word))}
    document = Document(
        id=item.id,
        stamp=stamp_of(item.revision),
        readers=[reader.reader for reader in item.readers],
        terms={field: list(filter(None, texts)) for field, texts in terms.items()},
        words={field: " ".join(each) for field, each in words.items()},
        labels=_labels(item, contents),
        numbers=_numbers(item),
    )
    return document, mapped.to_bytes()


def _indexed(value: list[Analysed]) -> Iterator[tuple[str, str, set[str]]]:
    field = value[0][0].field
    yield field, *_joined(value, "")
    for key_of in (_voice_key, _gender_key):
        turns = [(key, list(turn)) for key, turn in groupby(value, key_of)]
        if any(key for key, _ in turns):
            marked = [_joined(turn, key and fields.said_mark(key, field)) for key, turn in turns]
            yield fields.SAID, " ".join(t for t, _ in marked), set().union(*(w for _, w in marked))


def _joined(parts: Sequence[Analysed], mark: str | None) -> tuple[str, set[str]]:
    """What has no mark only keeps the rest in their places."""
    terms = [term for _, own, _ in parts for term in own]
    if mark is None or not terms:
        return " ".join([FILLER] * len(terms)), set()
    words = set[str]().union(*(own for _, _, own in parts))
    return mark + f" {mark}".join(terms), {mark + word for word in words} if mark else words


def _voice_key(part: Analysed) -> str | None:
    speaker = part[0].speaker
    return str(speaker.voice_id) if speaker and speaker.voice_id else None


def _gender_key(part: Analysed) -> str | None:
    return part[0].speaker.gender if part[0].speaker else None


def _labels(item: Item, contents: Contents) -> dict[str, list[str]]:
    has_failed = any(job.state in (JobState.FAILED, JobState.CANCELLED) for job in item.jobs)
    gaps = {fields.FAILED: has_failed, fields.WITHOUT_ENGLISH: contents.lacks_english}
    labels = {
        "kind": [item.kind],
        "language": item.languages,
        "source": item.sources,
        "speaker": [speaker.shown_name for speaker in item.speakers if speaker.voice],
        "gender": [speaker.gender for speaker in item.speakers],
        "month": [item.recorded[:7]] if item.recorded else [],
        "day": [item.recorded[:10]] if item.recorded else [],
        fields.GAPS: [gap for gap, applies in gaps.items() if applies],
    }
    labels |= {kind: [p.text for p in contents.pieces if p.field == kind] for kind in KINDS}
    return {name: list(dict.fromkeys(values)) for name, values in labels.items()}


def _numbers(item: Item) -> dict[str, int]:
    undated = fields.AFTER_ALL, fields.BEFORE_ALL
    recorded_from, recorded_to = recorded_ends(item.recorded) if item.recorded else undated
    return {
        "ingested_ms": round(item.ingested_at * 1000),
        "duration_ms": fields.BEFORE_ALL if item.kind == "document" else item.duration_ms,
        "recorded_from": recorded_from,
        "recorded_to": recorded_to,
    }
