"""Each item's files: the untouched original and what the stages made from it."""

import hashlib
import os
import shutil
from pathlib import Path
from typing import BinaryIO

# It has no extension, so that ffmpeg goes by the content and never by a user's name for it.
ORIGINAL = "original"
PLAYBACK_COPY = "playback.mp4"
POSTER = "poster.jpg"
ENCODINGS = "encodings"
COPY_BYTES = 2**20


class MediaFolder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def folder(self, item_id: str) -> Path:
        return self.root / item_id[:2] / item_id

    def original(self, item_id: str) -> Path:
        return self.folder(item_id) / ORIGINAL

    def store_original(self, item_id: str, content: BinaryIO) -> tuple[int, str]:
        """Write it through to the disk, and return its size and SHA-256."""
        folder, digest = self.folder(item_id), hashlib.sha256()
        folder.parent.mkdir(exist_ok=True)
        folder.mkdir()
        with self.original(item_id).open("xb") as file:
            while chunk := content.read(COPY_BYTES):
                digest.update(chunk)
                file.write(chunk)
            size = file.tell()
        sync(self.original(item_id), folder, folder.parent)
        return size, digest.hexdigest()

    def remove(self, item_id: str) -> bool:
        """Say whether the folder is gone: a stage that is being stopped may still write in it."""
        shutil.rmtree(self.folder(item_id), ignore_errors=True)
        return not self.folder(item_id).exists()


def sync(*paths: Path) -> None:
    """Make files and folders outlast a power cut, before the database refers to them."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
