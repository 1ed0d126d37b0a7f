"""Each item's files: the untouched original and what the stages made from it."""

import hashlib
import os
import shutil
from pathlib import Path
from typing import IO

from archive.errors import DiskFullError, OutageError

# It has no extension, so that ffmpeg goes by the content and never by a user's name for it.
ORIGINAL = "original"
PLAYBACK_COPY = "playback.mp4"
POSTER = "poster.jpg"
ENCODINGS = "encodings"
STILLS = "stills"
MARKER = "haystack-media-folder"
COPY_BYTES = 2**20


def key_frame_name(shot_start_ms: int) -> str:
    return f"shot-{shot_start_ms}.jpg"


def scan_name(page: int) -> str:
    return f"page-{page}.jpg"


class MediaFolder:
    def __init__(self, root: Path, min_free_bytes: int) -> None:
        self.root = root
        self._min_free_bytes = min_free_bytes

    def create(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.root / MARKER).write_text("Haystack pauses its work while this file is missing.\n")
        sync(self.root / MARKER, self.root)

    def is_mounted(self) -> bool:
        """An unmounted share looks like an empty folder, in which nothing may be written."""
        return os.path.exists(self.root / MARKER)  # noqa: PTH110 - Path.exists raises on a stale one

    def check_mounted(self) -> None:
        if not self.is_mounted():
            raise OutageError(f"The media folder is not mounted: it has no file named {MARKER}.")

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.root).free

    def check_usable(self, for_bytes: int = 0) -> None:
        self.check_mounted()
        if self.free_bytes() - for_bytes < self._min_free_bytes:
            free = f"{self.free_bytes() / 10**9:,.1f} GB"
            raise DiskFullError(f"The media folder's disk is nearly full, with {free} left.")

    def trouble(self) -> str | None:
        """Why work is paused, if it is."""
        try:
            self.check_usable()
        except OutageError as error:
            return str(error)
        return None

    def folder(self, item_id: str) -> Path:
        return self.root / item_id[:2] / item_id

    def microphone(self, stream_id: str) -> Path:
        """Where a browser's sound waits for the recorder."""
        return self.root / "microphones" / stream_id

    def original(self, item_id: str) -> Path:
        return self.folder(item_id) / ORIGINAL

    def store_original(self, item_id: str, content: IO[bytes]) -> tuple[int, str]:
        """Write it through to the disk, and return its size and SHA-256."""
        folder = self.folder(item_id)
        folder.parent.mkdir(exist_ok=True)
        folder.mkdir()
        facts = write_hashed(content, folder / ORIGINAL)
        sync(folder, folder.parent)
        return facts

    def remove(self, item_id: str) -> bool:
        """Say whether the folder is gone: a stage that is being stopped may still write in it."""
        shutil.rmtree(self.folder(item_id), ignore_errors=True)
        return not self.folder(item_id).exists() and self.is_mounted()


def write_hashed(content: IO[bytes], target: Path) -> tuple[int, str]:
    digest = hashlib.sha256()
    with target.open("wb") as file:
        while chunk := content.read(COPY_BYTES):
            digest.update(chunk)
            file.write(chunk)
    sync(target)
    return target.stat().st_size, digest.hexdigest()


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sync(*paths: Path) -> None:
    """Make files and folders outlast a power cut, before the database refers to them."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
