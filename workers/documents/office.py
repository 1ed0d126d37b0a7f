"""DOCX, PPTX, XLSX and ODT. Each imports its own library, as they are slow to import."""

import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, time
from itertools import groupby
from typing import Any, BinaryIO

from workers.documents.page import LONGEST_PAGE, PAGE_CHARACTERS, Page, flowed

WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
# The same content again, for older programs.
FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
WORD_EXTRAS = ("header", "footer", "footnotes", "endnotes", "comments")
PAGE_BREAK = "\f"
SHORT_CELL = 40
SCAN_BYTES = 10_000


def read_docx(file: BinaryIO) -> Iterator[Page]:
    import docx
    from docx.oxml import parse_xml

    document = docx.Document(file)
    body = document.element.body
    # Word notes where it last broke the pages. Other programs leave only the author's own breaks.
    is_laid_out = body.find(f".//{WORD}lastRenderedPageBreak") is not None
    pages: list[list[str]] = [[]]
    for paragraph in _paragraphs(body, WORD, is_laid_out):
        first, *later = paragraph.split(PAGE_BREAK)
        pages[-1].append(first)
        pages += [[text] for text in later]
    parts = [link.target_part for link in document.part.rels.values() if not link.is_external]
    for part in parts:
        if part.content_type.removesuffix("+xml").endswith(WORD_EXTRAS):
            pages[-1] += _paragraphs(parse_xml(part.blob), WORD)
    if sum(len(text.strip()) for page in pages for text in page) < SHORT_CELL:
        yield from _scans(document.part, body)
    for page in pages:
        yield from flowed(page, LONGEST_PAGE if len(pages) > 1 else PAGE_CHARACTERS)


def read_pptx(file: BinaryIO) -> Iterator[Page]:
    import pptx

    slides = pptx.Presentation(file).slides
    for slide in slides:
        paragraphs = list(_paragraphs(slide.element, DRAWING))
        scans = [] if "".join(paragraphs).strip() else _scans(slide.part, slide.element)
        for link in slide.part.rels.values():
            if link.reltype.endswith(("/notesSlide", "/diagramData", "/chart")):
                paragraphs += _paragraphs(pptx.oxml.parse_xml(link.target_part.blob), DRAWING)
        scan = next((page.scan for page in scans), None)
        yield Page(paragraphs, scan=scan, of_pages=len(slides))


def read_xlsx(file: BinaryIO) -> Iterator[Page]:
    from python_calamine import CalamineWorkbook

    workbook = CalamineWorkbook.from_filelike(file)
    for name in workbook.sheet_names:
        rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
        yield from flowed([name, *(text for row in rows for text in _row_texts(row))], LONGEST_PAGE)


def read_odt(file: BinaryIO) -> Iterator[Page]:
    import odfdo

    body = odfdo.Document(io.BytesIO(file.read())).body
    outermost = "[not(ancestor::text:p or ancestor::text:h or ancestor::text:tracked-changes)]"
    found = body.get_elements(f"descendant::*[self::text:p or self::text:h]{outermost}")
    return flowed(paragraph.inner_text for paragraph in found)


def _paragraphs(root: Any, space: str, is_laid_out: bool = False) -> Iterator[str]:
    """From the XML, as the libraries' own lists leave out text boxes and tracked insertions."""
    for fallback in list(root.iter(FALLBACK)):
        fallback.clear()
    for paragraph in root.iter(f"{space}p"):
        pieces = []
        for node in paragraph.iter(f"{space}*"):
            if next(node.iterancestors(f"{space}p"), None) is not paragraph:
                continue
            tag = node.tag.removeprefix(space)
            is_own_break = node.get(f"{WORD}type") == "page" and not is_laid_out
            if tag == "t":
                pieces.append(node.text or "")
            elif tag == "lastRenderedPageBreak" or is_own_break:
                pieces.append(PAGE_BREAK)
            elif tag in ("br", "cr", "tab", "noBreakHyphen"):
                pieces.append("-" if tag == "noBreakHyphen" else " ")
        yield "".join(pieces)


def _scans(part: Any, root: Any) -> Iterator[Page]:
    """Pictures that were pasted in place of text."""
    from workers.documents.pictures import read_picture

    for link in root.xpath(".//a:blip/@r:embed"):
        blob = part.rels[link].target_part.blob
        # Drawings in vector formats are not pictures that can be read.
        with suppress(OSError):
            if len(blob) > SCAN_BYTES:
                yield Page(scan=next(read_picture(io.BytesIO(blob))).scan)


def _row_texts(row: Iterable[Any]) -> Iterator[str]:
    """Short cells run together; a long one is a paragraph of its own."""
    cells = filter(None, map(_cell_text, row))
    for is_short, run in groupby(cells, lambda cell: len(cell) < SHORT_CELL):
        texts = list(run)
        yield from [" · ".join(texts)] if is_short else texts


def _cell_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value).strip()
