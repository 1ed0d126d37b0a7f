"""The files of a batch, with those in ZIP archives taken out."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from lzma import LZMAError
from typing import IO

from archive.errors import BadInputError, TooLargeError
from archive.typed_text import MAX_TEXT_LENGTH, one_line
from workers.text.decoding import decode_text

MAX_MEMBERS = 100_000
IS_ENCRYPTED, HAS_UTF8_NAME = 0x1, 0x800
DAMAGE = (zipfile.BadZipFile, zlib.error, LZMAError, EOFError, NotImplementedError, ValueError)
CLUTTER = re.compile(r"(?i)(^|/)(__MACOSX/|\._|\.DS_Store$|Thumbs\.db$|desktop\.ini$)")


@dataclass(frozen=True)
class Part:
    """Its `path` is only a label: nothing is ever written under it. `open` may refuse."""

    path: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    is_zipped: bool = False

    @property
    def is_clutter(self) -> bool:
        return bool(CLUTTER.search(self.path))


def parts_of(name: str, file: IO[bytes], max_bytes: int) -> list[Part]:
    path, size = _label(name), file.seek(0, 2)
    file.seek(0)
    if not path.lower().endswith(".zip"):
        return [Part(path, size, lambda: nullcontext(file))]
    try:
        return _members(path, zipfile.ZipFile(file), max_bytes)
    except DAMAGE:
        refusal = BadInputError("This ZIP file is damaged or cut off.")
    except BadInputError as error:
        refusal = error
    return [Part(path, size, partial(_refuse, refusal))]


def _members(path: str, zipped: zipfile.ZipFile, max_bytes: int) -> list[Part]:
    members = [member for member in zipped.infolist() if not member.is_dir()]
    if not members:
        raise BadInputError("This ZIP file has no files in it.")
    if len(members) > MAX_MEMBERS:
        raise TooLargeError(f"This ZIP file has more than the limit of {MAX_MEMBERS:,} files.")
    if sum(member.file_size for member in members) > max_bytes:
        raise TooLargeError(f"It unpacks to more than the limit of {max_bytes / 10**9:g} GB.")
    # Unmarked names are in their system's own encoding, which shows best in all of them together.
    unmarked = [m.filename for m in members if not m.flag_bits & HAS_UTF8_NAME]
    decoded = decode_text("\n".join(unmarked).encode("cp437")).split("\n")
    names = dict(zip(unmarked, decoded, strict=True)) if len(decoded) == len(unmarked) else {}
    return [
        Part(
            _label(f"{path}/{names.get(member.filename, member.filename)}"),
            member.file_size,
            partial(_opened, zipped, member),
            is_zipped=True,
        )
        for member in members
    ]


@contextmanager
def _opened(zipped: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    if member.flag_bits & IS_ENCRYPTED:
        raise BadInputError("It is encrypted. Send it in a ZIP file with no password.")
    if member.filename.lower().endswith(".zip"):
        raise BadInputError("A ZIP file inside another is not opened. Send it by itself.")
    try:
        with zipped.open(member) as content:
            yield content
    except DAMAGE as error:
        raise BadInputError(f"It can't be taken out of its ZIP file ({error}).") from None


def _refuse(refusal: BadInputError) -> AbstractContextManager[IO[bytes]]:
    raise refusal


def _label(name: str) -> str:
    return one_line(name.replace("\\", "/").replace("%22", '"'))[-MAX_TEXT_LENGTH:] or "untitled"
