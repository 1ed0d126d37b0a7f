"""Small files that are read whole: manifests, captions and lists of pairs."""

from typing import IO

from archive.errors import TooLargeError

MAX_BYTES = 20 * 10**6


def bounded(file: IO[bytes], what: str) -> bytes:
    if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise too_large_to_hold(what)
    return data


def too_large_to_hold(what: str) -> TooLargeError:
    return TooLargeError(f"The {what} is larger than the limit of {MAX_BYTES // 10**6} MB.")
