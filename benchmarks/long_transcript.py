"""How soon a generated six-hour transcript opens in Chromium, and how evenly it scrolls."""

import tempfile
import time
from pathlib import Path

import numpy as np
import typer
from sqlalchemy import update

from archive.outbox import mark_changed
from archive.search.indexer import index_pending
from archive.tables import Item, Segment
from benchmarks.chromium import chromium, signed_in_page
from benchmarks.generated import DURATION_MS, Generator, grow
from benchmarks.machine import describe_cpu
from benchmarks.search import archive_in
from benchmarks.server import SERVE, Server
from benchmarks.targets import conclude

HALF_HOURS, TARGET_S, TARGET_FRAME_MS = 12, 1, 34
ITEM_ID = f"{1:016x}"
SCROLL = """async () => {
    const [lines, gaps] = [document.getElementById("lines"), []];
    let before = await new Promise(requestAnimationFrame);
    while (gaps.length < 300) {
        lines.scrollTop += 100;
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - before);
        before = now;
    }
    return gaps;
}"""


def build(folder: Path, full_stack: bool) -> None:
    """Twelve generated recordings, joined into the first, each sentence with an English side."""
    with archive_in(folder, full_stack) as archive:
        grow(archive, Generator(), HALF_HOURS)
        with archive.database.write() as db:
            for number in range(1, HALF_HOURS):
                shift_ms = number * DURATION_MS
                for segment in db.query(Segment).filter_by(item_id=f"{number + 1:016x}"):
                    segment.item_id, segment.speaker_id = ITEM_ID, 1 + (segment.speaker_id or 0) % 2
                    segment.words = [
                        [a, b, c + shift_ms, d + shift_ms, e] for a, b, c, d, e in segment.words
                    ]
                    segment.start_ms, segment.end_ms = segment.words[0][2], segment.words[-1][3]
            db.execute(
                update(Segment).values(language="es", english=Segment.text, english_kind="machine")
            )
            (item := db.get_one(Item, ITEM_ID)).duration_ms *= HALF_HOURS
            mark_changed(db, item)
        index_pending(archive)


def main(full_stack: bool = False) -> None:
    print(describe_cpu())
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        build(Path(folder), full_stack)
        server = Server(Path(folder), SERVE["full" if full_stack else "embedded"]).start()
        try:
            page, seconds = signed_in_page(browser, server), []
            for hour in range(6):
                began = time.perf_counter()
                page.goto(f"/items/{ITEM_ID}?q=water&t={hour * 3600 + 100}")
                page.wait_for_function("() => document.querySelector('.line.current [data-t]')")
                page.evaluate(
                    "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
                )
                seconds.append(time.perf_counter() - began)
            frame_ms = np.percentile(page.evaluate(SCROLL), 95)
            sentences = page.locator(".line").count()
        finally:
            server.stop()
    print(
        f"{sentences:,} sentences open in {np.median(seconds):.2f} s, at first {seconds[0]:.2f} s"
    )
    print(f"Scrolling 100 pixels a frame: p95 {frame_ms:.0f} ms a frame")
    conclude(
        {
            "opening": bool(np.median(seconds) < TARGET_S),
            "scrolling": bool(frame_ms <= TARGET_FRAME_MS),
        }
    )


if __name__ == "__main__":
    typer.run(main)
