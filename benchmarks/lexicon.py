"""Imports a generated dump while uploads and searches go on, and then times look-ups over HTTP."""

import gzip
import random
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from pathlib import Path

import numpy as np
import psutil
import typer

from archive.lexicon.dumps import read_rows
from benchmarks.generated import zipf
from benchmarks.machine import describe_cpu
from benchmarks.search import summary, timed_ms
from benchmarks.server import HAYSTACK, SERVE, Server, temporary_server
from benchmarks.targets import conclude

LINKS_PER_ARTICLE, WORDS, ROWS_PER_LINE, LOOKUPS = 10, 200_000, 10_000, 200
BRACKETED_EVERY, WITH_COLON_EVERY = 12, 60
PAGE_REST = "0.538226033346,'20260101000000'"
TARGET_RATE, TARGET_GB, TARGET_MS, TARGET_WILD_MS = 100_000, 2, 20, 500
LATIN, ARABIC = "aaeeiioubcdfghklmnnprrssttvzáé", "ابتجحدرسشصعفقكلمنهوي"
CYRILLIC, HAN = "абвгдежзиклмнопрстуя", "".join(map(chr, range(0x4E00, 0x5A00)))
ALPHABETS = dict.fromkeys(("en", "de", "fr", "it", "pl", "sv"), LATIN)
ALPHABETS |= {"ar": ARABIC, "fa": ARABIC, "ru": CYRILLIC, "zh": HAN}
PAGE_COLUMNS = (
    "page_id",
    "page_namespace",
    "page_title",
    "page_is_redirect",
    "page_random",
    "page_touched",
)


def titles(letters: str, seed: int, articles: int) -> list[str]:
    """Of two or three words, with natural frequencies. The same articles have parts in all."""
    chance, shares = random.Random(seed), zipf(WORDS)
    lengths, gap = ((1, 3), "") if letters is HAN else ((3, 9), " ")
    words = np.array(
        [
            "".join(chance.choices(letters, k=chance.randint(*lengths))).title()
            for _ in range(WORDS)
        ],
        object,
    )
    draws = np.random.default_rng(seed).random((3, articles))
    common, rare = words[shares.searchsorted(draws[0])], words[(draws[1:] * WORDS).astype(int)]
    found = [
        f"{a}{gap}{b}" if n % 2 else f"{b}{gap}{a}{gap}{c}"
        for n, (a, b, c) in enumerate(zip(common, *rare, strict=True))
    ]
    kinds = words[shares.searchsorted(np.random.default_rng(0).random(articles))]
    for n in range(0, articles, BRACKETED_EVERY):
        found[n] = (
            f"{kinds[n]}: {found[n]}" if n % WITH_COLON_EVERY == 0 else f"{found[n]} ({kinds[n]})"
        )
    return found


def write_table(path: Path, table: str, columns: tuple[str, ...], rows: Iterator[str]) -> None:
    with gzip.open(path, "wt", compresslevel=1) as file:
        file.write(
            f"CREATE TABLE `{table}` (\n" + ",\n".join(f"  `{c}` blob" for c in columns) + "\n);\n"
        )
        while some := list(islice(rows, ROWS_PER_LINE)):
            file.write(f"INSERT INTO `{table}` VALUES {','.join(some)};\n")  # noqa: S608


def generate(page: Path, langlinks: Path, links: int) -> None:
    """Each article has a redirect and a talk page. Links go by language, as real ones do."""
    articles = links // LINKS_PER_ARTICLE
    pages = (
        f"({3 * n + kind},{kind // 2},'{title.replace(' ', '_')}',{kind % 2},{PAGE_REST})"
        for n, title in enumerate(titles(LATIN, 99, articles))
        for kind in range(3)
    )
    write_table(page, "page", PAGE_COLUMNS, pages)
    rows = (
        f"({3 * n},'{code}','{title}')"
        for seed, (code, letters) in enumerate(ALPHABETS.items(), 1)
        for title, n in sorted(zip(titles(letters, seed, articles), count()))
    )
    write_table(langlinks, "langlinks", ("ll_from", "ll_lang", "ll_title"), rows)


def import_under_load(server: Server, folder: Path) -> tuple[float, float, list[float]]:
    """Its seconds, its peak memory in GB, and the times of the requests beside it."""
    times_ms, peak, began = [], 0, time.perf_counter()
    with subprocess.Popen(
        [*HAYSTACK, "lexicon", "import", folder], env=server.environment
    ) as importer:
        process = psutil.Process(importer.pid)
        for number in count():
            time.sleep(0.25)
            if importer.poll() is not None:
                break
            peak = max(peak, process.memory_info().rss)
            file = {"file": ("a.txt", f"Report {number} is about the harbour.".encode())}
            search = partial(server.api.get, "/search", params={"q": f"harbour {number}"})
            times_ms.append(
                timed_ms(search if number % 20 else partial(server.api.post, "/items", files=file))
            )
    if importer.returncode:
        raise RuntimeError("The import failed")
    return time.perf_counter() - began, peak / 10**9, times_ms


def main(folder: Path, links: int = 10**7, full_stack: bool = False) -> None:
    """FOLDER keeps the dump for the next run."""
    (folder := folder.absolute() / f"dump-{links}").mkdir(parents=True, exist_ok=True)
    page, langlinks = (folder / f"eswiki-20260101-{name}.sql.gz" for name in ("page", "langlinks"))
    if not langlinks.exists():
        generate(page, langlinks, links)
    print(describe_cpu())
    began, chance = time.perf_counter(), random.Random(0)
    for _ in read_rows(page, PAGE_COLUMNS[:4]):
        pass
    sample = [
        chance.choice(rows)
        for rows in read_rows(langlinks, ("ll_from", "ll_lang", "ll_title"))
        if rows
        for _ in range(9)
    ]
    parsing_s = time.perf_counter() - began
    with temporary_server(SERVE["full" if full_stack else "embedded"]) as server:
        seconds, peak_gb, beside_ms = import_under_load(server, folder)
        [dump] = server.get("/lexicon/languages")["results"]
        rate = dump["pairs"] / seconds
        print(f"{rate:,.0f} pairs a second in {peak_gb:.2f} GB: {seconds:.0f} s", end=", ")
        print(
            f"{seconds / parsing_s:.1f} times the {parsing_s:.0f} s of unzipping and parsing alone"
        )
        print(f"Uploads and searches meanwhile: {summary(beside_ms)}")
        shapes = {
            "exact": lambda title: title,
            "prefix": lambda title: title[: chance.randint(2, 8)] + "*",
            "leading wildcard": lambda title: f"*{title[-chance.randint(3, 10) :]}",
            "wildcards at both ends": lambda title: f"*{title[2 : chance.randint(5, 10)]}*",
        }
        targets = {"rate": rate >= TARGET_RATE, "memory": peak_gb < TARGET_GB}
        for name, shape in shapes.items():
            asked = [
                {"q": shape(title), "from": chance.choice(("", code))}  # type: ignore[no-untyped-call]
                for _, code, title in chance.sample(sample, min(LOOKUPS, len(sample)))
            ]
            times_ms = [
                timed_ms(partial(server.api.get, "/lexicon", params=each)) for each in asked
            ]
            print(f"{name:24} {summary(times_ms)}")
            targets[name] = bool(
                np.percentile(times_ms, 95) < (TARGET_WILD_MS if "wild" in name else TARGET_MS)
            )
    conclude(targets)


if __name__ == "__main__":
    typer.run(main)
