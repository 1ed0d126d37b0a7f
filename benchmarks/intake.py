"""A thousand small recordings into a working server while it is searched; then one huge file."""

import itertools
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import typer
from tusclient.client import TusClient

from benchmarks.machine import describe_cpu
from benchmarks.recordings import RATE, clips_in, read, write
from benchmarks.search import summary, timed_ms
from benchmarks.server import SERVE, Server, temporary_server
from benchmarks.targets import conclude

FILES, CLIP_S, SENDERS = 1000, 3, 4
TARGET_S, TARGET_P95_MS, TARGET_GROWTH_MB = 60, 200, 100


@contextmanager
def sampling(measure: Callable[[int], float]) -> Iterator[list[float]]:
    samples, is_over = list[float](), threading.Event()

    def sample() -> None:
        while not is_over.wait(0.1):
            samples.append(measure(len(samples)))

    (thread := threading.Thread(target=sample)).start()
    try:
        yield samples
    finally:
        is_over.set()
        thread.join()


def small_files(corpus: Path, folder: Path) -> list[Path]:
    """Real speech, each cut a sample later so that none is a duplicate."""
    sounds = itertools.cycle([read(clip.file) for clip in clips_in(corpus, "en")[:20]])
    folder.mkdir()
    for number in range(FILES):
        write(folder / f"report {number}.wav", [next(sounds)[number:][: CLIP_S * RATE]])
    return sorted(folder.iterdir())


def as_batch(server: Server, files: list[Path]) -> None:
    parts = [("file", (file.name, file.read_bytes())) for file in files]
    assert server.api.post("/batches", files=parts).json()["counts"]["added"] == len(files)


def one_by_one(server: Server, files: list[Path]) -> None:
    with ThreadPoolExecutor(SENDERS) as senders:
        list(senders.map(server.upload, files))


def by_tus(server: Server, file: Path) -> None:
    client = TusClient(f"{server.url}/api/v1/uploads", {"Authorization": f"Bearer {server.token}"})
    client.uploader(str(file), chunk_size=10**8).upload()


def many_small(server: Server, corpus: Path, send: Callable[[Server, list[Path]], None]) -> bool:
    def search(number: int) -> float:
        return timed_ms(partial(server.api.get, "/search", params={"q": f"report OR {number}"}))

    files, began = small_files(corpus, server.folder / "files"), time.perf_counter()
    with sampling(search) as times_ms:
        send(server, files)
    seconds = time.perf_counter() - began
    print(f"{FILES:,} files {send.__name__}: {seconds:.1f} s; searches: {summary(times_ms)}")
    return seconds <= TARGET_S and bool(np.percentile(times_ms, 95) <= TARGET_P95_MS)


def one_huge(server: Server, gigabytes: int, send: Callable[[Server, Path], object]) -> bool:
    write(huge := server.folder / "huge.wav", [np.zeros(RATE, np.int16)])
    # As a recorder writes it when it doesn't know the length.
    head = huge.read_bytes()
    huge.write_bytes(head[: head.index(b"data") + 4] + b"\xff" * 4)
    os.truncate(huge, gigabytes * 10**9)
    process, began = psutil.Process(server.process.pid), time.perf_counter()
    before = process.memory_info().rss
    with sampling(lambda _: process.memory_info().rss) as sizes:
        send(server, huge)
    seconds, growth_mb = time.perf_counter() - began, (max(sizes) - before) / 10**6
    print(f"{gigabytes} GB {send.__name__}: {seconds:.0f} s, {growth_mb:.0f} MB more memory")
    return growth_mb < TARGET_GROWTH_MB and server.get("/items")["total"] == 1


def main(corpus: Path, full_stack: bool = False, gigabytes: int = 5) -> None:
    print(describe_cpu())
    targets, serve = {}, SERVE["full" if full_stack else "embedded"]
    for send in (as_batch, one_by_one):
        with temporary_server(serve) as server:
            targets[send.__name__] = many_small(server, corpus, send)
    for upload in (Server.upload, by_tus) if gigabytes else ():
        with temporary_server(serve) as server:
            targets[upload.__name__] = one_huge(server, gigabytes, upload)
    conclude(targets)


if __name__ == "__main__":
    typer.run(main)
