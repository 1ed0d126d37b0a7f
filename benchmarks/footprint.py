"""A warm start; and memory and time for a large file, beside those for a small one of its kind."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import psutil
import typer

from benchmarks import large_files
from benchmarks.chromium import chromium, signed_in_page
from benchmarks.intake import sampling
from benchmarks.server import Server, temporary_server
from benchmarks.targets import conclude
from benchmarks.uses import Times, compared, item_uses, stage_times, timed

TARGET_START_S, MOST_GROWTH, IDLE_MINUTES = 10, 1.2, 0.5
SAMPLES_APART = 5
# What makes each kind, and its two sizes in minutes or pages.
KINDS = {
    "audio": (large_files.audio, 10, 360),
    "video": (large_files.video, 6, 60),
    "pdf": (large_files.pdf, 100, 1000),
}


def memory_mb(server: Server) -> float:
    """Of all its processes. What they share is counted once for each."""
    total = 0
    for process in [psutil.Process(server.process.pid), *server.descendants()]:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 10**6


def measure(make: Callable[[Path], Path]) -> tuple[float, Times]:
    """On a server of its own, so that none begins with the models that another has loaded."""
    with temporary_server() as server:
        file, began = make(server.folder), time.perf_counter()
        with sampling(lambda n: 0 if n % SAMPLES_APART else memory_mb(server)) as samples:
            item = server.finished(server.upload(file, language="en"), 4 * 3600)
        times = {"Upload to ready": time.perf_counter() - began} | stage_times(item)
        print(f"{file.name}: {item['status']}, at most {max(samples):.0f} MB", flush=True)
        with chromium() as browser:
            times |= timed(item_uses(server, signed_in_page(browser, server), item["id"]))
    return max(samples), times


def warm_start_s() -> float:
    with temporary_server(idle_minutes=str(IDLE_MINUTES)) as server:
        server.stop()
        began = time.perf_counter()
        server.start()
        start_s, loaded_mb = time.perf_counter() - began, memory_mb(server)
        time.sleep(70 * IDLE_MINUTES)
        print(f"A warm start takes {start_s:.1f} s.", end=" ")
        print(f"Idle, it falls from {loaded_mb:.0f} to {memory_mb(server):.0f} MB", flush=True)
    return start_s


def main(
    corpus: Path,
    only: Annotated[list[str] | None, typer.Option(help="start, audio, video or pdf")] = None,
) -> None:
    wanted = only or ["start", *KINDS]
    targets = {"start": warm_start_s() < TARGET_START_S} if "start" in wanted else {}
    for kind in (each for each in KINDS if each in wanted):
        make, *sizes = KINDS[kind]
        (small_mb, small), (large_mb, large) = (measure(partial(make, corpus, n)) for n in sizes)
        print(f"{kind}: {large_mb / small_mb:.2f} times the memory")
        grew = compared(small, large, sizes[1] / sizes[0])
        targets |= {f"{kind}, {name}": is_met for name, is_met in grew.items()}
        targets[f"{kind}, memory"] = large_mb <= MOST_GROWTH * small_mb
    conclude(targets)


if __name__ == "__main__":
    typer.run(main)
