"""`kill -9` the server in the middle of a real recording, and compare with an unbroken run."""

import time
from itertools import pairwise
from pathlib import Path

import typer

from app.evaluation.words import word_errors
from benchmarks.recordings import clips_in, join
from benchmarks.server import eventually, survivors, temporary_server

# After a restart the windows are packed a little differently, so a few words may differ.
ALLOWED_DIFFERENCE = 3


def main(corpus: Path) -> None:
    with temporary_server() as server:
        file = server.folder / "en.wav"
        join(file, clips_in(corpus, "en"))
        item_id = server.finished(server.upload(file, language="en"))["id"]
        unbroken = server.segments(item_id)
        server.api.delete(f"/items/{item_id}")

        item_id = server.upload(file, language="en")
        eventually(lambda: server.segments(item_id))
        children = server.descendants()
        saved, progress = server.segments(item_id), server.stage(item_id, "transcribe")["progress"]
        server.process.kill()
        orphans = survivors(children, within_s=10)
        began = time.perf_counter()
        server.start()
        start_s = time.perf_counter() - began
        status, resumed = server.finished(item_id)["status"], server.segments(item_id)

    before, after = (" ".join(segment["text"] for segment in run) for run in (unbroken, resumed))
    difference = word_errors(before, after, "en").percent
    overlaps = sum(later["start"] < earlier["end"] for earlier, later in pairwise(resumed))
    kept = resumed[: len(saved)] == saved
    print(f"Killed at {progress:.0%}. Orphans: {len(orphans)} of {len(children)} processes.")
    print(f"Started again in {start_s:.1f} s, and ended {status}. Saved segments kept: {kept}.")
    print(f"Segments: {len(resumed)}, against {len(unbroken)} unbroken; {overlaps} overlap.")
    print(f"Words that differ from the unbroken run: {difference:.1f}%")
    if orphans or overlaps or not kept or status != "ready" or difference > ALLOWED_DIFFERENCE:
        raise SystemExit("Target missed")


if __name__ == "__main__":
    typer.run(main)
