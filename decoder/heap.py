"""When freed memory goes back to the system. Only glibc offers these choices."""

import ctypes
import gc
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """Each window takes and frees tens of megabytes, and fresh pages cost a tenth of its time."""
    if _glibc:
        _glibc.mallopt(M_ARENA_MAX, 1)
        _glibc.mallopt(M_MMAP_THRESHOLD, 2**25)
        _glibc.mallopt(M_TRIM_THRESHOLD, 2**30)


def give_back_freed_memory() -> None:
    gc.collect()
    if _glibc:
        _glibc.malloc_trim(0)
