"""Search by words over a generated archive, through HTTP, beside a stock Solr.

FOLDER keeps the archives, so that a second run need not build them again.
"""

import mmap
import random
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import httpx2
import numpy as np
import psutil
import typer

from app.launch.opening import opened_archive
from archive.accounts import create_api_token
from archive.settings import Settings
from archive.store import Archive
from benchmarks.generated import Generator, grow
from benchmarks.machine import describe_cpu
from benchmarks.server import SERVE, Server
from benchmarks.stock_solr import stock_solr
from benchmarks.targets import conclude

LIMIT, MOMENTS = 20, 3
MAP_LOCKED = 0x2000
WARM_UP, QUERIES = 300, 500
TARGET_P95_MS, TARGET_RATIO, TARGET_GROWTH = 100, 2, 3
# Nobody searches for "the" alone, but phrases are full of such words.
STOP_WORDS = 100
SHAPES = ["{0}", "{0}", "{0} {1}", "{0} {1}", "{0} {1} {2}", '"{phrase}"', '"{phrase}"']
SHAPES += ["{0} OR {1}", "{0} -{1}", "{0:.4}*", '"{0} {1}"~10']


def queries(generator: Generator, items: int, count: int) -> list[str]:
    """From the archive's own sentences, so common words come up as often as they do there."""
    chance, found, common = (
        random.Random(items),
        dict[str, None](),
        set(generator.words[:STOP_WORDS]),
    )
    while len(found) < count:
        sentence = chance.choice(generator.recording(chance.randrange(items)).sentences)
        words, start = [word for word in sentence if word not in common], chance.randrange(12)
        if len(words) >= 3:
            phrase = " ".join(sentence[start : start + chance.choice((2, 3))])
            found[chance.choice(SHAPES).format(*chance.sample(words, 3), phrase=phrase)] = None
    return list(found)


def timed_ms(send: Callable[[], httpx2.Response]) -> float:
    began = time.perf_counter()
    send().raise_for_status()
    return 1000 * (time.perf_counter() - began)


def summary(times_ms: list[float]) -> str:
    median, p95 = np.percentile(times_ms, [50, 95])
    return f"mean {np.mean(times_ms):5.1f} ms, median {median:5.1f} ms, p95 {p95:5.1f} ms"


@contextmanager
def archive_in(folder: Path, full_stack: bool) -> Iterator[Archive]:
    with opened_archive(Settings(data_dir=folder / "data"), full_stack) as archive:
        archive.prepare()
        with archive.database.write() as db:
            create_api_token(db, "script")
        yield archive
        archive.index.close()


def hold_in_memory(folders: list[Path], running: ExitStack) -> None:
    """Some virtual machines drop a file from memory within a minute, however much is free."""
    for file in (file for folder in folders for file in folder.rglob("*") if file.is_file()):
        if file.stat().st_size > 2**20 and file.suffix != ".db-shm":
            with file.open("rb") as content:
                flags = mmap.MAP_SHARED | mmap.MAP_POPULATE | MAP_LOCKED
                running.enter_context(mmap.mmap(content.fileno(), 0, flags, mmap.PROT_READ))


def footprint(server: Server) -> str:
    java = [each for each in server.descendants() if each.name() == "java"]
    memory = [
        each.memory_info().rss / 10**9 for each in (psutil.Process(server.process.pid), *java)
    ]
    files = [*server.data_dir.glob("index/*/*"), *server.data_dir.glob("*/solr/*/data/index/*")]
    size = sum(file.stat().st_size for file in files) / 10**9
    return f"index {size:.2f} GB; resident {' and '.join(f'{each:.2f}' for each in memory)} GB"


def measure(
    folder: Path, generator: Generator, hours: int, full_stack: bool, in_memory: bool
) -> dict[str, list[float]]:
    stack, items = "full" if full_stack else "embedded", 2 * hours
    with archive_in(folder / f"{stack}-{hours}", full_stack) as archive:
        indexing_s = grow(archive, generator, items)
    if indexing_s > 1:
        print(f"{hours:,} hours indexed in {indexing_s:.0f} s", flush=True)
    with ExitStack() as running:
        server = Server(folder / f"{stack}-{hours}", SERVE[stack]).start()
        running.callback(server.stop)
        options = {"limit": LIMIT, "moments": MOMENTS}
        senders = {"Haystack": lambda q: server.api.get("/search", params={"q": q, **options})}
        if not full_stack:
            peer = running.enter_context(stock_solr(folder / f"stock-{hours}"))
            peer.grow(generator, items)
            senders["stock Solr"] = lambda q: peer.search(q, LIMIT, MOMENTS)
        if in_memory:
            hold_in_memory([server.folder, folder / f"stock-{hours}"], running)
        times: dict[str, list[float]] = {name: [] for name in senders}
        for query in queries(generator, items, WARM_UP + QUERIES):
            for name, send in senders.items():
                times[name].append(timed_ms(partial(send, query)))
        for name, each in times.items():
            print(f"{hours:6,} hours, {name:10} {summary(each[WARM_UP:])}")
        print(footprint(server), flush=True)
    return {name: each[WARM_UP:] for name, each in times.items()}


def main(
    folder: Path,
    hours: Annotated[int, typer.Option(min=10)] = 10_000,
    full_stack: bool = False,
    in_memory: bool = False,
) -> None:
    print(describe_cpu())
    generator = Generator()
    small, large = (
        measure(folder.absolute(), generator, n, full_stack, in_memory)
        for n in (hours // 10, hours)
    )
    ours = large["Haystack"]
    p95 = float(np.percentile(ours, 95))
    growth = p95 / float(np.percentile(small["Haystack"], 95))
    print(f"Ten times the hours: {growth:.2f} times the p95")
    targets = {"p95": p95 <= TARGET_P95_MS, "growth": growth <= TARGET_GROWTH}
    if peer := large.get("stock Solr"):
        print(f"{sum(peer) / sum(ours):.2f}x as fast as stock Solr, over all queries")
        targets["ratio"] = sum(peer) / sum(ours) >= TARGET_RATIO
    conclude(targets)


if __name__ == "__main__":
    typer.run(main)
