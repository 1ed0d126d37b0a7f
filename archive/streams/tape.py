"""The files of an item that is still being recorded. They only ever grow.

`live-sound` has 16-bit samples for the recogniser, each at the place of its time, and so silence in
the gaps. Each unbroken take is an MPEG-TS file for the player, whose pieces `live-index` lists.
"""

import os
from pathlib import Path
from typing import NamedTuple

BYTES_PER_MS = 32
PREFIX = "live-"
# Less than this between two takes is not worth showing.
LEAST_GAP_MS = 200


class TapePiece(NamedTuple):
    take_ms: int
    start_ms: int
    end_ms: int
    offset: int
    size: int


class Tape:
    def __init__(self, item_folder: Path) -> None:
        self._folder = item_folder
        self.sound, self._index = (item_folder / f"{PREFIX}{name}" for name in ("sound", "index"))

    @property
    def length_ms(self) -> int:
        return self.sound.stat().st_size // BYTES_PER_MS if self.sound.exists() else 0

    def files(self) -> list[Path]:
        """The index comes before the takes, so a copy made in this order has all that it lists."""
        return sorted(self._folder.glob(f"{PREFIX}*"))

    def take(self, take_ms: int) -> Path:
        return self._folder / f"{PREFIX}take-{take_ms:09}"

    def write_sound(self, offset: int, pcm: bytes) -> None:
        with open(os.open(self.sound, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:  # noqa: PTH123
            file.seek(offset)
            file.write(pcm)

    def read_sound(self, start_ms: int, length_ms: int) -> bytes:
        with self.sound.open("rb") as file:
            file.seek(start_ms * BYTES_PER_MS)
            pcm = file.read(length_ms * BYTES_PER_MS)
        return pcm[: len(pcm) - len(pcm) % 2]

    def add_piece(self, take_ms: int, start_ms: int, end_ms: int, data: bytes) -> None:
        with self.take(take_ms).open("ab") as file:
            piece = TapePiece(take_ms, start_ms, end_ms, file.tell(), len(data))
            file.write(data)
        with self._index.open("a") as file:
            # It starts a line too, in case a crash left one unfinished.
            file.write(f"\n{' '.join(map(str, piece))} .")

    def pieces(self) -> list[TapePiece]:
        rows = map(str.split, self._index.read_text().splitlines()) if self._index.exists() else ()
        return [TapePiece(*map(int, row[:-1])) for row in rows if row[-1:] == ["."]]

    def read_pieces(self, pieces: list[TapePiece]) -> bytes:
        """Adjacent ones, of one take."""
        with self.take(pieces[0].take_ms).open("rb") as file:
            file.seek(pieces[0].offset)
            return file.read(sum(piece.size for piece in pieces))
