"""Each dump's keys as lines of one file, which is scanned for patterns that no index can serve."""

import fnmatch
import mmap
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from archive.errors import OutageError
from archive.lexicon.pairing import Row
from archive.store import Archive

WILDCARD = re.compile(r"[*?]")
SCAN_LIMIT_S = 3
# An article has many links. Past this many articles, their keys are simply written again.
REMEMBERED_KEYS = 2_000_000


def keys_folder(archive: Archive) -> Path:
    """The one folder that every machine has."""
    return archive.media.root / "lexicon"


def key_file(archive: Archive, table: str) -> Path:
    return keys_folder(archive) / f"{table}.keys"


class KeyFileWriter:
    """A line is a language, a tab and a key."""

    def __init__(self, path: Path, language: str) -> None:
        self._file, self._language = path.open("w", encoding="utf-8"), language
        self._written: set[str] = set()

    def add(self, rows: list[Row]) -> None:
        heads = {row[0] for row in rows} - self._written
        if len(self._written) < REMEMBERED_KEYS:
            self._written |= heads
        self._file.write("".join([f"{self._language}\t{key}\n" for key in heads]))
        self._file.write("".join([f"{row[2]}\t{row[3]}\n" for row in rows]))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._file:
            self._file.flush()
            os.fsync(self._file.fileno())


def matcher(pattern: str) -> re.Pattern[str]:
    return re.compile(fnmatch.translate(pattern.replace("[", "[[]")))


def matching_keys(files: list[Path], pattern: str, language: str | None) -> Iterator[str]:
    """Raises TimeoutError if the pattern has so little text that nearly every line is tried."""
    pieces = [piece.encode() for piece in WILDCARD.split(f"{language or ''}\t{pattern}\n")]
    needle = max(pieces, key=lambda piece: len(piece.strip(b"\t")))
    fits, deadline = matcher(pattern).match, time.monotonic() + SCAN_LIMIT_S
    for path in files:
        if not path.exists():
            raise OutageError(
                "A file of the lexicon is missing from the media folder. Import its dump again."
            )
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as lines:
            end = -1
            while end + 1 < len(lines) and (found := lines.find(needle, end + 1)) >= 0:
                start, end = lines.rfind(b"\n", 0, found) + 1, lines.find(b"\n", found)
                own_language, _, key = lines[start:end].decode().partition("\t")
                if language in (None, own_language) and fits(key):
                    yield key
                if time.monotonic() > deadline:
                    raise TimeoutError
