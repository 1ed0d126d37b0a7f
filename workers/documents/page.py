"""What a reader makes of a document."""

import base64
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from PIL import Image

# For formats that have no pages of their own.
PAGE_CHARACTERS = 3500
LONGEST_PAGE = 10 * PAGE_CHARACTERS
PICTURE_SIDE = 2200


@dataclass
class Page:
    """`scan` is a picture whose text is to be read; `cover` is one that is only shown."""

    paragraphs: list[str] = field(default_factory=list)
    spans_ms: list[tuple[int, int]] = field(default_factory=list)
    scan: str | None = None
    cover: str | None = None
    notice: str | None = None
    recorded: str | None = None
    of_pages: int | None = None


def encoded(picture: Image.Image) -> str:
    # A long screenshot must keep its width to stay legible.
    side = max(PICTURE_SIDE, min(2 * PICTURE_SIDE, 1000 * max(picture.size) // min(picture.size)))
    picture.thumbnail((side, side), Image.Resampling.LANCZOS)
    picture.convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=90)
    return base64.b64encode(jpeg.getvalue()).decode()


def flowed(paragraphs: Iterable[str], characters: int = PAGE_CHARACTERS) -> Iterator[Page]:
    page, length = Page(), 0
    for paragraph in filter(str.strip, paragraphs):
        if length > characters:
            yield page
            page, length = Page(), 0
        page.paragraphs.append(paragraph)
        length += len(paragraph)
    yield page
