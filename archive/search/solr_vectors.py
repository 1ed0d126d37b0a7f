"""The full stack's vector index: a Solr document for each passage, on its item's shard."""

import json
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator

from sqlalchemy import select

from archive.database import Database
from archive.search.index import EVERYTHING, Query
from archive.search.solr_core import Json, SolrCore
from archive.search.solr_query import compiled, exactly, one_of
from archive.search.vectors import Bytes, Neighbour, Probe, rows_of, vectors_of
from archive.tables import PassageVectors, Reader

# The schema has a field of each width; a narrower vector is filled up with zeros.
WIDTHS = (384, 768, 1024)
MAX_COUNT = 4000
PASSAGES_PER_REQUEST = 4000


class SolrVectors:
    def __init__(self, database: Database, core: SolrCore) -> None:
        self._database, self._core = database, core

    def nearest(
        self, probe: Probe, count: int, least: float, readers: tuple[str, ...], among: Query
    ) -> tuple[list[Neighbour], bool]:
        filters = [one_of("passage_readers", readers), exactly("passage_model", probe.model)]
        if among != EVERYTHING:
            filters.append({"join": {"from": "id", "to": "passage_item", "query": compiled(among)}})
        [(field, vector)] = _vector_field(probe.vector).items()
        knn = {"knn": {"f": field, "topK": min(count, MAX_COUNT), "query": json.dumps(vector)}}
        wanted = {"fields": "passage_item,passage_segment,score", "limit": min(count, MAX_COUNT)}
        documents = self._core.select(query=knn, filter=filters, **wanted)["response"]["docs"]
        found = [
            Neighbour(2 * d["score"] - 1, d["passage_item"], d["passage_segment"])
            for d in documents
        ]
        close = [neighbour for neighbour in found if neighbour.similarity >= least]
        return close, len(close) == count < MAX_COUNT

    def follow(self, item_ids: Collection[str], afresh: Collection[str]) -> None:
        """Adding vectors is slow, so a marker says which ones an item has here, and for whom."""
        markers = one_of("id", [_marker_id(item_id) for item_id in item_ids])
        reply = self._core.select(query=markers, fields="passage_item,stamp", limit=len(item_ids))
        indexed = {each["passage_item"]: each["stamp"] for each in reply["response"]["docs"]}
        with self._database.read() as db, self._core.reached() as solr:
            readers, rows = defaultdict(list), defaultdict(list)
            for each in db.scalars(select(Reader).where(Reader.item_id.in_(item_ids))):
                readers[each.item_id].append(each.reader)
            row_ids = vectors_of(item_ids).with_only_columns(
                PassageVectors.item_id, PassageVectors.id
            )
            for item_id, row_id in db.execute(row_ids):
                rows[item_id].append(row_id)
            stamps = {
                i: str(zlib.crc32(repr((rows[i], sorted(readers[i]))).encode())) for i in rows
            }
            changed = [i for i in item_ids if i in afresh or stamps.get(i) != indexed.get(i)]
            if outdated := [item_id for item_id in changed if item_id in indexed]:
                solr.delete(q=f"passage_item:({' '.join(outdated)})", softCommit=True)
            marked = [{"id": _marker_id(i), "passage_item": i} for i in changed if i in stamps]
            # Markers go in twice: if this is cut short, the first says that there are leftovers.
            batch = [marker | {"stamp": "begun"} for marker in marked]
            for stored in db.scalars(vectors_of(changed).execution_options(yield_per=50)):
                batch += _documents(stored, readers[stored.item_id])
                if len(batch) >= PASSAGES_PER_REQUEST:
                    solr.add(batch)
                    batch = []
            if marked:
                solr.add(batch + [m | {"stamp": stamps[m["passage_item"]]} for m in marked])


def _marker_id(item_id: str) -> str:
    return f"{item_id}!passages"


def _documents(stored: PassageVectors, readers: list[str]) -> Iterator[Json]:
    for segment_id, vector in zip(stored.segment_ids, rows_of(stored), strict=True):
        yield {
            "id": f"{stored.item_id}!{segment_id}",
            "passage_item": stored.item_id,
            "passage_segment": segment_id,
            "passage_readers": readers,
            "passage_model": stored.model,
            **_vector_field(vector),
        }


def _vector_field(vector: Bytes) -> dict[str, list[int]]:
    width = next(width for width in WIDTHS if width >= len(vector))
    return {f"vector_{width}": vector.tolist() + [0] * (width - len(vector))}
