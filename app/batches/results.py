"""All of a batch's results, as the files of one ZIP archive."""

from collections.abc import Iterator, Sequence
from itertools import count

from app.batches.schemas import entries_out
from app.exports.cues import Side
from app.exports.downloads import csv_chunks, safe_name
from app.exports.formats import Format, exported
from archive.access import Viewer, readable_item
from archive.errors import BadInputError, NotFoundError
from archive.store import Archive

ENTRIES_PER_STEP = 500


def result_files(
    archive: Archive, viewer: Viewer, batch_id: str, formats: Sequence[Format], side: Side
) -> Iterator[tuple[str, bytes]]:
    rows: list[Sequence[object]] = [
        ("file", "outcome", "id", "title", "status", "error", "results")
    ]
    written: dict[str, list[str]] = {}
    for offset in count(0, ENTRIES_PER_STEP):
        with archive.database.read() as db:
            entries = entries_out(db, viewer, batch_id, ENTRIES_PER_STEP, offset)
        if not entries:
            break
        for entry in entries:
            if entry.id and entry.id not in written:
                files = dict(_files_of(archive, viewer, entry.id, formats, side))
                written[entry.id] = list(files)
                yield from files.items()
            rows.append((*entry.model_dump().values(), "; ".join(written.get(entry.id or "", []))))
    yield "outcomes.csv", "".join(csv_chunks(rows)).encode()


def _files_of(
    archive: Archive, viewer: Viewer, item_id: str, formats: Sequence[Format], side: Side
) -> Iterator[tuple[str, bytes]]:
    with archive.database.read() as db:
        for each in formats:
            try:
                item = readable_item(db, viewer, item_id)
                name = f"{safe_name(item.title)[:50]} {item.id}.{each}"
                yield name, exported(db, item, each, side)
            except (BadInputError, NotFoundError):
                # A document has no subtitles, and an item may be deleted meanwhile.
                continue
