"""Responses that a browser saves as a file."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from fastapi.responses import StreamingResponse

# A spreadsheet runs a cell that starts with one of these.
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
CHUNK_CHARACTERS = 2**16
MEDIA_TYPES = {
    "csv": "text/csv",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "json": "application/json",
    "m4a": "audio/mp4",
    "mp4": "video/mp4",
    "vtt": "text/vtt",
    "zip": "application/zip",
}


def safe_name(name: str) -> str:
    """One that any system can save a file under, in the folder that it was meant for."""
    return re.sub(r'[\x00-\x1f/\\:*?"<>|]', " ", name)[:100].strip(" .") or "export"


def download(name: str, extension: str, chunks: Iterable[str | bytes]) -> StreamingResponse:
    filename = quote(f"{safe_name(name)}.{extension}", safe="", errors="replace")
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{filename}"}
    media_type = MEDIA_TYPES.get(extension, "text/plain")
    return StreamingResponse(iter(chunks), headers=headers, media_type=media_type)


def csv_chunks(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    # Without the byte-order mark, Excel takes the file for the system's old encoding.
    buffer = io.StringIO()
    buffer.write("\ufeff")
    for row in rows:
        cells = (f"'{c}" if isinstance(c, str) and FORMULA.match(c) else c for c in row)
        csv.writer(buffer).writerow(cells)
        if buffer.tell() > CHUNK_CHARACTERS:
            yield buffer.getvalue()
            buffer = io.StringIO()
    yield buffer.getvalue()


class _Pipe(io.RawIOBase):
    """It can't seek, which makes zipfile write straight ahead."""

    def __init__(self) -> None:
        self.chunks: list[bytes] = []

    def write(self, data: Any) -> int:
        self.chunks.append(bytes(data))
        return len(data)


def zip_chunks(files: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    with zipfile.ZipFile(pipe := _Pipe(), "w", zipfile.ZIP_DEFLATED, compresslevel=3) as zipped:
        for name, content in files:
            zipped.writestr(name, content)
            yield b"".join(pipe.chunks)
            pipe.chunks.clear()
    yield b"".join(pipe.chunks)
