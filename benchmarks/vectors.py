"""Search by meaning over 1.5 million vectors, made by perturbing those of real sentences.

It adds them to the archive that `benchmarks.search` keeps in FOLDER.
"""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import typer
from numpy.typing import NDArray
from sqlalchemy import func, insert, select

from archive.access import TEAM
from archive.search.index import EVERYTHING
from archive.search.indexer import index_pending
from archive.search.meaning import COUNTS
from archive.search.vectors import Probe, quantised
from archive.store import Archive
from archive.tables import OutboxEntry, PassageVectors
from benchmarks.english_to_text import keywords
from benchmarks.generated import SENTENCES, Generator, grow
from benchmarks.machine import describe_cpu
from benchmarks.search import LIMIT, MOMENTS, archive_in, footprint, summary, timed_ms
from benchmarks.server import SERVE, Server
from benchmarks.targets import conclude
from decoder.engines import Engines
from decoder.settings import DecoderSettings
from decoder.shelf import Shelf

Floats = NDArray[np.float32]
PER_ITEM, ITEMS_PER_STEP = 75, 200
TARGET_P95_MS, TARGET_RECALL = 300, 0.9


def perturbed(real: Floats, items: int) -> Iterator[tuple[range, Floats]]:
    """Each is a real vector, pulled part of the way to two others, with some noise."""
    for first in range(0, items, ITEMS_PER_STEP):
        numbers, chance = (
            range(first, min(items, first + ITEMS_PER_STEP)),
            np.random.default_rng(first),
        )
        count = len(numbers) * PER_ITEM
        own, *others = real[chance.integers(len(real), size=(3, count))]
        rows = own + sum(chance.random((count, 1), np.float32) * other for other in others)
        rows += chance.standard_normal(rows.shape, np.float32) * (0.3 / real.shape[1] ** 0.5)
        yield numbers, rows / np.linalg.norm(rows, axis=1, keepdims=True)


def segment_ids(numbers: range) -> NDArray[np.int64]:
    return np.asarray(np.add.outer(np.array(numbers) * SENTENCES + 1, np.arange(PER_ITEM)))


def load(archive: Archive, model: str, real: Floats, items: int) -> None:
    with archive.database.read() as db:
        held = db.scalar(select(func.count(PassageVectors.id))) or 0
    began = time.perf_counter()
    for numbers, rows in perturbed(real, items) if held < items else ():
        each = zip(
            numbers,
            segment_ids(numbers).tolist(),
            np.split(quantised(rows), len(numbers)),
            strict=True,
        )
        stored = [
            {
                "item_id": f"{n + 1:016x}",
                "model": model,
                "segment_ids": ids,
                "vectors": own.tobytes(),
            }
            for n, ids, own in each
            if n >= held
        ]
        if stored:
            with archive.database.write() as db:
                db.execute(insert(PassageVectors), stored)
            archive.vectors.follow([row["item_id"] for row in stored], ())
    if held < items:
        print(f"{(items - held) * PER_ITEM:,} vectors added in {time.perf_counter() - began:.0f} s")
        # They become searchable with the next item that is indexed.
        with archive.database.write() as db:
            db.add(OutboxEntry(item_id=f"{1:016x}"))
        index_pending(archive)


def exact_neighbours(real: Floats, items: int, queries: Floats) -> NDArray[np.int64]:
    """In floating point, before the vectors were rounded to 8 bits."""
    scores, ids = np.zeros((2, len(queries), 0))
    for numbers, rows in perturbed(real, items):
        scores = np.hstack([scores, queries @ rows.T])
        ids = np.hstack([ids, np.tile(segment_ids(numbers).ravel(), (len(queries), 1))])
        best = np.argpartition(-scores, 10, axis=1)[:, :10]
        scores, ids = (np.take_along_axis(each, best, 1) for each in (scores, ids))
    return np.asarray(ids, np.int64)


def main(corpus: Path, folder: Path, hours: int = 10_000, full_stack: bool = False) -> None:
    files, engine = (
        sorted(corpus.glob("parallel/*-en.tsv")),
        Engines(DecoderSettings(), Shelf(idle_s=3600)).meaning(),
    )
    pairs = [line.split("\t") for file in files for line in file.read_text().splitlines()]
    texts = keywords(list(dict.fromkeys(english for _, english in pairs)))
    real, asked = engine.embed([foreign for foreign, _ in pairs]), engine.embed(texts)
    stack, items = "full" if full_stack else "embedded", 2 * hours
    print(describe_cpu())
    truth = exact_neighbours(real.rows, items, asked.rows)
    with archive_in(home := folder.absolute() / f"{stack}-{hours}", full_stack) as archive:
        grow(archive, Generator(), items)
        load(archive, real.model, real.rows, items)
        recalls = []
        for vector, right in zip(quantised(asked.rows), truth.tolist(), strict=True):
            found, _ = archive.vectors.nearest(
                Probe(real.model, vector), COUNTS[0], 0, (TEAM,), EVERYTHING
            )
            recalls.append(len({each.segment_id for each in found[:10]} & set(right)) / 10)
    server = Server(home, SERVE[stack]).start()
    try:
        options: dict[str, str | int] = {"mode": "meaning", "limit": LIMIT, "moments": MOMENTS}
        sends = [partial(server.api.get, "/search", params={"q": q, **options}) for q in texts]
        first_ms, *times_ms = map(timed_ms, sends)
        print(f"{items * PER_ITEM:,} perturbed vectors: {summary(times_ms)}")
        print(f"The first query, which loads the model: {first_ms:.0f} ms")
        print(f"recall@10 {np.mean(recalls):.3f}; {footprint(server)}")
    finally:
        server.stop()
    is_fast = np.percentile(times_ms, 95) <= TARGET_P95_MS
    conclude({"p95": bool(is_fast), "recall": bool(np.mean(recalls) >= TARGET_RECALL)})


if __name__ == "__main__":
    typer.run(main)
