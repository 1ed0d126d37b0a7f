"""Keeps the encoder's work from transcription until translation has used it."""

import shutil
from pathlib import Path

from archive.media_folder import ENCODINGS, sync


class Encodings:
    """Only a cache: a passage whose encoding is missing is encoded again."""

    def __init__(self, item_folder: Path) -> None:
        self._folder = item_folder / ENCODINGS

    def put(self, passage_id: int, encoding: bytes) -> None:
        self._folder.mkdir(exist_ok=True)
        partial = self._folder / f"{passage_id}.part"
        partial.write_bytes(encoding)
        sync(partial)
        partial.rename(self._folder / str(passage_id))

    def get(self, passage_id: int) -> bytes | None:
        path = self._folder / str(passage_id)
        return path.read_bytes() if path.exists() else None

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
