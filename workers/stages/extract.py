"""A document's text, saved a few pages at a time."""

import base64
import io
import json
import time
from collections import Counter
from collections.abc import Generator
from contextlib import closing
from itertools import islice, repeat

from PIL import Image

from archive.editing.rerun import corrected
from archive.errors import BadInputError
from archive.media_folder import POSTER, scan_name, sync
from archive.tables import Segment, SegmentKind
from workers.children import python_module
from workers.documents.page import Page
from workers.documents.readers import READERS
from workers.media.playback import POSTER_WIDTH
from workers.media.tools import MediaError, Run
from workers.ocr.lines import paragraphs
from workers.ocr.reader import PictureReader
from workers.stage import SPEECH, Outcome, Stage, Task
from workers.text.writing import Writer

LIMIT_S = 300
BYTES_PER_S = 50_000
SAVE_EVERY_S = 1
NOTICES_SHOWN = 5


class Extraction:
    def __init__(self, task: Task, reader: PictureReader) -> None:
        self._task, self._reader, self._info = task, reader, task.item.info
        self._writer = Writer(
            task.item.id, SegmentKind.DOCUMENT, task.item.languages, task.item.chosen_language
        )
        with task.archive.database.read() as db:
            pages = corrected(task.item.id).with_only_columns(Segment.page)
            self._kept_pages = set(db.scalars(pages))
        self._library = READERS[self._info.container].library
        self._rows: list[Segment] = []
        self._has_poster = task.item.has_poster
        self.letters = Counter[str](task.item.language_amounts)
        self.notices: list[str] = list(task.checkpoint.get("notices", []))

    def take(self, page: Page) -> None:
        info = self._info
        info.pages = number = (info.pages or 0) + 1
        info.recorded = info.recorded or page.recorded
        self.notices += filter(None, [page.notice])
        self._write(page.paragraphs, self._library, page.spans_ms)
        if shown := page.scan or page.cover:
            jpeg = base64.b64decode(shown)
            picture = Image.open(io.BytesIO(jpeg))
            if page.scan:
                found = paragraphs(self._reader.read_page(picture))
                self._write(found, ", ".join(self._reader.models), [])
                (self._task.folder / scan_name(number)).write_bytes(jpeg)
                sync(self._task.folder / scan_name(number), self._task.folder)
                info.scanned_pages.append(number)
            if number == 1:
                picture.thumbnail((POSTER_WIDTH, 2 * POSTER_WIDTH))
                picture.save(self._task.folder / POSTER)
                sync(self._task.folder / POSTER, self._task.folder)
                self._has_poster = True
        self._task.report(number / page.of_pages if page.of_pages else 0)

    def save(self) -> None:
        model = ", ".join([self._library, *self._reader.models])
        with self._task.saving(model, notices=self.notices) as (db, item):
            db.add_all(self._rows)
            item.media, item.language_amounts = self._info.model_dump(), dict(self.letters)
            item.recorded, item.has_poster = item.recorded or self._info.recorded, self._has_poster
        self._rows = []

    def _write(self, texts: list[str], model: str, spans_ms: list[tuple[int, int]]) -> None:
        self._writer.look_ahead(texts)
        for text, span in zip(texts, spans_ms or repeat(None), strict=False):
            for row in self._writer.segments(text, model, self._info.pages, span):
                self._rows += [row] * (row.page not in self._kept_pages)
                self.letters[row.language] += len(row.text)


def extract(task: Task) -> Outcome:
    with task.scratch() as scratch, closing(_pages(task)) as pages:
        extraction = Extraction(task, PictureReader(task, scratch, task.item.languages))
        saved_at = time.monotonic()
        try:
            for page in islice(pages, task.item.info.pages, None):
                extraction.take(page)
                if time.monotonic() - saved_at > SAVE_EVERY_S:
                    extraction.save()
                    saved_at = time.monotonic()
        except BadInputError as error:
            if not extraction.letters:
                raise
            extraction.notices.insert(0, f"{error} It is read as far as it goes.")
        extraction.save()
    notices = extraction.notices + ["No text was found."] * (not extraction.letters)
    if (more := len(notices) - NOTICES_SHOWN) > 0:
        notices[NOTICES_SHOWN:] = [f"There are {more} more such faults."]
    return Outcome(" ".join(notices) or None)


def _pages(task: Task) -> Generator[Page, None, None]:
    command = python_module("workers.documents", task.item.info.container)
    run = Run(command, task.original.path, LIMIT_S + task.item.size / BYTES_PER_S, task.check)
    try:
        for fields in map(json.loads, run.lines()):
            if "error" in fields:
                raise BadInputError(fields["error"])
            yield Page(**fields)
    except MediaError as error:
        raise BadInputError(
            "The document is damaged or too complex: its reader gave out."
        ) from error


EXTRACT = Stage("extract", SPEECH, extract, applies=lambda info: info.is_document)
