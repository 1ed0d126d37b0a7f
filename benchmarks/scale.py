"""Every feature on an archive of 2,000 items and 100 voices, and on one ten times as large."""

import itertools
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import typer
from sqlalchemy import insert, update

from archive.media_info import MediaInfo
from archive.store import Archive
from archive.tables import Item, Job, JobState, Voiceprint
from benchmarks.chromium import chromium, signed_in_page
from benchmarks.generated import MEDIA, Generator, grow
from benchmarks.machine import describe_cpu
from benchmarks.search import archive_in
from benchmarks.server import SERVE, Server
from benchmarks.targets import conclude
from benchmarks.uses import Times, Uses, call, compared, timed, visit
from workers.stages import plan_jobs

ITEMS, ITEMS_PER_VOICE, SENTENCES, SAVED_SEARCHES = 20_000, 20, 10, 100
PRINT_WIDTH, PRINT_KINDS = 256, ("clear", "telephone")
PAGES = ("/", "/?page=80", "/voices", "/voices/1", "/search", "/operations", "/inbox", "/batches")


def build(archive: Archive, generator: Generator, items: int) -> None:
    """Each has its finished jobs, a named speaker, and one who awaits a name."""
    grow(archive, generator, items)
    done = {"state": JobState.DONE, "turn": 0, "progress": 1, "seconds": 1, "needs": []}
    plans, chance = plan_jobs(MediaInfo.model_validate_json(MEDIA)), np.random.default_rng(0)
    vectors = chance.normal(size=(2 * items, PRINT_WIDTH))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float16)
    jobs = (
        done | {"item_id": f"{n + 1:016x}", "stage": plan.stage, "queue": plan.queue}
        for n in range(items)
        for plan in plans
    )
    prints = (
        {"speaker_id": n, "model": kind, "rank": rank, "vector": vector.tobytes(), "bar": 0.9}
        for n, vector in enumerate(vectors, 1)
        for rank, kind in enumerate(PRINT_KINDS)
    )
    with archive.database.write() as db:
        db.execute(insert(Job), list(jobs))
        db.execute(insert(Voiceprint), list(prints))
        db.execute(update(Item).values(playback_file="original", playback_type="audio/wav"))


def rest_uses(server: Server, word: str) -> Uses:
    get, send = partial(call, server, "GET"), partial(call, server)
    numbers, ids = itertools.count(1), [f"{n:016x}" for n in range(1000, 2000)]

    def item() -> str:
        return f"/items/{next(numbers):016x}"

    def upload() -> None:
        file = ("a.txt", f"Report {next(numbers)} is about the harbour.".encode())
        made = server.finished(send("POST", "/items", files={"file": file}).json()["id"])
        assert made["status"] == "ready", made["stages"]

    def correct() -> None:
        first = get(f"{(path := item())}/segments?limit=1").json()["results"][0]
        send("PATCH", f"{path}/segments/{first['id']}", json={"version": 0, "text": "A heron."})

    reads = ("/items?offset=1900", "/voices", "/voices/1/appearances", "/trash", "/audit")
    return {
        **{f"REST: {path}": partial(get, path) for path in reads},
        "REST: search": partial(get, f"/search?q={word}"),
        "REST: search, misspelt": partial(get, f"/search?q={word}x~"),
        "REST: search for a speaker": partial(get, f"/search?q=speaker:voice {word}"),
        "REST: every hit as CSV": partial(get, f"/search/export?q={word}"),
        "REST: metrics": partial(get, f"{server.url}/metrics"),
        "REST: a document, to ready": upload,
        "REST: a correction": correct,
        "REST: name a speaker": lambda: send("PATCH", f"{item()}/speakers/2", json={"name": "Ana"}),
        "REST: reject a name": lambda: send("POST", f"{item()}/speakers/1/reject"),
        "REST: rename a voice": lambda: send("PATCH", "/voices/50", json={"name": item()}),
        "REST: restrict an item": lambda: send("PATCH", item(), json={"readers": ["me"]}),
        "REST: move to the trash": lambda: send("DELETE", item()),
        "REST: change 1,000 items": lambda: send(
            "PATCH", "/items", json={"ids": ids, "add_keywords": [item()]}
        ),
    }


def measure(folder: Path, items: int, full_stack: bool) -> Times:
    generator = Generator(SENTENCES, items // ITEMS_PER_VOICE)
    with archive_in(folder, full_stack) as archive:
        build(archive, generator, items)
    server = Server(folder, SERVE["full" if full_stack else "embedded"]).start()
    word = generator.words[300]
    try:
        for each in generator.words[1000 : 1000 + SAVED_SEARCHES]:
            call(server, "POST", "/searches", params={"q": each})
        with chromium() as browser:
            page, paths = signed_in_page(browser, server), (*PAGES, f"/items/{1500:016x}")
            times = timed({f"Browser: {path[:14]}": partial(visit, page, path) for path in paths})
        commands = (("--help",), ("status",), ("search", word), ("doctor", "--quick"))
        times |= timed({f"Command: {c[0]}": partial(server.command, *c) for c in commands})
        times |= timed(rest_uses(server, word))
        held_mb = psutil.Process(server.process.pid).memory_info().rss / 10**6
        print(f"{items:,} items: the web server holds {held_mb:.0f} MB", flush=True)
        return times
    finally:
        server.stop()


def main(items: int = ITEMS, full_stack: bool = False) -> None:
    print(describe_cpu())
    with tempfile.TemporaryDirectory() as folder:
        small, large = (measure(Path(folder, str(n)), n, full_stack) for n in (items // 10, items))
    conclude(compared(small, large, 10) | {"help": large["Command: --help"] < 0.3})


if __name__ == "__main__":
    typer.run(main)
