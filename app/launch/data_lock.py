from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from archive.errors import ConflictError
from archive.settings import Settings


@contextmanager
def holding_data_folder(settings: Settings, wait_s: float = 2) -> Iterator[None]:
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(settings.data_dir / "lock")
    try:
        lock.acquire(timeout=wait_s)
    except Timeout:
        raise ConflictError(f"Another Haystack is already using {settings.data_dir}.") from None
    try:
        yield
    finally:
        lock.release()
