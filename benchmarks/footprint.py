"""A warm start, peak memory for six hours beside that for ten minutes, and memory once idle."""

import time
from contextlib import suppress
from pathlib import Path

import psutil
import typer

from benchmarks.intake import sampling
from benchmarks.recordings import clips_in, ffmpeg, join
from benchmarks.server import Server, eventually, temporary_server
from benchmarks.targets import conclude

TARGET_START_S, MOST_GROWTH, IDLE_MINUTES = 10, 1.2, 0.5
SAMPLES_APART = 5


def memory_mb(server: Server) -> float:
    """Of all its processes. What they share is counted once for each."""
    total = 0
    for process in [psutil.Process(server.process.pid), *server.descendants()]:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 10**6


def peak_mb(server: Server, once: Path, minutes: float) -> float:
    file = once.with_name("long.flac")
    ffmpeg(
        "-stream_loop", "-1", "-i", once, "-t", str(minutes * 60), "-compression_level", "0", file
    )
    with sampling(lambda n: 0 if n % SAMPLES_APART else memory_mb(server)) as samples:
        item = server.finished(server.upload(file, language="en"), 4 * 3600)
    seconds = server.stage(item["id"], "transcribe")["seconds"]
    print(
        f"{minutes:.0f} min: {item['status']}, heard in {seconds:.0f} s, {max(samples):.0f} MB",
        flush=True,
    )
    return max(samples)


def main(corpus: Path, hours: float = 6) -> None:
    with temporary_server(idle_minutes=str(IDLE_MINUTES)) as server:
        server.stop()
        began = time.perf_counter()
        server.start()
        print(f"A warm start takes {(start_s := time.perf_counter() - began):.1f} s", flush=True)
        join(once := server.folder / "once.wav", clips_in(corpus, "en"))
        short, long = (peak_mb(server, once, minutes) for minutes in (10, hours * 60))
        eventually(lambda: memory_mb(server) < long / 2, 120 * IDLE_MINUTES + 30)
        time.sleep(66 * IDLE_MINUTES)
        print(f"{long / short:.2f} times the memory. Idle, it falls to {memory_mb(server):.0f} MB")
    conclude({"start": start_s < TARGET_START_S, "memory": long / short <= MOST_GROWTH})


if __name__ == "__main__":
    typer.run(main)
