"""A part of an item: a stretch of time, or a page."""

from typing import NamedTuple, Self

from archive.clock_text import clock_text
from archive.errors import BadInputError
from archive.tables import Item


class Span(NamedTuple):
    start_ms: int | None = None
    end_ms: int | None = None
    page: int | None = None

    @classmethod
    def within(cls, item: Item, start: float | None, end: float | None, page: int | None) -> Self:
        """From seconds. An end past the recording's is drawn in, as players round lengths."""
        if item.kind == "document":
            if start is not None or end is not None:
                raise BadInputError("A document has pages, not times.")
            if page is not None and page > (item.info.pages or 0):
                raise BadInputError(f"The document has no page {page}.")
            return cls(page=page)
        if page is not None:
            raise BadInputError("A recording has times, not pages.")
        if start is None and end is None:
            return cls()
        start_ms = round((start or 0) * 1000)
        end_ms = start_ms if end is None else round(end * 1000)
        if end_ms < start_ms:
            raise BadInputError("The end is before the start.")
        if start_ms > item.duration_ms:
            raise BadInputError(f"The recording ends at {clock_text(item.duration_ms)}.")
        return cls(start_ms, min(end_ms, item.duration_ms))

    @property
    def is_whole(self) -> bool:
        return self.start_ms is None and self.page is None


def place_text(start_ms: int | None, end_ms: int | None, page: int | None) -> str:
    if start_ms is None:
        return f"page {page}" if page else "the whole item"
    ends = dict.fromkeys(clock_text(ms) for ms in (start_ms, end_ms or start_ms))
    return "–".join(ends)
