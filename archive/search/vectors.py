"""Passage vectors, and what Haystack asks of an index of them."""

from collections.abc import Collection
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Select, select

from archive.search.index import Query
from archive.tables import PassageVectors

Bytes = NDArray[np.int8]
MAX_WIDTH = 1024


class Probe(NamedTuple):
    """A vector can be compared only with those of its model."""

    model: str
    vector: Bytes


class Neighbour(NamedTuple):
    """`similarity` is a cosine. The passage starts at the segment."""

    similarity: float
    item_id: str
    segment_id: int


class VectorIndex(Protocol):
    def nearest(
        self, probe: Probe, count: int, least: float, readers: tuple[str, ...], among: Query
    ) -> tuple[list[Neighbour], bool]:
        """The closest first, and whether a larger `count` could find more."""

    def follow(self, item_ids: Collection[str], afresh: Collection[str]) -> None:
        """Take in any change to these items' vectors. Those in `afresh` are read again anyway."""


def quantised(rows: NDArray[np.floating]) -> Bytes:
    """Each row at its own scale, which a cosine ignores."""
    peaks = np.maximum(np.abs(rows).max(axis=-1, keepdims=True), 1e-9)
    return np.asarray(np.round(rows * (127 / peaks)), np.int8)


def rows_of(stored: PassageVectors) -> Bytes:
    return np.frombuffer(stored.vectors, np.int8).reshape(len(stored.segment_ids), -1)


def vectors_of(item_ids: Collection[str]) -> Select[PassageVectors]:
    own = select(PassageVectors).where(PassageVectors.item_id.in_(item_ids))
    return own.order_by(PassageVectors.id)
