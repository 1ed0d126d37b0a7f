"""A PDF's text layer where it can be trusted, and otherwise a picture of the page."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import pypdfium2 as pdfium
import regex
from pypdfium2 import raw

from archive.errors import BadInputError
from workers.documents.formats import ENCRYPTED
from workers.documents.page import PICTURE_SIDE, Page, encoded
from workers.documents.pdf_lines import TextLine, lines_of
from workers.text.scripts import LETTER
from workers.text.sentences import join_lines

COVER_SIDE = 640
# A scan often has a line or two of real text stamped on it.
STAMP_LETTERS = 150
UNMAPPED = regex.compile(r"[\ufffd\p{Co}\x00\x01\x03-\x08\x0e-\x1f\x80-\x9f]")
WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
ARABIC_WORD = regex.compile(r"\p{Arabic}[\p{Arabic}\p{M}]*")
LATIN_WORD = regex.compile(r"\p{Latin}{4,}")
# No vowel, a capital inside, or nothing but accents: what a font's own codes look like as text.
NOT_A_WORD = regex.compile(r"^[b-df-hj-np-tv-xzB-DF-HJ-NP-TV-XZ]+$|[B-DF-HJ-NP-TV-XZ]{4}|[À-ÿ]{3}")


def read_pdf(file: BinaryIO) -> Iterator[Page]:
    try:
        document = pdfium.PdfDocument(file)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise BadInputError(ENCRYPTED.format("PDF")) from error
        raise
    for index in range(len(document)):
        try:
            page = _read_page(document[index], is_first=index == 0)
        except pdfium.PdfiumError:
            page = Page(notice=f"Page {index + 1} is damaged, and was not read.")
        page.of_pages = len(document)
        yield page


def _read_page(page: Any, is_first: bool) -> Page:
    lines = lines_of(page.get_textpage())
    text = " ".join(line.text for line in lines)
    letters = len(LETTER.findall(text))
    if is_garbled(text) or (letters < STAMP_LETTERS and _shows_more(page, letters)):
        read = Page(scan=_rendered(page, PICTURE_SIDE))
    else:
        read = Page(_paragraphs(lines), cover=_rendered(page, COVER_SIDE) if is_first else None)
    page.close()
    return read


def is_garbled(text: str) -> bool:
    """Whether the letters that a PDF claims can't be those that it shows."""
    if len(UNMAPPED.findall(text)) > 5 + len(text) / 20:
        return True
    # Fonts that draw dots and joins apart leave a litter of stray letters.
    arabic = ARABIC_WORD.findall(text)
    if (
        sum(len(word) == 1 and word.isalpha() and word != "و" for word in arabic)
        > 4 + len(arabic) / 12
    ):
        return True
    latin = LATIN_WORD.findall(text)
    return sum(bool(NOT_A_WORD.search(word)) for word in latin) > 3 + len(latin) * 0.4


def _shows_more(page: Any, letters: int) -> bool:
    """It is mostly a picture, or has no text but something drawn, which may be outlined letters."""
    if not letters:
        return bool(raw.FPDFPage_CountObjects(page))
    bounds = (each.get_bounds() for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(area > page.get_width() * page.get_height() / 2)


def _rendered(page: Any, side: int) -> str:
    return encoded(page.render(scale=side / max(page.get_size())).to_pil())


def _paragraphs(lines: list[TextLine]) -> list[str]:
    blocks: list[list[TextLine]] = []
    for line in lines:
        if blocks and _goes_on(blocks[-1][-1], line):
            blocks[-1].append(line)
        else:
            blocks.append([line])
    return [join_lines([line.text for line in block]) for block in blocks]


def _goes_on(above: TextLine, line: TextLine) -> bool:
    low, high = sorted((above.height, line.height))
    is_next = 0 < above.baseline - line.baseline < 1.8 * high
    return is_next and high <= 1.25 * low and len(above.text) > 0.6 * len(line.text)
