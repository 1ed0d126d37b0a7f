"""Notices the files of a folder that are new and fully written."""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from app.client.sending import SIDECAR_SUFFIX, Named, files_in, walk

# What downloaders and copiers call a file until it is whole.
UNFINISHED = (
    ".part",
    ".partial",
    ".crdownload",
    ".download",
    ".tmp",
    ".temp",
    ".ytdl",
    ".filepart",
)
Stamp = tuple[int, int]


class Watcher:
    """What was sent is remembered in `state_dir`, so the folder may be read-only."""

    def __init__(self, folder: Path, state_dir: Path, quiet_s: float) -> None:
        self._folder, self._quiet_s = folder.resolve(), quiet_s
        name = hashlib.sha256(os.fsencode(self._folder)).hexdigest()[:16]
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._record = state_dir / f"watched-{name}.jsonl"
        self._record.touch(mode=0o600)
        self._sent: dict[str, Stamp] = {}
        for line in self._record.read_text().splitlines():
            # Its last line may have been cut short.
            with suppress(ValueError):
                path, size, modified = json.loads(line)
                self._sent[path] = size, modified
        self._seen: dict[Path, tuple[Stamp, float]] = {}

    def ready(self) -> list[Named]:
        """Those that have not changed for a while, and that no program here is writing."""
        now, before, self._seen = time.monotonic(), self._seen, {}
        for path in filter(_is_wanted, walk(self._folder)):
            with suppress(OSError):
                stamp = path.stat().st_size, path.stat().st_mtime_ns
                if stamp[0] and self._sent.get(str(path)) != stamp and os.access(path, os.R_OK):
                    earlier, since = before.get(path, (None, now))
                    self._seen[path] = stamp, since if earlier == stamp else now
        quiet = {path for path, (_, since) in self._seen.items() if now - since >= self._quiet_s}
        return files_in(sorted(quiet - _being_written() if quiet else ()))

    def note_sent(self, files: Iterable[Named]) -> None:
        with self._record.open("a") as record:
            for path in (each.path for each in files if each.path in self._seen):
                self._sent[str(path)] = stamp = self._seen[path][0]
                record.write("\n" + json.dumps([str(path), *stamp]))


def _is_wanted(path: Path) -> bool:
    """A sidecar goes along with its file."""
    name = path.name.lower()
    return not name.startswith((".", "~$")) and not name.endswith((*UNFINISHED, SIDECAR_SUFFIX))


def _being_written() -> set[Path]:
    opened = (each.info["open_files"] or () for each in psutil.process_iter(["open_files"]))
    return {Path(file.path) for files in opened for file in files if file.mode != "r"}
