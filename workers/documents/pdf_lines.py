"""A page's lines of text, in reading order.

A PDF only says where each letter is drawn. PDFium's guess at the order of right-to-left text
depends on the program that made the file, so such lines are rebuilt from the letters' places.
"""

import ctypes
import unicodedata
from typing import Any, NamedTuple

import regex
from pypdfium2 import raw

from workers.text.scripts import RIGHT_TO_LEFT, is_right_to_left

# PDFium joins the halves of a hyphenated word, and leaves one of these between them.
JOINED_HYPHENS = dict.fromkeys((0x02, 0xFFFE))
WORD_GAP = 0.19
_LEFTWARD = RIGHT_TO_LEFT.pattern
_RIGHTWARD = r"\p{Bidi_Class=L}"
NUMBER = r"\d+(?:[.,:/٫٬]\d+)*"
RIGHTWARD_RUN = regex.compile(rf"\d*{_RIGHTWARD}(?:(?:(?!{_LEFTWARD}).)*{_RIGHTWARD})?\d*|{NUMBER}")
LEFTWARD_RUN = regex.compile(rf"{_LEFTWARD}(?:(?:(?!{_RIGHTWARD}).)*{_LEFTWARD})?")
OPENING_BRACKET, CLOSING_BRACKET = (
    regex.compile(r"(?<!\S)[()](?=\S)"),
    regex.compile(r"(?<=\S)[()](?!\w)"),
)


class TextLine(NamedTuple):
    text: str
    baseline: float
    height: float


class Glyph(NamedTuple):
    character: str
    left: float
    right: float
    baseline: float
    height: float


def lines_of(text_page: Any) -> list[TextLine]:
    text = text_page.get_text_range()
    if RIGHT_TO_LEFT.search(text):
        return [_line(row) for row in _rows(text_page)]
    lines = []
    for found in regex.finditer(r"\S[^\r\n]*", text):
        glyph = _glyph(text_page, raw.FPDFText_GetCharIndexFromTextIndex(text_page, found.start()))
        lines.append(TextLine(found[0].translate(JOINED_HYPHENS), glyph.baseline, glyph.height))
    return lines


def _glyph(text_page: Any, index: int) -> Glyph:
    box, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetLooseCharBox(text_page, index, box)
    raw.FPDFText_GetCharOrigin(text_page, index, x, y)
    character = chr(min(raw.FPDFText_GetUnicode(text_page, index), 0x10FFFF))
    return Glyph(character, box.left, box.right, y.value, box.top - box.bottom)


def _rows(text_page: Any) -> list[list[Glyph]]:
    """Letters that follow one another in the file, on one level."""
    rows: list[list[Glyph]] = []
    for index in range(text_page.count_chars()):
        if raw.FPDFText_IsGenerated(text_page, index):
            continue
        glyph = _glyph(text_page, index)
        # A space with no width has no telling place. The gap that it stands for is seen anyway.
        if glyph.character.isspace() and glyph.left == glyph.right:
            continue
        first = rows[-1][0] if rows else None
        if first and abs(glyph.baseline - first.baseline) <= 0.6 * max(first.height, glyph.height):
            rows[-1].append(glyph)
        elif not glyph.character.isspace():
            rows.append([glyph])
    return rows


def _line(row: list[Glyph]) -> TextLine:
    letters = [glyph for glyph in row if not unicodedata.combining(glyph.character)] or row
    # Some files give a letter only the box of its ink, so the taller ones tell the line's height.
    height = sorted(glyph.height for glyph in letters)[len(letters) * 9 // 10]

    def place(glyph: Glyph) -> tuple[float, bool]:
        """A vowel mark goes just left of its letter, so that it follows it once turned round."""
        middle = glyph.left + glyph.right
        if not unicodedata.combining(glyph.character):
            return middle, True
        bases = (each.left + each.right for each in letters if not each.character.isspace())
        return min(bases, key=lambda base: abs(base - middle), default=middle), False

    seen, edge = "", None
    for glyph in sorted(row, key=place):
        is_apart = edge is not None and glyph.left - edge > WORD_GAP * height
        seen += " " * is_apart + glyph.character
        edge = glyph.right if edge is None else max(edge, glyph.right)
    return TextLine(in_reading_order(seen).translate(JOINED_HYPHENS), row[0].baseline, height)


def in_reading_order(seen: str) -> str:
    """`seen` is a line as it appears from left to right."""

    def turned(text: str) -> str:
        return RIGHTWARD_RUN.sub(lambda run: run[0][::-1], text[::-1])

    text = (
        turned(seen) if is_right_to_left(seen) else LEFTWARD_RUN.sub(lambda r: turned(r[0]), seen)
    )
    # Files differ on whether a mirrored bracket is stored as it looks or as it was typed.
    return CLOSING_BRACKET.sub(")", OPENING_BRACKET.sub("(", text))
