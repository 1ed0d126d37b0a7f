"""Sends files as one batch, a few to each request, so that little is lost if one breaks off."""

import io
import os
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from rich.progress import DownloadColumn, TimeRemainingColumn

from app.client.connection import Connection
from app.client.output import BUSY, err, progress_bar, time_left
from archive.errors import HaystackError

FILES_PER_REQUEST, BYTES_PER_REQUEST = 100, 200 * 10**6
SIDECAR_SUFFIX = ".info.json"
PAGE = 1000


class Named(NamedTuple):
    """`name` has its folders, for a manifest's rows to be told apart by."""

    name: str
    path: Path


def files_in(given: Sequence[Path]) -> list[Named]:
    found: dict[Path, Named] = {}
    for top in given:
        for path in walk(top) if top.is_dir() else (top, sidecar_of(top)):
            if path.is_file():
                found.setdefault(path.resolve(), Named(path.as_posix(), path))
    return list(found.values())


def walk(top: Path) -> Iterator[Path]:
    """Hidden folders, such as .git, are left out."""
    for folder, inner, names in os.walk(top, onerror=lambda error: err.print(f"Skipped: {error}")):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names))


def sidecar_of(path: Path) -> Path:
    return path.with_suffix(SIDECAR_SUFFIX)


def send_batch(
    server: Connection, files: Sequence[Named], fields: dict[str, str], manifest: Path | None
) -> str:
    """Return the batch's id."""
    if unreadable := [each.name for each in files if not os.access(each.path, os.R_OK)]:
        raise HaystackError(
            f"These can't be read, so nothing was sent: {', '.join(unreadable[:10])}"
        )
    server.get("/me")
    groups, batch_id = list(_groups(files)), ""
    with progress_bar(DownloadColumn(), TimeRemainingColumn()) as bar:
        task = bar.add_task("Sending", total=sum(each.path.stat().st_size for each in files))
        for group in groups:
            with ExitStack() as opened:
                parts = [
                    (
                        "file",
                        (
                            _sendable(name),
                            opened.enter_context(_Counted(path, lambda n: bar.advance(task, n))),
                        ),
                    )
                    for name, path in group
                ]
                data = {"more": str(group is not groups[-1])} | ({} if batch_id else fields)
                if manifest and not batch_id:
                    parts.append(
                        (
                            "manifest",
                            (_sendable(manifest.name), opened.enter_context(_Counted(manifest))),
                        )
                    )
                path = f"/batches/{batch_id}/files" if batch_id else "/batches"
                key = {"Idempotency-Key": secrets.token_hex(16)}
                batch_id = server.insist("POST", path, files=parts, data=data, headers=key)["id"]
    return batch_id


def wait_for(server: Connection, batch_id: str) -> None:
    with progress_bar("{task.fields[left]}") as bar:
        task, began = bar.add_task("Processing", total=1, left=""), time.monotonic()
        while (batch := server.insist("GET", f"/batches/{batch_id}?limit=0"))["status"] in BUSY:
            bar.update(task, completed=batch["progress"], left=time_left(batch))
            time.sleep(min(3, 0.2 + (time.monotonic() - began) / 50))


def whole_batch(server: Connection, batch_id: str) -> dict[str, Any]:
    batch: dict[str, Any] = server.get(f"/batches/{batch_id}", limit=PAGE)
    for offset in range(PAGE, batch["total"], PAGE):
        batch["items"] += server.get(f"/batches/{batch_id}", limit=PAGE, offset=offset)["items"]
    return batch


class _Counted(io.FileIO):
    def __init__(self, path: Path, count: Callable[[int], None] = lambda _: None) -> None:
        super().__init__(path)
        self._count = count

    def read(self, size: int | None = -1, /) -> bytes:
        self._count(len(data := super().read(size)))
        return data


def _sendable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def _groups(files: Sequence[Named]) -> Iterator[list[Named]]:
    """A sidecar stays with its file. A ZIP goes first, as it may hold the manifest."""
    by_stem: dict[str, list[Named]] = {}
    for each in sorted(files, key=lambda each: each.path.suffix.lower() != ".zip"):
        is_sidecar = each.name.endswith(SIDECAR_SUFFIX)
        stem = each.name.removesuffix(SIDECAR_SUFFIX if is_sidecar else each.path.suffix)
        by_stem.setdefault(stem, []).append(each)
    group, size = list[Named](), 0
    for together in by_stem.values():
        own = sum(each.path.stat().st_size for each in together)
        if group and (len(group) >= FILES_PER_REQUEST or size + own > BYTES_PER_REQUEST):
            yield group
            group, size = [], 0
        group, size = group + together, size + own
    yield group
