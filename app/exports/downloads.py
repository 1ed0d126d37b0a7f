"""Responses that a browser saves as a file."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from mimetypes import guess_type
from urllib.parse import quote

from fastapi.responses import StreamingResponse

# A spreadsheet runs a cell that starts with one of these.
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
CHUNK_CHARACTERS = 2**16


def download(name: str, extension: str, chunks: Iterable[str | bytes]) -> StreamingResponse:
    filename = quote(f"{re.sub(r'[/:]', ' ', name)[:100].strip() or 'export'}.{extension}", safe="")
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{filename}"}
    media_type = guess_type(f"a.{extension}")[0] or "text/plain"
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
