"""Compact arrays of an item's terms and their places, in which a hit's moments are found."""

import json
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

from archive.search.analysis import fold, stem, tokens
from archive.search.fields import TEXT_FIELDS
from archive.search.pieces import Piece

NO_TIME = 2**32 - 1
FIELD_NUMBERS = {name: number for number, name in enumerate(TEXT_FIELDS)}
# One for each piece. A phrase stays within one `value`.
PIECE = np.dtype(
    [
        ("segment", "<i8"),
        ("first", "<i8"),
        ("value", "<u4"),
        ("host", "<u4"),
        ("place", "<u4"),
        ("voice", "<u4"),
        ("field", "<u4"),
        ("gender", "<u4"),
    ]
)
SPOT = np.dtype([("start", "<u2"), ("end", "<u2"), ("ms", "<u4")])
_SIZES = struct.Struct("<6I")


def term_key(term: str) -> int:
    return zlib.crc32(term.encode())


@dataclass(frozen=True)
class TermMap:
    """`entries` has each token's place in the vocabulary, and `spots` its place in its piece.

    The vocabulary is `keys`, of stems, and `words`, each between line breaks. `described` is the
    JSON of the first pieces' texts, which are in no segment.
    """

    pieces: np.ndarray
    spots: np.ndarray
    entries: NDArray[np.uint32]
    keys: NDArray[np.uint32]
    words: bytes
    described: bytes

    def to_bytes(self) -> bytes:
        arrays = (self.pieces, self.spots, self.entries, self.keys)
        parts = [*(array.tobytes() for array in arrays), self.words, self.described]
        return _SIZES.pack(*map(len, parts)) + b"".join(parts)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        view = memoryview(data)
        a, b, c, d, e, f, g = accumulate(_SIZES.unpack_from(data), initial=_SIZES.size)
        return cls(
            np.frombuffer(view[a:b], PIECE),
            np.frombuffer(view[b:c], SPOT),
            np.frombuffer(view[c:d], np.uint32),
            np.frombuffer(view[d:e], np.uint32),
            data[e:f],
            data[f:g],
        )


def map_terms(pieces: Sequence[Piece]) -> tuple[TermMap, list[str], list[str]]:
    """The map, and its vocabulary's words and stems."""
    written, spans = tokens("\n".join(piece.text for piece in pieces))
    offsets = np.cumsum([0, *(len(piece.text) + 1 for piece in pieces)])
    folded = {token: fold(token) for token in dict.fromkeys(written)}
    distinct = ["", *filter(None, dict.fromkeys(folded.values()))]
    numbers = {word: number for number, word in enumerate(distinct)}
    number_of = {token: numbers[word] for token, word in folded.items()}
    found = np.fromiter(map(number_of.__getitem__, written), np.int64, len(written))
    found, spans = found[found > 0], spans[found > 0]
    owners = np.searchsorted(offsets, spans[:, 0], "right") - 1
    is_spanish = np.array([piece.is_spanish for piece in pieces], bool)
    vocabulary, entries = np.unique(2 * found + is_spanish[owners], return_inverse=True)
    words = [distinct[number] for number in (vocabulary // 2).tolist()]
    stems = list(map(stem, words, (vocabulary % 2 == 1).tolist()))
    described = [piece.text for piece in pieces if not piece.segment_id and piece.host is None]
    mapped = TermMap(
        _piece_rows(pieces, np.searchsorted(owners, np.arange(len(pieces)))),
        _spots(pieces, offsets, spans, owners),
        entries.astype(np.uint32),
        np.fromiter(map(term_key, stems), np.uint32, len(stems)),
        "\n".join(["", *words, ""]).encode(),
        json.dumps(described).encode(),
    )
    return mapped, words, stems


def _piece_rows(pieces: Sequence[Piece], firsts: NDArray[np.intp]) -> np.ndarray:
    rows, value = [], 0
    for number, (piece, first) in enumerate(zip(pieces, firsts.tolist(), strict=True)):
        value += not piece.goes_on
        host, speaker = number if piece.host is None else piece.host, piece.speaker
        voice, gender = (speaker.voice_id or 0, ord(speaker.gender[0])) if speaker else (0, 0)
        field = FIELD_NUMBERS[piece.field]
        rows.append((piece.segment_id, first, value, host, piece.place, voice, field, gender))
    return np.array(rows, PIECE)


def _spots(
    pieces: Sequence[Piece],
    offsets: NDArray[np.int64],
    spans: NDArray[np.int64],
    owners: NDArray[np.intp],
) -> np.ndarray:
    """A token is timed by the last word that starts at or before it, or else by its piece."""
    timed = [p.words or [(0, 0, NO_TIME if p.start_ms is None else p.start_ms)] for p in pieces]
    words = list(chain.from_iterable(timed))
    starts = np.array([word[0] for word in words]) + np.repeat(offsets[:-1], list(map(len, timed)))
    spots = np.zeros(len(spans), SPOT)
    times = np.array([word[2] for word in words])
    spots["ms"] = times[np.searchsorted(starts, spans[:, 0], "right") - 1]
    is_hosted = np.array([piece.host is not None for piece in pieces])[owners, None]
    hosted_spans = np.array([piece.span for piece in pieces])[owners]
    spots["start"], spots["end"] = np.where(
        is_hosted, hosted_spans, spans - offsets[owners, None]
    ).T
    return spots
