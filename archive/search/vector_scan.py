"""The embedded vector index: every vector in memory, in 8 bits, compared one by one.

That is exact, needs no building and no files, and keeps up with a million passages and more.
"""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np
from sqlalchemy import select
from usearch.index import MetricKind, search

from archive.database import Database
from archive.search.index import AllOf, Ids, Lookup, Query, SearchIndex
from archive.search.vectors import Neighbour, Probe, rows_of, vectors_of
from archive.tables import PassageVectors

BLOCK_ROWS = 2**17


class Block:
    """Rows are only added, or blanked. Its memory is taken as it fills."""

    def __init__(self, width: int) -> None:
        self.vectors = np.zeros((BLOCK_ROWS, width), np.int8)
        self.segment_ids = np.zeros(BLOCK_ROWS, np.int64)
        self.item_ids: list[str] = []

    def nearest(self, probe: Probe, count: int, least: float) -> list[Neighbour]:
        rows = self.vectors[: len(self.item_ids)]
        found = search(rows, probe.vector, min(count, len(rows)), MetricKind.Cos, exact=True)
        pairs = zip((1 - found.distances).tolist(), found.keys.tolist(), strict=True)
        close = ((similarity, row) for similarity, row in pairs if similarity >= least)
        return [Neighbour(s, self.item_ids[row], int(self.segment_ids[row])) for s, row in close]


class VectorScan:
    def __init__(self, database: Database, index: SearchIndex) -> None:
        self._database, self._index = database, index
        self._blocks: dict[str, list[Block]] = defaultdict(list)
        # By item, and then by the id of the row that they came from.
        self._held: dict[str, dict[int, tuple[Block, slice]]] = defaultdict(dict)
        self._is_loaded = False
        self._changing = threading.Lock()

    def nearest(
        self, probe: Probe, count: int, least: float, readers: tuple[str, ...], among: Query
    ) -> tuple[list[Neighbour], bool]:
        self.load()
        each = (block.nearest(probe, count, least) for block in list(self._blocks[probe.model]))
        found = sorted((neighbour for some in each for neighbour in some), reverse=True)[:count]
        ids = tuple({neighbour.item_id for neighbour in found})
        allowed = set(self._index.search(Lookup(AllOf((Ids(ids), among)), readers, len(ids))).ids)
        return [each for each in found if each.item_id in allowed], len(found) == count

    def load(self) -> None:
        with self._changing:
            if not self._is_loaded:
                with self._database.read() as db:
                    self._add(db.scalars(select(PassageVectors).execution_options(yield_per=200)))
                self._is_loaded = True

    def follow(self, item_ids: Collection[str], afresh: Collection[str]) -> None:
        with self._changing, self._database.read() as db:
            if not self._is_loaded:
                return
            stored = db.scalars(vectors_of(item_ids)).all()
            current = {each.id for each in stored}
            for held in (self._held[item_id] for item_id in item_ids):
                for block, rows in [held.pop(gone) for gone in held.keys() - current]:
                    block.vectors[rows] = 0
            self._add(each for each in stored if each.id not in self._held[each.item_id])

    def _add(self, stored: Iterable[PassageVectors]) -> None:
        for each in stored:
            vectors, blocks = rows_of(each), self._blocks[each.model]
            is_full = not blocks or len(blocks[-1].item_ids) + len(vectors) > BLOCK_ROWS
            block = Block(vectors.shape[1]) if is_full else blocks[-1]
            rows = slice(len(block.item_ids), len(block.item_ids) + len(vectors))
            block.vectors[rows], block.segment_ids[rows] = vectors, each.segment_ids
            # Last, as a search that is under way goes by these.
            block.item_ids += [each.item_id] * len(vectors)
            blocks += [block] * is_full
            self._held[each.item_id][each.id] = block, rows
