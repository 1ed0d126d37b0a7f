"""What a manifest, or a yt-dlp sidecar, says about each file."""

import json
import unicodedata
from collections import defaultdict
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import IO, Any

from archive.details import MAX_KEYWORDS, Details
from archive.errors import BadInputError, TooLargeError
from archive.typed_text import MAX_PROSE_LENGTH, MAX_TEXT_LENGTH, one_line
from workers.batches.dates import DateReader
from workers.batches.rows import Row, as_text, column_named, read_rows
from workers.bounded import bounded

MAX_ROWS = 100_000
SIDECAR_SUFFIX = ".info.json"
# Each has `row` and `file`, and either `details` or `fault`.
Listed = dict[str, Any]


def read_manifest(file: IO[bytes]) -> list[Listed]:
    """A row that is wrong gets a fault, so that it holds back only its own file."""
    rows = read_rows(bounded(file, "manifest"))
    if len(rows) > MAX_ROWS:
        raise TooLargeError(f"The manifest has more than the limit of {MAX_ROWS:,} rows.")
    dates = DateReader(
        t for row in rows for name, t in row.cells if column_named(name) == "recorded"
    )
    return [_listed(row, dates) for row in rows]


def read_sidecar(file: IO[bytes]) -> Details:
    """Nobody typed it, so what is too long is cut rather than refused."""
    try:
        found = json.loads(bounded(file, "sidecar"))
        told = {name: as_text(value) for name, value in found.items() if name != "formats"}
    except (ValueError, AttributeError, RecursionError):
        raise BadInputError("It is not the JSON that yt-dlp writes.") from None
    tags = told.get("tags", "").split("; ")[: MAX_KEYWORDS // 4]
    extra = {"address": told.get("webpage_url", ""), "description": told.get("description", "")}
    return Details.from_text(
        title=told.get("title", "")[:MAX_TEXT_LENGTH],
        source=(told.get("uploader") or told.get("channel", ""))[:MAX_TEXT_LENGTH],
        keywords=[tag[:MAX_TEXT_LENGTH] for tag in tags],
        recorded=told.get("release_date") or told.get("upload_date", ""),
        extra={name: text[:MAX_PROSE_LENGTH] for name, text in extra.items()},
    )


class Manifest:
    """Finds a file's row, whatever the letter case, with or without folders or the extension."""

    def __init__(self, rows: list[Listed]) -> None:
        self._by_name: dict[str, list[tuple[tuple[str, ...], Listed]]] = defaultdict(list)
        for row in rows:
            if parts := _parts(row["file"]):
                self._by_name[parts[-1]].append((parts, row))

    def row_for(self, path: str) -> Listed | None:
        parts = _parts(path) or ("",)
        for own in (parts, (*parts[:-1], PurePosixPath(parts[-1]).stem)):
            fitting = [
                ((row["file"] == path, theirs == own, min(len(own), len(theirs))), row)
                for theirs, row in self._by_name.get(own[-1], ())
                if theirs[-len(own) :] == own[-len(theirs) :]
            ]
            if fitting:
                best = max(fit for fit, _ in fitting)
                first, *rivals = (row for fit, row in fitting if fit == best)
                for rival in rivals:
                    if rival.get("details") != first.get("details"):
                        return first | {"fault": f"Row {rival['row']} names this file too."}
                return first
        return None


def _parts(path: str) -> tuple[str, ...]:
    folded = unicodedata.normalize("NFKC", path).casefold().replace("\\", "/")
    return tuple(part for part in map(str.strip, folded.split("/")) if part not in ("", "."))


def _listed(row: Row, dates: DateReader) -> Listed:
    known, extra = dict[str, str](), dict[str, str]()
    for heading, text in row.cells:
        if (name := column_named(heading)) and not known.get(name):
            known[name] = text
        elif text:
            extra[heading] = f"{extra[heading]}; {text}" if heading in extra else text
    listed = {"row": row.number, "file": one_line(known.get("file", ""))[:MAX_TEXT_LENGTH]}
    try:
        details = Details.from_text(
            title=known.get("title", ""),
            source=known.get("source", ""),
            language=known.get("language", ""),
            keywords=[known.get("keywords", "")],
            recorded=dates.read(known.get("recorded", "")) or "",
            readers=[known.get("readers", "")],
            extra=extra,
        )
    except BadInputError as error:
        return listed | {"fault": row.fault or str(error)}
    return listed | ({"fault": row.fault} if row.fault else {"details": asdict(details)})
